"""Takes a model's reasoning out of its reply, since what it drafts there is not its answer."""

import re
from dataclasses import replace

from factstore.models.base import Reply

_THOUGHT = "think|thinking|thought|reasoning"
# A tag within a JSON value, or after a backtick, is only spoken of.
_TAG_OR_VALUE = re.compile(
    rf"""(?<!`)<(/?)(?:{_THOUGHT})>|":\s*+"(?:[^"\\]|\\.)*+"(?=\s*+[,}}])""", re.IGNORECASE
)
_END_OF_THOUGHT = re.compile(rf"</(?:{_THOUGHT})>", re.IGNORECASE)


def without_reasoning(reply: Reply) -> Reply:
    """Return the reply with only its answer. One whose reasoning never ends is cut off."""
    text, cut_off = reply.text, reply.cut_off
    kept: list[str] = []
    start = at = 0
    while found := _TAG_OR_VALUE.search(text, at):
        at = found.end()
        if found[1] == "/":  # some chat templates open the thought for the model
            kept, start = [], at
        elif found[1] == "":
            kept.append(text[start : found.start()])
            end = _END_OF_THOUGHT.search(text, at)
            start = at = end.end() if end else len(text)
            cut_off |= not end
    if not start:
        return reply
    # The odds were those of the reasoning's first token.
    return replace(reply, text="".join([*kept, text[start:]]).strip(), cut_off=cut_off, odds=None)
