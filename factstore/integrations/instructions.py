"""The most durable facts, in a marked block of AGENTS.md, CLAUDE.md or GEMINI.md."""

from pathlib import Path

from factstore.edits import Edit
from factstore.exchange import instruction_block
from factstore.project_files import ProjectFiles
from factstore.recall.context import durable
from factstore.storage import given
from factstore.store import FactStore

_MARKER_TOKENS = 15


def update(store: FactStore, file: str | None, budget: int, *, apply: bool) -> Edit:
    usual = [store._project.root / name for name in instruction_block.FILES]
    path = Path(file) if file else next(filter(Path.exists, usual), usual[0])
    with store._db.read() as tx:
        briefing = durable(
            tx, ProjectFiles(store._project), budget - _MARKER_TOKENS, store._settings.sections
        )
    edit = instruction_block.replaced(path, briefing.text)
    if apply:
        # Recorded first, so that no block exists that `forget` does not know of.
        with store._db.write() as tx:
            instruction_block.record(tx, path)
            given.record(tx, given.EVERY_SESSION, given.ids(tx, given.EVERY_SESSION) + briefing.facts)
        edit.apply(0o644)
    return edit
