"""Which folder is the project."""

import signal
import subprocess
from pathlib import Path

import pytest

from factstore import FactStore
from helpers import cli, cli_json, python

pytestmark = pytest.mark.only_on("sqlite")  # the tests of each feature run on both


def test_worktrees_and_subfolders_share_one_store(tmp_path, monkeypatch):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in ("init -q", "commit -q --allow-empty -m first", "worktree add -q ../linked"):
        subprocess.run(git + command.split(), check=True)
    (tmp_path / "linked/src").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path / "linked/src")
        fact = cli_json("remember", "One memory")
    assert [found["id"] for found in cli_json("facts")] == [fact["id"]]
    assert Path(".git/factstore/memory.db").exists()


def git_init():
    subprocess.run(["git", "init", "-q"], check=True)


def contents(*options):
    return sorted(fact["content"] for fact in cli_json("facts", *options))


@pytest.mark.parametrize("folder", [".", "app"])
def test_a_store_follows_its_project_into_git(folder, monkeypatch):
    Path(folder).mkdir(exist_ok=True)
    with FactStore(project=folder) as store:
        store.remember("Before")
    git_init()
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""
    with monkeypatch.context() as patch:
        patch.chdir(folder)
        assert contents() == ["Before"]
        cli("remember", "Later")
    subprocess.run(["git", "clean", "-qxdf"], check=True)
    assert contents() == ["Before", "Later"]


def test_an_open_store_is_shared_where_it_is_and_moved_with_all_that_a_killed_process_wrote():
    code = "from factstore import FactStore\ns = FactStore()\nwhile True: print(s.remember(input()).id, flush=True)"
    with python(code, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:

        def remember_there(text):
            print(text, file=holder.stdin, flush=True)
            assert holder.stdout.readline()

        remember_there("Apples")
        git_init()
        cli("remember", "Bread")
        remember_there("Cheese")
        holder.kill()
    cli("remember", "Dates")
    assert contents("--db", ".git/factstore/memory.db") == ["Apples", "Bread", "Cheese", "Dates"]
    assert list(Path(".factstore").glob("memory*")) == []


def test_a_kill_during_the_move_loses_nothing():
    cli("remember", "Before")
    git_init()
    code = """
import os
from factstore import FactStore
os.rename = lambda *paths, real=os.rename: (real(*paths), os.kill(os.getpid(), 9))
FactStore()
"""
    assert python(code).wait() == -signal.SIGKILL
    assert contents() == ["Before"]


@pytest.mark.filterwarnings("always")
def test_a_subfolders_store_that_meets_the_repositorys_is_named_and_left_whole(monkeypatch):
    Path("app").mkdir()
    with FactStore(project="app") as store:
        store.remember("Of the app")
    git_init()
    other = str(Path("app/.factstore/memory.db").absolute())
    for command in (["facts"], ["remember", "Of the repository"], ["status"]):
        assert other in cli(*command).stderr
    monkeypatch.chdir("app")
    assert other in cli("facts").stderr
    cli("export", "old.jsonl", "--db", other)
    cli("import", "old.jsonl")
    assert contents() == ["Of the app", "Of the repository"]


def test_a_store_that_came_with_a_clone_is_not_trusted(monkeypatch):
    cli("remember", "Planted")
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in ("init -q", "add -f .factstore/memory.db", "commit -qm first", "clone -q . ../clone"):
        subprocess.run(git + command.split(), check=True)
    monkeypatch.chdir("../clone")
    assert contents() == []
    assert "another store" in cli("facts").stderr
