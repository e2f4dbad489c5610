"""What stands in a conversation for a tool result that was moved to the store."""

import re

_POINTER = re.compile(
    r'\[This result of [\d,]+ characters was moved to memory\. The read tool gives it: id "(\w{20})"\]'
)


def pointer(mark: str, size: int) -> str:
    return f'[This result of {size:,} characters was moved to memory. The read tool gives it: id "{mark}"]'


def pointed_at(text: str) -> str | None:
    return found[1] if (found := _POINTER.fullmatch(text)) else None
