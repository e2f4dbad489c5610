"""The most durable facts, in a marked block of AGENTS.md, CLAUDE.md or GEMINI.md."""

from pathlib import Path

from factstore.agent.briefing.durable import durable
from factstore.project import instruction_block
from factstore.project.edits import Edit
from factstore.runtime import Runtime
from factstore.storage.tables import given

_MARKER_TOKENS = 15


def update(runtime: Runtime, file: str | None, budget: int, *, apply: bool) -> Edit:
    usual = [runtime.project.root / name for name in instruction_block.FILES]
    path = Path(file) if file else next(filter(Path.exists, usual), usual[0])
    with runtime.db.read() as tx:
        briefing = durable(tx, runtime.project_files(), budget - _MARKER_TOKENS, runtime.settings.sections)
    edit = instruction_block.replaced(path, briefing.text)
    if apply:
        # Recorded first, so that no block exists that `forget` does not know of.
        with runtime.db.write() as tx:
            given.add_file(tx, path)
            given.add(tx, given.EVERY_SESSION, briefing.facts)
        edit.apply(0o644)
    return edit
