"""Read transcripts into messages. opening.py lists the readers."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from factstore.transcripts.opening import Reader
    from factstore.transcripts.source import Source


def opened(path: Path, part: str = "") -> "AbstractContextManager[tuple[Reader, Source]]":
    """Open a transcript, as `opening.opened` does. A run in which no file has changed loads no reader."""
    from factstore.transcripts import opening

    return opening.opened(path, part)
