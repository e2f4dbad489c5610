"""The results of import, copy and sync."""

from dataclasses import dataclass, field

from factstore.records.shown import Shown
from factstore.records.text_form import MOST_SHOWN, as_text, lines
from factstore.text.normalise import counted


@dataclass(frozen=True, slots=True)
class Imported(Shown):
    """How many facts, events and episodes an import added."""

    run: str
    facts: int
    events: int
    episodes: int
    archived: int = 0  # facts that the rule file no longer says
    scopes: dict[str, str] = field(default_factory=dict)  # if it wrote to other scopes: the run in each
    notes: list[str] = field(default_factory=list)  # what may be missing
    messages: int = 0


@as_text.register
def _imported(imported: Imported) -> str:
    facts, events = counted(imported.facts, "fact"), counted(imported.events, "event")
    summary = f"Run {imported.run}: imported {facts}, {events}, {counted(imported.episodes, 'episode')}."
    if scopes := [f"  {scope}  run {run}" for scope, run in imported.scopes.items()]:
        more = len(scopes) > MOST_SHOWN and f"  … and {len(scopes) - MOST_SHOWN:,} more"
        start = f"Imported {facts} and {events} into {counted(len(scopes), 'scope')}:"
        summary = lines(start, *scopes[:MOST_SHOWN], more)
    return lines(
        summary,
        imported.messages and f"Restored {counted(imported.messages, 'message')}.",
        imported.archived and f"Archived {counted(imported.archived, 'fact')} that the file no longer says.",
        *imported.notes,
    )


@dataclass(frozen=True, slots=True)
class Copied:
    """How much the copy of a store holds, in all scopes."""

    target: str
    facts: int
    events: int
    messages: int


@as_text.register
def _copied(copied: Copied) -> str:
    facts, events = counted(copied.facts, "fact"), counted(copied.events, "event")
    return f"Copied {facts}, {events} and {counted(copied.messages, 'message')} to {copied.target}."


@dataclass(frozen=True, slots=True)
class Synced:
    """What `sync` did."""

    file: str
    imported: Imported | None  # None if the file had nothing to import
    facts_added: list[str]  # the text of each fact that is new in the file
    lines_added: int


@as_text.register
def _synced(synced: Synced) -> str:
    added = f"Added {counted(synced.lines_added, 'line')} to {synced.file}."
    return lines(
        synced.imported and as_text(synced.imported), added, *(f"+ {text}" for text in synced.facts_added)
    )
