"""Asks git about a worktree. It takes no lock and fetches nothing."""

import os
import shlex
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from factstore.errors import FactStoreError
from factstore.project.git_folders import own_folder
from factstore.records import FileChange

_GIT = ["git", "--no-optional-locks", "-c", "core.fsmonitor=", "-c", "protocol.allow=never"]
PLAIN_DIFF = ["--no-ext-diff", "--no-textconv", "--no-renames", "--no-color", "--ignore-submodules=dirty"]
# git sets these for its hooks and aliases. They would have it answer for another repository or index.
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY")
_LARGEST_COUNTED = 1_000_000  # bytes of a new file
_MOST_FILES = 200


class GitError(FactStoreError):
    """git is missing or slow, or it refused."""


def ask(root: Path, *arguments: str, seconds: float = 2, input: str = "") -> str:
    """Return what the command prints, or raise GitError."""
    try:
        done = subprocess.run(
            [*_GIT, *arguments],
            cwd=root,
            env=_environment(),
            input=input.encode(),
            capture_output=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git took more than {seconds:g} seconds.") from error
    except OSError as error:
        raise GitError(f"git could not be run ({error.strerror}). Check that it is on the PATH.") from error
    said = done.stderr.decode(errors="replace").strip()
    if done.returncode and "safe.directory" in said:
        raise GitError(
            "git refuses this repository, since another user owns it. If you trust it, run "
            f"`git config --global --add safe.directory {shlex.quote(str(root))}`."
        )
    if done.returncode:
        raise GitError(f"git failed: {said.splitlines()[0] if said else done.returncode}")
    return done.stdout.decode(errors="replace")


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTING} | {"LC_ALL": "C"}


def worktree_name(root: Path) -> str:
    """Return git's name for a linked worktree, which stays when it is moved. That of the main one is ""."""
    folder = own_folder(root)
    return folder.name if folder.parent.name == "worktrees" else ""


def uncommitted(root: Path) -> tuple[str | None, list[FileChange]]:
    """Return the branch, and each file that differs from its last commit. Raise GitError if git cannot tell."""
    status = ask(root, "status", "--porcelain", "-z", "--branch", "--no-renames")
    header, *entries = status.removesuffix("\0").split("\0")
    branch = header[3:].removeprefix("No commits yet on ").partition("...")[0]
    sizes = {}
    if "No commits yet" not in header and any(not entry.startswith("??") for entry in entries):
        for entry in ask(root, "diff", "--numstat", "-z", *PLAIN_DIFF, "HEAD", "--").split("\0")[:-1]:
            added, removed, path = entry.split("\t", 2)
            sizes[path] = FileChange(path, *(int(n) if n.isdigit() else None for n in (added, removed)))
    changes = [
        sizes.get(entry[3:]) or _without_a_diff(root, entry[3:], is_new=entry[0] in "?A")
        for entry in entries[:_MOST_FILES]
    ]
    return branch if " " not in branch else None, changes


def _without_a_diff(root: Path, path: str, *, is_new: bool) -> FileChange:
    content = read_text(root / path, _LARGEST_COUNTED) if is_new else None
    return FileChange(path, None, None) if content is None else FileChange(path, len(content.splitlines()), 0)


def read_text(file: Path, most: int) -> str | None:
    """Return a file's text, or None for a link, a folder, and a file that is binary, too large or unreadable."""
    try:
        if file.is_symlink() or not file.is_file() or file.stat().st_size > most:
            return None
        content = file.read_bytes()
    except OSError:
        return None
    return None if b"\0" in content else content.decode(errors="replace")


def removed_lines(root: Path, commits: int, seconds: float) -> Iterator[tuple[str, str]]:
    """Yield a file's path with the lines that an edit or a commit took from it, newest first, until time is up."""
    patch = [*PLAIN_DIFF, "--unified=0", "--diff-filter=MD", "--src-prefix=a/", "--dst-prefix=b/"]
    deadline = time.monotonic() + seconds
    for command in (
        ["diff"],
        ["log", "--patch", "--format=", "--no-show-signature", f"--max-count={commits}"],
    ):
        path, removed, in_header = "", list[str](), False
        for line in _stream(root, [*command, *patch, "HEAD", "--"], deadline - time.monotonic()):
            if line.startswith("diff --git "):
                yield path, "".join(removed)
                path, removed, in_header = line.rstrip("\n").rpartition(" b/")[2], [], True
            elif line.startswith("@@"):
                in_header = False
            elif line.startswith("-") and not in_header:
                removed.append(line[1:])
        yield path, "".join(removed)


def _stream(root: Path, arguments: list[str], seconds: float) -> Iterator[str]:
    """Yield what git prints within the time. A history can be too long to hold, and it may have no commit yet."""
    with subprocess.Popen(
        [*_GIT, *arguments],
        cwd=root,
        env=_environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
        errors="replace",
    ) as process:
        timer = threading.Timer(seconds, process.kill)
        timer.start()
        try:
            yield from process.stdout or ()
        finally:
            timer.cancel()
            process.kill()
