"""The last error of a hook. It is in a file of its own, since the store may be what failed."""

import os
from pathlib import Path

from platformdirs import user_state_path

from factstore.clock import now
from factstore.project.locations import Location
from factstore.text.normalise import digest, shorten
from factstore.text.redaction import Redactor

_SHOWN_FOR = 7 * 86400  # seconds


def _file(store: Location) -> Path:
    if isinstance(store, Path):
        return store.with_name(f"{store.name}-hook-error")
    return user_state_path("factstore") / f"{digest(store)}-hook-error"


def record(store: Location | None, hook: str, error: str) -> None:
    if store and (not isinstance(store, Path) or os.path.exists(store)):
        line = f"{now():%Y-%m-%d %H:%M} UTC, {hook}: {shorten(Redactor()(error), 500)}"
        try:
            _file(store).parent.mkdir(0o700, parents=True, exist_ok=True)
            _file(store).touch(0o600)
            _file(store).write_text(line, "utf-8")
        except OSError:
            return  # a full disk or a read-only folder: the hook has said it on stderr, and must not fail


def latest(store: Location | str) -> str | None:
    if isinstance(store, str):  # a store in memory, which no hook can reach
        return None
    file = _file(store)
    is_recent = os.access(file, os.R_OK) and now().timestamp() - file.stat().st_mtime < _SHOWN_FOR
    return file.read_text("utf-8", "replace") if is_recent else None
