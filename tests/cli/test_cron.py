"""Discovery, and runs that nobody watches."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import samples
from factstore import FactStore, FactStoreError
from helpers import (
    Model,
    claude_session,
    cli,
    cli_json,
    contents,
    git,
    note_services,
    put,
    python,
    run_sql,
    services,
    store_bytes,
    user,
    write_jsonl,
)


def test_every_agents_sessions_are_found(scratch_home, monkeypatch, tmp_path):
    here = Path.cwd()
    (here / "src").mkdir()
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    claude_session("claude", here)
    put(tmp_path / "codex/sessions/2026/03/01/rollout-a.jsonl", samples.codex("codex", str(here)))
    put(scratch_home / ".pi/agent/sessions/--x--/a.jsonl", samples.pi("pi", str(here)))
    hashed = hashlib.sha256(str(here / "src").encode()).hexdigest()
    put(scratch_home / f".gemini/tmp/{hashed}/chats/session-a.json", samples.gemini_json(hashed))
    put(
        scratch_home / ".gemini/tmp/project/chats/session-b.jsonl",
        samples.gemini_log().replace('"s1"', '"s2"'),
    )
    put(scratch_home / ".gemini/tmp/project/.project_root", str(here))
    put(here / ".aider.chat.history.md", samples.aider())
    (scratch_home / ".local/share/opencode").mkdir(parents=True)
    with closing(sqlite3.connect(scratch_home / ".local/share/opencode/opencode.db")) as opencode, opencode:
        opencode.executescript("""
            CREATE TABLE session (id, parent_id, directory, time_created, time_updated);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, session_id, time_updated, data);
        """)
        for id, folder in (("ses_ours", here), ("ses_other", tmp_path)):
            opencode.execute("INSERT INTO session VALUES (?, NULL, ?, 1, 1)", [id, str(folder)])
            for n, message in enumerate(samples.opencode_messages()):
                opencode.execute(
                    "INSERT INTO message VALUES (?, ?, ?, ?)", [n, id, n, json.dumps(message["info"])]
                )
                for part in message["parts"]:
                    opencode.execute("INSERT INTO part VALUES (0, ?, ?, 1, ?)", [n, id, json.dumps(part)])
    assert cli_json("extract")["errors"] == []
    agents = sorted(session["agent"] for session in cli_json("sessions"))
    assert agents == ["aider", "claude-code", "codex", "gemini", "gemini", "opencode", "pi"]
    assert "claude-code 1, codex 1, pi 1, gemini 2, opencode 1, aider 1" in cli("status").stdout
    assert cli_json("extract")["messages"] == 0


def test_subfolders_and_worktrees_count_and_other_projects_never(tmp_path):
    here = Path.cwd()
    git("init", "-q")
    git("commit", "-q", "--allow-empty", "-m", "first")
    git("init", "-q", "vendor/lib")
    git("worktree", "add", "-q", "../linked")
    git("worktree", "add", "-q", "../removed")
    shutil.rmtree(tmp_path / "removed")
    ours = {
        "root": here,
        "sub": here / "gone/web",
        "linked": tmp_path / "linked/a",
        "removed": tmp_path / "removed",
    }
    others = {
        "alike": tmp_path / "project-gone-web",
        "nested": here / "vendor/lib",
        "above": tmp_path,
        "relative": ".",
    }
    for name, cwd in (ours | others).items():
        claude_session(name, cwd)
    cli("extract", "--project", tmp_path / "linked")
    assert {session["id"] for session in cli_json("sessions")} == ours.keys()


def test_each_project_has_its_own_store_and_a_missing_one_stops_no_other(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        claude_session(name, tmp_path / name, f"Never deploy {name}{name} on Fridays")
    done = cli("extract", *(f"--project={tmp_path / name}" for name in "azb"), "--quiet")
    assert done.exit_code == 3
    assert done.stdout == ""
    assert "not a folder" in done.stderr
    with FactStore(project=tmp_path / "b") as store:
        assert contents(store.facts()) == ["Never deploy bb on Fridays"]


def test_the_cron_line_works_with_no_environment_and_prints_only_trouble(tmp_path):
    project = tmp_path / "my 100% shop"
    project.mkdir()
    transcript = claude_session("s", project, "Never deploy on Fridays")
    command = cli("install", "cron", "--project", project).stdout.split(maxsplit=5)[5]
    assert not re.search(r"(?<!\\)%", command)

    def cron():
        done = subprocess.run(["/bin/sh", "-c", command], env={}, cwd="/", capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    assert cron() == (0, "", "")
    assert cli_json("status", "--project", project)["facts"] == 1
    put(transcript, transcript.read_text() + "{broken\n")
    assert cron() == (3, "", f"{project}: {transcript}, line 2: not valid JSON; the line was skipped.\n")
    put(transcript, transcript.read_text() + "\n")
    assert cron() == (0, "", "")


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


def test_the_newest_work_goes_before_a_backlog(store):
    for day in (3, 9, 1, 4, 2, 5):
        store.ingest([user(f"Day {day}", day)], session=str(day))
    model = Model()
    store.extract(model)
    assert "Day 9" in model.prompts[0]


def test_a_live_session_is_retold_rarely_and_once_more_when_it_is_quiet(store, db):
    model = Model()
    for turns in range(1, 11):
        path = claude_session("s", "/x", *map(str, range(turns)), timestamp=datetime.now(UTC).isoformat())
        store.extract(model, paths=[path])
    assert len(model.prompts) == 10
    assert len(model.episode_prompts) == 3
    run_sql(db, "UPDATE sessions SET ended_at = ended_at - 3600e6")
    assert [store.extract(model).episodes for _ in range(2)] == [1, 0]


def test_work_that_has_waited_a_day_for_a_model_is_mentioned_once_a_day(store, db):
    def complaint():
        done = cli("extract", "--db", db, "--quiet")
        assert done.exit_code == 0
        assert done.stdout == ""
        return done.stderr

    store.ingest(services(1), session="s")
    run_sql(db, "UPDATE work SET queued_at = 0")
    assert complaint() == ""  # it never had a model
    store.extract(Model())
    store.ingest(services(2), session="s")
    assert complaint() == ""
    run_sql(db, "UPDATE work SET queued_at = 0")
    assert "waited for a model" in complaint()
    assert complaint() == ""


@pytest.mark.parametrize("model", ["none", Model(note_services)])
def test_retention_drops_old_messages_and_keeps_facts_with_their_quotes(db, model):
    old = (datetime.now(UTC) - timedelta(days=40)).isoformat()
    talk = [user("Remember that Service a listens on port 1. Kumquats!", timestamp=old), user("Recent words")]
    with FactStore(db, retention_days=30) as store:
        store.ingest(talk, session="s")
        store.extract(model)
        assert "port 1" in store.why(store.facts()[0].id).events[0].evidence.quote
        assert store.status().messages == 1
        assert store.ingest(talk, session="s").messages == 0
        store.ingest([user("Now for something else")], session="s")  # a new episode
        store.extract("none")
    assert b"Kumquats" not in store_bytes(db)


def test_retention_spares_what_waits_for_a_model(db):
    with FactStore(db, retention_days=1) as store:
        store.ingest([user("Service a listens on port 1.", timestamp="2020-01-01")], session="s")
        assert store.extract("ollama:down").pending == 1
        assert store.extract(Model(note_services)).added == 1
        assert store.status().messages == 0


@pytest.mark.parametrize(("configured", "this_run"), [("auto", None), ("ollama:m", "none")])
def test_retention_spares_what_a_first_run_had_no_model_for(db, configured, this_run):
    with FactStore(db, retention_days=1, model=configured) as store:
        store.ingest([user("Kumquats are in season", 1)], "s")
        assert store.extract(this_run).pending == 1
        assert len(store.search("kumquats")) == 1


@pytest.mark.parametrize("session", [None, "s"])
def test_a_string_never_opens_a_file(store, tmp_path, session):
    path = write_jsonl(tmp_path / "private.jsonl", [user("Hello")])
    with pytest.raises(FactStoreError, match=r"Path\(") as refusal:
        store.ingest(str(path), session)
    assert "private" not in str(refusal.value)
    assert store.sessions() == []


def test_a_store_about_people_looks_for_no_coding_transcripts(db):
    claude_session("s", Path.cwd(), "Never deploy on Fridays")
    with FactStore(db, profile="person") as store:
        assert store.extract(discover=True).messages == 0
        assert store.status().transcripts == {}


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


@pytest.mark.parametrize("sign", ["git", "session", "no transcript", "every folder"])
def test_a_wildcard_of_projects_is_refused(tmp_path, sign):
    first, *others = (tmp_path / "code" / name for name in ("abc" if sign == "every folder" else "ab"))
    first.mkdir(parents=True)
    for other in others:
        put(other / "README.md", "# A project")
        if sign != "no transcript":
            write_jsonl(other / "chat.jsonl", [user("Never deploy on Fridays")])
    if sign == "git":
        (others[0] / ".git").mkdir()
    if sign == "session":
        claude_session("s", others[0])
    done = cli("extract", "--project", first, *others)
    assert done.exit_code == 2
    assert "--project before each" in done.stderr
    assert list(first.iterdir()) == []


@pytest.mark.parametrize("chats", ["code/chats", "code/app/chats", "elsewhere"])
def test_a_folder_of_transcripts_goes_into_the_named_project(tmp_path, chats):
    (tmp_path / "code/app").mkdir(parents=True)
    write_jsonl(tmp_path / chats / "a.jsonl", [user("Hello")])
    assert cli_json("extract", "--project", tmp_path / "code/app", tmp_path / chats)["messages"] == 1


UNREADABLE = """
import json, os, tempfile
from pathlib import Path
from helpers import cli, user, write_jsonl
cases = json.loads(sys.argv[1])
with tempfile.TemporaryDirectory() as home:
    os.chmod(home, 0o777), os.chdir(home)
    os.environ["HOME"] = home
    write_jsonl(Path("chats/a.jsonl"), [user("Hello")])
    os.mkdir("shop"), write_jsonl(Path(".codex/sessions/a.jsonl"), [user("Hello")])
    def extract(*words):
        return cli("extract", "--db", ":memory:", "--model", "none", *words)
    extract("chats"), extract("--project", "shop")  # imports, while Python's files can be read
    me = os.geteuid()
    for name, mode, words in cases:
        if not os.path.exists(name):
            os.makedirs(name)
        os.chmod(name, mode)
        os.seteuid(me or 65534)  # root may read anything
        done = extract(*words)
        os.seteuid(me), os.chmod(name, 0o755)
        print(done.exit_code, "Cannot read" in done.output)
"""


def test_what_cannot_be_read_is_not_taken_for_empty():
    shop = ["--project", "shop"]
    statuses = [
        (("chats", 0, ["chats"]), 1),
        (("chats", 0o444, ["chats"]), 3),
        (("chats/deep", 0, ["chats"]), 3),
        (("shop", 0, shop), 1),
        (("shop", 0o111, shop), 3),
        ((".claude", 0, shop), 3),
        ((".codex/sessions/a.jsonl", 0, shop), 3),
        ((".gemini/tmp", 0, shop), 3),
        ((".local/share/opencode", 0, shop), 3),
        ((".claude/projects/-another-project", 0, shop), 0),
    ]
    child = python(UNREADABLE, json.dumps([case for case, _ in statuses]), stdout=subprocess.PIPE)
    assert child.communicate()[0].splitlines() == [f"{status} True" for _, status in statuses]


def test_retention_spares_a_window_that_another_run_has_claimed(store, db):
    def answer_after_retention(prompt):
        with FactStore(db, retention_days=1, model="none") as other:
            other.extract()
        return note_services(prompt)

    store.ingest([user("Service a listens on port 1.", timestamp="2020-01-01")], "s")
    report = store.extract(Model(answer_after_retention))
    assert report.added == 1
    assert store.status(probe=False).messages == 1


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
