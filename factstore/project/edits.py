"""A change to one of the user's files: shown as a diff, and written whole or not at all."""

import difflib
import os
import shutil
import stat
import tempfile
from dataclasses import dataclass
from pathlib import Path

from factstore.errors import FactStoreError
from factstore.project.locations import PathLike, locate


def read(path: Path, most: int = 500_000_000) -> bytes:
    """Nothing for a file that is not there. A repository can hold a link to a device, which has no end."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > most:
            raise FactStoreError(f"{path} is not a file of at most {most:,} bytes. Check the path.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise FactStoreError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


@dataclass(frozen=True, slots=True)
class Edit:
    path: Path
    old: bytes
    new: bytes

    def diff(self) -> str:
        """Without lines of context, which in a settings file may be keys."""
        old, new = (content.decode("utf-8", "replace").splitlines() for content in (self.old, self.new))
        return "\n".join(difflib.unified_diff(old, new, str(self.path), str(self.path), lineterm="", n=0))

    def apply(self, mode: int = 0o600) -> None:
        """Through a symlink, and with the file's own mode if it has one."""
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
                shutil.copymode(target, file.name) if target.exists() else os.chmod(file.name, mode)
                if read(target) != self.old:
                    raise FactStoreError(f"{self.path} changed just now. Run the command again.")
                os.replace(file.name, target)
        except OSError as error:
            raise FactStoreError(
                f"Cannot write {self.path}: {error.strerror}. Check its permissions."
            ) from error


def write(file: PathLike, text: str) -> None:
    """For an export or a report, which must not take the place of a store."""
    path = locate(file)
    if not isinstance(path, Path) or (path.is_file() and _is_a_database(path)):
        raise FactStoreError(f"{path} is a database. Name another file.")
    Edit(path, read(path), text.encode()).apply()


def _is_a_database(path: Path) -> bool:
    """An open store has a WAL beside it, and must not be opened: closing it would drop this process's locks."""
    return Path(f"{path}-wal").exists() or read(path).startswith(b"SQLite format 3")
