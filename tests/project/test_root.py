"""Which folder is the project."""

import subprocess
from pathlib import Path

import pytest

from helpers import (
    cli_json,
)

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
