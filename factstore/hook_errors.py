"""The last error of a hook. It is in a file beside the store, since the store may be what failed."""

import os
from pathlib import Path

from factstore.records import now
from factstore.text.normalise import shorten
from factstore.text.redaction import Redactor

_SHOWN_FOR = 7 * 86400  # seconds


def _file(store: Path) -> Path:
    return store.with_name(f"{store.name}-hook-error")


def record(store: Path | None, hook: str, error: str) -> None:
    if store and os.path.exists(store) and os.access(store.parent, os.W_OK):
        line = f"{now():%Y-%m-%d %H:%M} UTC, {hook}: {shorten(Redactor()(error), 500)}"
        try:
            _file(store).touch(0o600)
            _file(store).write_text(line, "utf-8")
        except OSError:
            return  # a full disk: the hook has said it on stderr, and must not fail


def latest(store: Path) -> str | None:
    file = _file(store)
    is_recent = file.exists() and now().timestamp() - file.stat().st_mtime < _SHOWN_FOR
    return file.read_text("utf-8", "replace") if is_recent else None
