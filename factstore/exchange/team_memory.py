"""Reads the memory that a team has committed, without changing its file."""

from pathlib import Path

from factstore.errors import FactStoreError
from factstore.exchange import reading, synced_file, their_branches
from factstore.exchange.importing import merge_lines
from factstore.exchange.lines import EventLine, Line, is_pin
from factstore.project.edits import read
from factstore.runtime import Runtime
from factstore.storage.tables import events, facts
from factstore.text.normalise import counted


def load(runtime: Runtime) -> str | None:
    """Import the file into a new store, and return a line for the user. A broken file stops no command."""
    try:
        if not (lines := _lines(runtime)):
            return None
        with runtime.db.write() as tx:
            merge_lines(tx, lines)
        their_branches.settle(runtime, lines, _file(runtime))
        with runtime.db.read() as tx:
            loaded = facts.count(tx, "active")
    except FactStoreError as error:
        return f"The team's memory was not loaded. {error}"
    return f"Loaded {counted(loaded, 'fact')} of the team's from {_file(runtime)}."


def news(runtime: Runtime) -> str | None:
    """Say what the file has that the store lacks, if anything."""
    try:
        theirs = {line.id for line in _lines(runtime) if isinstance(line, EventLine)}
    except FactStoreError as error:
        return str(error)
    with runtime.db.read() as tx:
        new = theirs and theirs - {event.uid for event in events.listed(tx)}
    return f"{counted(len(new), 'change')} in {_file(runtime)}, which `factstore sync` loads" if new else None


def _file(runtime: Runtime) -> Path:
    return synced_file.path_in(runtime.project.root, runtime.db.scope)


def _lines(runtime: Runtime) -> list[Line]:
    """The file cannot pin a fact, and it does not reach the global store or a store of people."""
    file = _file(runtime)
    if not runtime.working_tree or runtime.db.backend.is_global or not file.exists():
        return []
    synced_file.refuse_symlinks(file)
    return [line for _, line in reading.jsonl(file, reading.decode(file, read(file))) if not is_pin(line)]
