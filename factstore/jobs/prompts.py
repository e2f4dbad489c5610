"""The files in prompts/, and the blocks of data that are sent with them."""

from collections.abc import Iterable
from functools import cache
from string import Template

from factstore.config import Settings
from factstore.jobs.labels import labelled
from factstore.project.places import shipped
from factstore.records import Fact
from factstore.storage.database import Database
from factstore.text.escaping import for_block
from factstore.verify.window import fact_line


@cache
def _template(name: str) -> Template:
    return Template((shipped("prompts") / f"{name}.txt").read_text("utf-8"))


def instructions(name: str, **fields: object) -> str:
    """Return the text of `prompts/NAME.txt`, with each `$field` filled in."""
    return _template(name).substitute(fields)


def owners_wishes(db: Database, settings: Settings) -> str:
    """Return the paragraph for the `instructions` setting, which is empty without one."""
    wishes = db.redact(settings.instructions)
    return instructions("instructions", instructions=wishes) if wishes else ""


def block(tag: str, lines: Iterable[object]) -> str:
    """Return the lines between `<tag>` and `</tag>`, escaped so that they cannot close it. Empty for no lines."""
    body = for_block("\n".join(map(str, lines)).strip(), tag)
    return f"<{tag}>\n{body}\n</{tag}>" if body else ""


def stored_facts(facts: Iterable[Fact]) -> str:
    lines = (fact_line(fact, label) for label, fact in labelled(facts).items())
    return block("stored-facts", lines) or "No facts are stored yet."
