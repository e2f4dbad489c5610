"""Where things are on disk: the project, its store, and the files that ship with factstore."""

import os
from pathlib import Path


def shipped(name: str) -> Path:
    """`prompts` or `migrations`: beside the package in a checkout, inside it once installed."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def project_root(start: Path) -> Path:
    """The git worktree around `start`, else the nearest folder with a `.factstore`, else `start`."""
    folders = [start, *start.parents]
    for marker in (".git", ".factstore"):
        for folder in folders:
            if (folder / marker).exists():
                return folder
    return start


def common_git_folder(root: Path) -> Path | None:
    """The git folder that all worktrees share. Read without git, which cron's PATH may lack."""
    folder = root / ".git"
    if folder.is_file():
        folder = root / folder.read_text("utf-8").removeprefix("gitdir:").strip()
    if (folder / "commondir").is_file():
        folder = folder / (folder / "commondir").read_text("utf-8").strip()
    return folder.resolve() if folder.is_dir() else None


def project_store(root: Path) -> Path:
    git = common_git_folder(root)
    return (git / "factstore" if git else root / ".factstore") / "memory.db"


def store_path(given: str | os.PathLike[str] | None) -> Path:
    """The path given, else FACTSTORE_DB, else the store of the project around the working folder."""
    if given := given or os.environ.get("FACTSTORE_DB"):
        return Path(given).expanduser().absolute()
    return project_store(project_root(Path.cwd()))
