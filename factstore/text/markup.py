"""Cuts XML-like elements out of a text."""

import re


def cut_elements(text: str, *tags: str, unclosed: bool = False) -> tuple[str, str]:
    """Return the text outside the named elements, and the elements themselves.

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


def drop_closed(text: str, tag: str) -> str:
    """The text without the tag's closed pairs. An end tag closes the nearest start tag; other tags are text."""
    if "</" not in text:
        return text
    kept: list[str] = []
    opened: list[int] = []  # places in `kept`
    at = 0
    for found in re.finditer(rf"<(?:{tag}(?:\s[^<>]*)?|(/){tag}\s*)>", text, re.IGNORECASE):
        kept += [text[at : found.start()], found[0]]
        at = found.end()
        if not found[1]:
            opened.append(len(kept) - 1)
        elif opened:
            del kept[opened.pop() :]
    return "".join(kept) + text[at:]
