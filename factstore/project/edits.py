"""Reads and changes the user's files safely: a change is written whole or not at all."""

import difflib
import os
import shutil
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path

from factstore.errors import BadInputError, FactStoreError
from factstore.project.locations import PathLike, locate

_LARGEST_FILE = 500_000_000  # bytes
_OWNER_ONLY = 0o600


def read(path: Path, most: int = _LARGEST_FILE) -> bytes:
    """Return a file's bytes, or none if it is missing. Refuse devices, which a repository can link to."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > most:
            raise BadInputError(f"{path} is not a file of at most {most:,} bytes. Check the path.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise FactStoreError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


@dataclass(frozen=True, slots=True)
class Edit:
    """A planned change of a file's content."""

    path: Path
    old: bytes
    new: bytes

    def diff(self) -> str:
        """Return a diff without context lines, since in a settings file those may hold API keys."""
        old, new = (content.decode("utf-8", "replace").splitlines() for content in (self.old, self.new))
        return "\n".join(difflib.unified_diff(old, new, str(self.path), str(self.path), lineterm="", n=0))

    def apply(self, mode: int = _OWNER_ONLY) -> None:
        """Write the change, unless the file changed meanwhile. It follows symlinks. `mode` is for a new file."""
        if self.old == self.new:
            return
        target = self.path.resolve()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=target.parent, prefix=".factstore-") as folder:
                with Path(folder, "new").open("wb") as file:
                    file.write(self.new)
                    file.flush()
                    os.fsync(file.fileno())
                if target.exists():
                    shutil.copymode(target, file.name)
                else:
                    os.chmod(file.name, mode)
                if read(target) != self.old:
                    raise FactStoreError(f"{self.path} changed just now. Run the command again.")
                os.replace(file.name, target)
        except OSError as error:
            raise FactStoreError(
                f"Cannot write {self.path}: {error.strerror}. Check its permissions."
            ) from error


@dataclass(frozen=True, slots=True)
class Deletion(Edit):
    """A planned deletion of a file."""

    new: bytes = b""

    def apply(self, mode: int = _OWNER_ONLY) -> None:
        try:
            self.path.unlink(missing_ok=True)
        except OSError as error:
            raise FactStoreError(
                f"Cannot delete {self.path}: {error.strerror}. Check its permissions."
            ) from error


def write(file: PathLike, text: str) -> None:
    """Write an export or a report, but never over a database."""
    path = locate(file)
    # An open store has a WAL beside it. Do not read one: closing the file would drop this process's locks.
    if (
        not isinstance(path, Path)
        or (os.path.isfile(path) and os.path.exists(f"{path}-wal"))
        or (old := read(path)).startswith(b"SQLite format 3")
    ):
        raise BadInputError(f"{path} is a database. Name another file.")
    Edit(path, old, text.encode()).apply()
