"""A real git repository with worktrees, and conversations on its branches."""

import itertools
import shutil
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path

import pytest

from factstore import FactStore
from factstore.ledger.writer import out_of_step
from factstore.store import runtime_of
from helpers import claude, contents, write_jsonl

LEAFLET = "We decided to use Leaflet for maps."
CESIUM = "From now on use Cesium instead of Leaflet."
VITE = "We decided to use Vite for bundling."
_GIT = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "maintenance.auto=false"]
_numbers = itertools.count()


def new_repository(root, db, stack):
    subprocess.run(["git", "init", "-q", "--template=", "-b", "main", root], check=True)
    (made := Worktree(root, db, stack)).commit()
    return made


class Worktree:
    """A folder of a repository, with the store as it is seen from there. `stack` closes that."""

    def __init__(self, root, db, stack):
        self.root, self.db, self.stack = Path(root), db, stack

    @cached_property
    def store(self):
        return self.stack.enter_context(FactStore(self.db, project=self.root))

    def git(self, *arguments):
        command = [*_GIT, *map(str, arguments)]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout

    def commit(self, file=None):
        n = next(_numbers)
        (self.root / (file or f"file{n}")).write_text(f"line {n}\n")
        self.git("add", "-A")
        self.git("commit", "-m", f"Change {n}")

    def transcript(self, text, *, branch=None, at=None, role="user"):
        name = f"s{next(_numbers)}"
        head = branch or self.git("branch", "--show-current").strip()
        when = (at or datetime.now(UTC)).isoformat()
        record = claude(0, role, text, name, uuid=name, cwd=str(self.root), gitBranch=head, timestamp=when)
        return write_jsonl(self.root.parent / "transcripts" / f"{name}.jsonl", [record])

    def say(self, text, model="none", **message):
        """Say it on the branch that is checked out, and learn from it."""
        return self.store.extract(model, paths=[self.transcript(text, **message)])

    @property
    def facts(self):
        return contents(self.store.facts())

    def add(self, branch, *start):
        """Make a branch in a worktree of its own."""
        self.git("worktree", "add", "-b", branch, root := self.root.parent / f"tree{next(_numbers)}", *start)
        return Worktree(root, self.db, self.stack)

    def remove(self, other):
        """Delete a worktree and its branch."""
        branch = other.git("branch", "--show-current").strip()
        self.git("worktree", "remove", "--force", other.root)
        self.git("branch", "-D", branch)


def _set_up(folder, db, with_spike):
    with ExitStack() as stack:
        (main := new_repository(folder / "project", db, stack)).store.remember(LEAFLET, "Decisions")
        if with_spike:
            main.git("worktree", "add", "-b", "spike", folder / "spike")
            (spike := Worktree(folder / "spike", db, stack)).commit()
            spike.say(CESIUM)


@pytest.fixture(scope="session")
def copy_of_set_up(tmp_path_factory, empty_file):
    """On SQLite, each of the two starting points is made once, and copied for a test."""

    @cache
    def original(with_spike):
        folder = tmp_path_factory.mktemp("repository")
        _set_up(folder, shutil.copy(empty_file, folder / "memory.db"), with_spike)
        return folder

    def copy(folder, with_spike):
        shutil.copytree(source := original(with_spike), folder, dirs_exist_ok=True)
        for link in [*folder.glob("spike/.git"), *folder.glob("project/.git/worktrees/*/gitdir")]:
            link.write_text(link.read_text().replace(str(source), str(folder)))

    return copy


@pytest.fixture
def main(request, db, tmp_path, copy_of_set_up):
    """The default branch, which has decided on Leaflet."""
    with_spike = "spike" in request.fixturenames
    if isinstance(db, Path):
        copy_of_set_up(tmp_path, with_spike)
    else:
        request.getfixturevalue("store")  # which makes the schema quickly
        _set_up(tmp_path, db, with_spike)
    with ExitStack() as stack:
        yield (main := Worktree(tmp_path / "project", db, stack))
        with runtime_of(main.store).db.read() as tx:
            assert not out_of_step(tx)


@pytest.fixture
def spike(main):
    """A branch with a commit, which has decided on Cesium."""
    return Worktree(main.root.parent / "spike", main.db, main.stack)
