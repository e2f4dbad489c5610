"""The hooks that brief an agent and store its session."""

import json
import os
import shlex
import sqlite3
import subprocess
from contextlib import chdir, closing
from pathlib import Path

import pytest

import samples
import wire
from factstore import FactStore
from helpers import (
    PYTEST,
    RULE,
    Model,
    action,
    claude,
    cli,
    cli_json,
    git,
    hook,
    put,
    ran,
    run_sql,
    services,
    user,
    wait_for,
    write_jsonl,
)


def fire(settings, event, **payload):
    """Runs what `install` wrote, as the agent would. Returns the context that it adds."""
    command = json.loads((Path.home() / settings).read_text())["hooks"][event][0]["hooks"][0]["command"]
    given = json.dumps({"hook_event_name": event, "cwd": os.getcwd(), **payload})
    done = subprocess.run(command, shell=True, input=given, capture_output=True, text=True, cwd="/")
    assert done.returncode == 0
    assert done.stderr == ""
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def finished_runs(store):
    return [run for run in store.runs.list() if run.kind == "extract" and run.finished_at]


def test_two_days(tmp_path):
    cli("install", "claude-code")
    cli("install", "codex")
    day_one = [
        claude(1, "user", f"Make the monthly export totals add up. {RULE}"),
        *ran(2, "pytest", PYTEST, failed=True),
    ]
    payload = {"session_id": "s1", "transcript_path": str(write_jsonl(tmp_path / "one.jsonl", day_one))}
    with FactStore() as store:
        assert fire(".claude/settings.json", "Stop", **payload) == ""
        assert store.status(probe=False).pending == 1
        assert store.runs.list() == []
        fire(".claude/settings.json", "SessionEnd", **payload)
        wait_for(lambda: finished_runs(store))

        briefing = fire(
            ".codex/hooks.json", "SessionStart", session_id="two", transcript_path=None, source="startup"
        )
        for words in (
            RULE,
            "test_export.py::test_totals",
            "10.01 != 10",
            "at shop/export.py:40",
            "Task: Make the monthly",
        ):
            assert words in briefing
        (tmp_path / "two.jsonl").write_text(samples.codex("two").replace(samples.DONE, RULE))
        fire(".codex/hooks.json", "Stop", session_id="two", transcript_path=str(tmp_path / "two.jsonl"))
        (rule,) = store.facts()
        store.extract(Model(action("reinforce", id=rule.id, quote=RULE)))
        assert len(store.sessions()) == 2
        assert store.get(rule.id).reinforcements == 1


def test_the_briefing_fits_the_agents_and_tells_of_a_stuck_extraction():
    with FactStore() as store:
        for n in range(150):
            store.remember(f"Fact {n} " + "is long " * 20)
            store.note("todo", f"Chore {n} " + "is long " * 100)
        store.ingest(services(1), "a")
        store.extract(Model())
        store.ingest(services(2), "a")
        store.extract("none")
    run_sql(".factstore/memory.db", "UPDATE work SET queued_at = 0")
    run_sql(".factstore/memory.db", "UPDATE runs SET finished_at = 1")  # a run of today would show progress
    run_sql(
        ".factstore/memory.db",
        "UPDATE bookmarks SET hook_message = 9, hook_started_at = 9e15",
    )
    context = hook("session-start")
    assert 5000 < len(context) < 9000
    assert "stuck since 1970" in context


def test_hooks_do_nothing_without_a_store_or_inside_factstores_own_model(monkeypatch):
    assert [hook(name, prompt="invoices") for name in ("session-start", "prompt", "stop")] == [""] * 3
    assert list(Path().iterdir()) == []
    cli("remember", RULE)
    monkeypatch.setenv("FACTSTORE_INSIDE_MODEL", "1")
    assert hook("session-start") == ""


def test_whatever_goes_wrong_a_hook_exits_0_and_status_shows_it(tmp_path):
    cli("remember", RULE)
    assert [
        cli("hook", *words, input="{oops").exit_code
        for words in (["nonsense"], ["stop", "--what"], ["prompt"])
    ] == [0] * 3
    assert "prompt: Expecting" in cli_json("status")["hook_error"]
    with closing(sqlite3.connect(".factstore/memory.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        hook("session-start")
    assert "locked" in cli("status").stdout
    Path(".factstore/memory.db").write_text("rubbish " * 100)
    assert hook("session-start") == ""


def test_a_turn_that_ends_while_the_store_is_locked_is_stored_later(tmp_path):
    cli("remember", RULE)
    with closing(sqlite3.connect(".factstore/memory.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        hook("stop", transcript_path=str(write_jsonl(tmp_path / "t", [user("Hello")])))
    wait_for(lambda: run_sql(".factstore/memory.db", "SELECT text FROM messages") == [("Hello",)])


def test_the_real_claude_code_gets_each_fact_when_it_matters_and_its_transcript_is_stored(
    agents, serve, monkeypatch
):
    folder_rule = "Prices are shown with their currency."
    calls = [
        ("Read", {"file_path": os.path.abspath("apps/web/cart.ts")}),
        ("Bash", {"command": "touch apps/web/made", "description": "Make a file"}),
        ("Agent", {"description": "Count", "prompt": "Count the sheep", "subagent_type": "general-purpose"}),
    ]
    parent, subagent = [], []

    def answer(path, body):
        if not path.startswith("/v1/messages"):
            return 404, {}
        talk = json.dumps(body["messages"])
        (parent if "helmet" in talk else subagent).append(talk)
        if "helmet" in talk and calls:
            name, arguments = calls.pop(0)
            return wire.anthropic_stream(json.dumps(arguments), name, f"toolu_{name}")
        return wire.anthropic_stream("Hello from the mock.")

    agents("")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", serve(answer).url)
    put(Path("apps/web/cart.ts"), "export {}")
    cli("install", "claude-code")
    cli("remember", RULE, "--section", "Constraints")
    cli("remember", folder_rule, "--path", "apps/web")
    cli("remember", "Nothing is made by hand.", "--path", "apps/web/made")
    subprocess.run(
        ["claude", "--print", "--permission-mode", "default", "Always wear a helmet on site."],
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=120,
    )
    assert RULE in parent[0]
    assert parent[1].count(folder_rule) == parent[0].count(folder_rule) + 1
    assert parent[2].count("made by hand") == parent[1].count("made by hand") + 1
    assert not Path("apps/web/made").exists()  # nobody allowed the command, and nor did the hook
    assert any("Count the sheep" in talk and RULE in talk for talk in subagent)
    with FactStore() as store:
        wait_for(lambda: store.search("helmet"))
        assert [session.agent for session in store.sessions()] == ["claude-code"]
        store.extract("none")  # with --print, the prompt is a script's, and teaches nothing
        assert [fact.reinforcements for fact in store.facts()] == [1, 1, 1]


def test_a_hook_follows_the_session_into_a_worktree_but_not_out_of_its_project(tmp_path, monkeypatch):
    git("init", "-q", "-b", "main")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    git("worktree", "add", "-q", "-b", "spike", str(tmp_path / "spike"))
    put(tmp_path / "spike/draft.py", "")
    cli("remember", RULE)
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", os.getcwd())
    assert "spike" in hook("session-start", cwd=str(tmp_path / "spike"))
    assert RULE in hook("session-start", cwd=str(tmp_path / "home"))


def test_gemini_is_briefed_once_after_each_compression(tmp_path):
    cli("remember", RULE)
    chat = [user("Hello")]

    def is_briefed(name, event):
        transcript = str(write_jsonl(tmp_path / "chat.jsonl", chat))
        return RULE in hook(name, hook_event_name=event, transcript_path=transcript, prompt="Go on")

    assert not is_briefed("prompt", "BeforeAgent")
    for name, event in [("prompt", "BeforeAgent"), ("tool", "AfterTool")]:
        chat.append(user(f"<state_snapshot>{len(chat)} messages</state_snapshot>"))
        assert is_briefed(name, event)
        assert not is_briefed("prompt", "BeforeAgent")


def outputs(files, event, payload):
    """Run the event's hooks from each settings file, away from the project. Return what they print."""
    printed = []
    for file, name in zip(files, event, strict=False):
        entry = json.loads((Path.home() / file).read_text())["hooks"][name][0]
        arguments = shlex.split(entry.get("hooks", [entry])[0]["command"])[4:]
        with chdir(Path.home()):
            done = cli(*arguments, input="\ufeff" + json.dumps({"hook_event_name": event[0], **payload}))
        assert done.stderr == ""
        printed += [json.loads(line) for line in done.stdout.splitlines()]
    return printed


def test_cursor_is_answered_once_and_in_its_own_form(tmp_path):
    payload = {"conversation_id": "c1", "cursor_version": "3.20", "cwd": "", "workspace_roots": [os.getcwd()]}
    both = [".cursor/hooks.json", ".claude/settings.json"]
    cli("install", "claude-code")
    cli("remember", RULE)
    (through_claude,) = outputs(both[1:], ["SessionStart"], payload)
    assert RULE in through_claude["additional_context"]

    cli("install", "cursor")
    assert outputs(both, ["sessionStart", "SessionStart"], payload) == [through_claude]
    prompt = ["beforeSubmitPrompt", "UserPromptSubmit"]
    assert outputs(both, prompt, payload | {"prompt": RULE}) == []
    (reminder,) = outputs(both, prompt, payload | {"prompt": RULE, "conversation_id": "c2"})
    assert RULE in reminder["additional_context"]
    cli("remember", "Prices are in cents.", "--path", "cart.ts")
    call = payload | {"tool_name": "Read", "tool_input": {"file_path": "cart.ts"}}
    assert outputs(both[1:], ["PreToolUse"], call) == []
    (after_call,) = outputs(both[:1], ["postToolUse"], call)
    assert "cents" in after_call["additional_context"]
    transcript = write_jsonl(tmp_path / "c1.jsonl", [user("Hello")])
    assert outputs(both, ["stop", "Stop"], payload | {"transcript_path": str(transcript)}) == []
    assert len(cli_json("search", "Hello")) == 1


@pytest.mark.parametrize(
    ("named", "read"),
    [
        (None, ".copilot/session-state/s1/events.jsonl"),
        ("~/workspace/GitHub.copilot-chat/transcripts/s1.jsonl", "workspace/chatSessions/s1.jsonl"),
    ],
)
def test_copilot_is_answered_and_its_session_is_found(scratch_home, named, read):
    payload = {"session_id": "s1", "cwd": os.getcwd(), "transcript_path": named}
    files = [".copilot/hooks/factstore.json"]
    cli("install", "copilot")
    cli("remember", RULE)
    (briefing,) = outputs(files, ["SessionStart"], payload)
    assert RULE in briefing["additionalContext"]
    assert RULE in briefing["hookSpecificOutput"]["additionalContext"]
    (scratch_home / read).parent.mkdir(parents=True)
    write_jsonl(scratch_home / read, [user("Hello")])
    assert outputs(files, ["Stop"], payload) == []
    assert len(cli_json("search", "Hello")) == 1
