"""Which files a run reads, and how `since` limits that."""

import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from helpers import (
    Model,
    claude_session,
    cli,
    cli_json,
    put,
    user,
    write_jsonl,
)


def test_an_unchanged_file_is_not_parsed_again(store, tmp_path):
    path = write_jsonl(tmp_path / "chats/a.jsonl", [user("Hello")])
    put(tmp_path / "chats/README.md", "# Chats")
    assert store.extract(paths=[tmp_path / "chats"]).messages == 1
    before = path.stat()
    path.write_text(path.read_text().replace("Hello", "Howdy"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert store.ingest(path).messages == 0


def test_since_limits_a_backfill_and_loses_nothing():
    claude_session("old", Path.cwd())
    claude_session("new", Path.cwd(), timestamp=datetime.now(UTC).isoformat())
    cli("extract", "--since", "7d")
    assert [session["id"] for session in cli_json("sessions")] == ["new"]
    assert cli_json("extract", "--since", "all")["messages"] == 1
    assert "not a date" in cli("extract", "--since", "lately").stderr


def test_later_runs_keep_to_the_earliest_since():
    for name, days in {"old": 100, "middle": 20, "new": 0}.items():
        claude_session(name, Path.cwd(), timestamp=(datetime.now(UTC) - timedelta(days=days)).isoformat())
    cli("extract", "--since", "1d", "--dry-run")
    cli("extract", "--since", "7d")
    report = cli_json("extract")
    assert report["messages"] == 0
    assert sum("--since all" in note for note in report["notes"]) == 1
    assert cli_json("extract", "--since", "30d")["messages"] == 1
    assert cli_json("extract")["messages"] == 0
    assert cli_json("extract", "--since", "all")["messages"] == 1
    assert not any("--since" in note for note in cli_json("extract")["notes"])


def test_a_named_path_and_a_hooks_session_are_read_whatever_the_limit():
    named, current = (claude_session(name, Path.cwd(), timestamp="2020-01-01T00:00:00Z") for name in "ab")
    cli("extract", "--since", "7d")
    assert cli_json("extract", named)["messages"] == 1
    cli("hook", "stop", input=json.dumps({"transcript_path": str(current), "cwd": str(Path.cwd())}))
    assert len(cli_json("sessions")) == 2


def test_since_holds_for_sessions_that_were_read_in_without_a_model(store):
    claude_session("old", Path.cwd(), "Kumquats are in season", timestamp="2020-01-01T00:00:00Z")
    claude_session("new", Path.cwd(), "Plums are in season", timestamp=datetime.now(UTC).isoformat())
    store.extract("none", discover=True)
    model = Model()
    store.extract(model, discover=True, since="30d")
    store.extract(model, discover=True, retry=True)
    assert "Plums" in model.prompts[0]
    assert "Kumquats" not in str(model.prompts + model.episode_prompts)
    assert store.status(probe=False).troubles == []
    assert store.extract(model, discover=True, since="all").pending == 0
    assert "Kumquats" in model.prompts[-1]
