"""The requests that are sent to a model. The fixed instructions come first, for providers' caches."""

from collections.abc import Iterable, Sequence
from functools import cache
from string import Template

from factstore.models.base import Chat
from factstore.project.places import shipped
from factstore.text.escaping import for_block
from factstore.verify.window import Window, fact_line


@cache
def _template(name: str) -> Template:
    return Template((shipped("prompts") / f"{name}.txt").read_text("utf-8"))


def chat(name: str, data: Iterable[str], **fields: object) -> Chat:
    """The prompt file `name`, and the data that it is about."""
    return [
        {"role": "system", "content": _template(name).substitute(fields)},
        {"role": "user", "content": "\n\n".join(filter(None, data))},
    ]


def block(tag: str, lines: Iterable[object]) -> str:
    body = for_block("\n".join(map(str, lines)).strip(), tag)
    return f"<{tag}>\n{body}\n</{tag}>" if body else ""


def for_window(window: Window, sections: Sequence[str]) -> Chat:
    data = [
        block("stored-facts", map(fact_line, window.facts)) or "No facts are stored yet.",
        block("earlier", window.earlier),
        block("conversation", window.pieces),
        "Reply now, with one JSON object a line.",
    ]
    return chat("extract_person" if window.personal else "extract", data, sections="; ".join(sections))
