"""The results of undo, forget, scrub and review."""

from dataclasses import dataclass, field
from textwrap import indent
from typing import Literal

from factstore.records.facts import Fact
from factstore.records.text_form import as_text, describe_pending, lines
from factstore.text.normalise import counted, shorten

_QUOTE_LENGTH = 300  # characters shown of a quote


@dataclass(frozen=True, slots=True)
class Undone:
    """What `undo` did."""

    run: str  # the id of the undo's own run
    reverted: int  # how many changes were reverted
    requeued: int  # how many stretches of conversation will be read again
    kept: list[str]  # what could not be reverted, and why


@as_text.register
def _undone(undone: Undone) -> str:
    again = f" {describe_pending(undone.requeued)} will be read again." if undone.requeued else ""
    return lines(f"Reverted {counted(undone.reverted, 'change')}.{again}", *undone.kept)


@dataclass(frozen=True, slots=True)
class Forgotten:
    """What `forget` did."""

    run: str
    facts: list[str]  # the ids of the forgotten facts
    unfinished: list[str]  # where the text may still be
    notes: list[str]  # where a database server may keep copies that factstore cannot remove
    versions: list[Fact] = field(default_factory=list)  # other versions that are still stored
    files: list[str] = field(default_factory=list)  # the files that the text was removed from


@as_text.register
def _forgotten(forgotten: Forgotten) -> str:
    end = ", but some copies of the text may remain." if forgotten.unfinished else "."
    versions = forgotten.versions and lines(
        "These versions of it are still stored:",
        indent(as_text(forgotten.versions), "  "),
        f"`factstore forget {' '.join(forgotten.facts)} --versions` removes them too.",
    )
    return lines(
        f"Forgot {counted(len(forgotten.facts), 'fact')}{end}",
        *(f"Updated {file}" for file in forgotten.files),
        versions,
        *forgotten.notes,
    )


@dataclass(frozen=True, slots=True)
class Scrubbed:
    """What `scrub` found."""

    secrets: int  # how many different secrets
    rows: dict[str, int]  # how many rows held one, by table
    dry_run: bool
    unfinished: list[str]  # where a secret may still be
    notes: list[str]  # where a database server may keep copies that factstore cannot remove


@as_text.register
def _scrubbed(scrubbed: Scrubbed) -> str:
    if not scrubbed.secrets:
        return "No secret was found."
    places = ", ".join(f"{table} {count:,}" for table, count in scrubbed.rows.items())
    return lines(
        f"{'Found' if scrubbed.dry_run else 'Blanked'} {counted(scrubbed.secrets, 'secret')} ({places}).",
        "Change every secret that may have reached a model, an export or a commit.",
        *scrubbed.notes,
    )


@dataclass(frozen=True, slots=True)
class ToReview:
    """Something that waits for a person's decision."""

    id: str
    # "erasure": forgotten in another clone. "branch": the facts of a git branch that is gone and not merged.
    kind: Literal["held", "rejected", "conflict", "stale", "erasure", "branch"]
    content: str
    reason: str  # why it needs a decision
    quote: str
    question: str = ""  # for a held proposal: the narrow question that would settle it
    branch: str | None = None  # for a deleted branch: its name
    facts: list[Fact] = field(
        default_factory=list
    )  # and its facts as they stood there: archived, if it retired them


@as_text.register
def _to_review(item: ToReview) -> str:
    quote = item.quote and f'  quote: "{shorten(item.quote, _QUOTE_LENGTH)}"'
    question = item.question and f"  question: {item.question}"
    return lines(f"{item.id}  [{item.kind}] {item.content}", f"  why: {item.reason}", quote, question)
