"""The most durable facts, in a marked block of AGENTS.md, CLAUDE.md or GEMINI.md."""

import re
from pathlib import Path

from factstore.edits import Edit, read
from factstore.errors import FactStoreError
from factstore.project_files import ProjectFiles
from factstore.recall.context import durable
from factstore.storage import given
from factstore.store import FactStore

_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_BEGIN, _END = b"<!-- factstore:begin -->", b"<!-- factstore:end -->"
_IMPORT = re.compile(r"(`[^`\n]*`)|(?<!\w)(@[^\s`]+)")  # agents read the file that a bare @path names


def update(store: FactStore, file: str | None, budget: int, *, apply: bool) -> Edit:
    root = store._project.root
    path = (
        Path(file)
        if file
        else next((root / name for name in _FILES if (root / name).exists()), root / _FILES[0])
    )
    old = read(path)
    if (
        b"\0" in old
        or (old.count(_BEGIN), old.count(_END)) not in ((0, 0), (1, 1))
        or old.find(_END) < old.find(_BEGIN)
    ):
        raise FactStoreError(
            f"{path} is not UTF-8, or its factstore markers are not one pair. Mend it first."
        )
    with store._db.read() as tx:
        briefing = durable(tx, ProjectFiles(store._project), budget - 15, store._settings.sections)
    text = _IMPORT.sub(lambda found: found[1] or f"`{found[2]}`", briefing.text.replace("<!--", "<!-"))
    line_end = b"\r\n" if b"\r\n" in old else b"\n"
    block = line_end.join([_BEGIN, *text.encode().splitlines(), _END])
    if _BEGIN in old:
        new = old[: old.find(_BEGIN)] + block + old[old.find(_END) + len(_END) :]
    else:
        gap = line_end * (1 if old.endswith(b"\n") else 2) if old else b""
        new = old + gap + block + line_end if text else old
    edit = Edit(path, old, new)
    if apply:
        edit.apply(0o644)
        with store._db.write() as tx:
            given.record(tx, given.EVERY_SESSION, given.ids(tx, given.EVERY_SESSION) + briefing.facts)
    return edit
