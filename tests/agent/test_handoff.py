"""The handoff, and the failures that it lists."""

import subprocess
from pathlib import Path

import pytest

from factstore import FactStore
from helpers import (
    PYTEST,
    RULE,
    claude,
    ran,
    tool_use,
    write_jsonl,
)


@pytest.mark.parametrize(
    ("output", "test", "error", "frame"),
    [
        (
            "--- FAIL: TestCart (0.0s)\n    cart_test.go:14: got 3\nFAIL",
            "TestCart",
            "cart_test.go:14: got 3",
            "cart_test.go:14",
        ),
        (
            "  ● cart › adds\nTypeError: x\n at f (node_modules/a.js:1:1)\n at g (src/cart.ts:7:3)",
            "cart › adds",
            "TypeError: x",
            "src/cart.ts:7",
        ),
        (
            "error[E0308]: mismatched types\n --> src/main.rs:4:5",
            "",
            "error[E0308]: mismatched types",
            "src/main.rs:4",
        ),
    ],
)
def test_a_failure_is_boiled_down(store, tmp_path, output, test, error, frame):
    store.ingest(write_jsonl(tmp_path / "t", ran(1, "make check", output, failed=True)))
    (failure,) = store.handoff().failures
    assert failure.test == test
    assert failure.error == error
    assert failure.frame == frame


def test_the_handoff(store, db, tmp_path):
    subprocess.run(["git", "init", "-q", "-b", "export"], check=True)
    Path("new.py").touch()
    todos = [{"content": "Write docs", "status": "pending"}, {"content": "Read code", "status": "completed"}]
    records = [
        claude(0, "user", "Make the monthly export totals add up"),
        claude(1, "assistant", tool_use("t", "TodoWrite", todos=todos)),
        *ran(2, "cd shop && pytest tests/a.py -x 2>&1 | tail", PYTEST),
        *ran(4, "ruff check", "error: bad", failed=True),
        *ran(6, "grep nothing", failed=True),
        claude(8, "user", "go on"),
    ]
    store.ingest(write_jsonl(tmp_path / "t", records))
    store.note("constraint", RULE)
    store.note("failure", "Staging is down")
    with FactStore(db) as in_git:
        handoff = in_git.handoff()
    assert handoff.task == "Make the monthly export totals add up"
    assert handoff.branch == "export"
    assert handoff.files_changed == ["new.py"]
    assert handoff.todos == ["Write docs"]
    assert handoff.constraints == [RULE]
    assert len(handoff.commands) == 3
    assert len(handoff.failures) == 3
    store.ingest(write_jsonl(tmp_path / "t", records + ran(9, "pytest -q")))
    store.note("resolved", "ruff")
    store.note("resolved", "staging is fixed")
    store.note("task", "Release")
    assert store.handoff().failures == []
    assert store.handoff().task == "Release"


@pytest.mark.parametrize(
    ("failed", "passed", "still_open"),
    [
        ("cd api && npm test", "cd web && npm test", 1),
        ("make test", "make", 1),
        ("cat .env && pytest", "ls", 1),
        ("git rebase origin/main", "git rebase --continue", 0),
    ],
)
def test_only_its_own_command_closes_a_failure(store, tmp_path, failed, passed, still_open):
    store.ingest(write_jsonl(tmp_path / "t", ran(1, failed, "oops", failed=True) + ran(3, passed)))
    assert len(store.handoff().failures) == still_open
