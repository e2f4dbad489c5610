import re


def cut_elements(text: str, *tags: str, unclosed: bool = False) -> tuple[str, str]:
    """The text outside the named elements, and the elements themselves.

    With `unclosed`, an element that is never closed runs to the end; without, it is ordinary text.
    """
    cut = []
    for tag in tags if "<" in text else ():
        opening = re.compile(rf"<{tag}(?:\s[^<>]*)?>", re.IGNORECASE)
        closing = re.compile(rf"</{tag}\s*>", re.IGNORECASE)
        kept, at = [], 0
        while start := opening.search(text, at):
            end = closing.search(text, start.end())
            if not end and not unclosed:
                break
            kept.append(text[at : start.start()])
            at = end.end() if end else len(text)
            cut.append(text[start.start() : at])
        text = "".join(kept) + text[at:]
    return text.strip(), "\n".join(cut)
