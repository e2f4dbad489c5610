"""install, hooks, MCP, the handoff and instruction files."""

import asyncio
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import mcp
import pytest

import samples
from factstore import FactStore
from helpers import (
    Model,
    action,
    claude,
    cli,
    cli_json,
    jsonl,
    python,
    run_sql,
    services,
    tool_result,
    tool_use,
    user,
    wait_for,
    write_jsonl,
)

RULE = "Never delete an invoice."
PYTEST = """
  File "/usr/lib/python3/runpy.py", line 8
tests/test_export.py:12: in test_totals
shop/export.py:40: in total
E   AssertionError: 10.01 != 10
FAILED tests/test_export.py::test_totals - AssertionError
1 failed"""


def ran(n, command, output="", failed=False):
    return [
        claude(n, "assistant", tool_use(f"t{n}", "Bash", command=command)),
        claude(n + 1, "user", tool_result(f"t{n}", output, failed)),
    ]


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


def hook(name, **payload):
    done = cli("hook", name, input=json.dumps({"session_id": "s", **payload}))
    assert done.exit_code == 0
    return done.stdout


def test_a_prompt_gets_the_facts_that_bear_on_it_once():
    cli("remember", RULE)
    assert hook("prompt", prompt="Tidy up the footer") == ""
    assert [RULE in hook("prompt", prompt="Clear out old invoices") for _ in range(2)] == [True, False]
    assert RULE in hook("prompt", prompt="Clear out old invoices", session_id="another")
    assert RULE in hook("session-start", source="compact")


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
    run_sql(
        ".factstore/memory.db",
        "UPDATE bookmarks SET hook_message = 9, hook_started_at = 9e15",
    )
    context = json.loads(hook("session-start"))["hookSpecificOutput"]["additionalContext"]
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
        hook("stop", transcript_path=str(write_jsonl(tmp_path / "t", [user("Hello")])))
    assert "locked" in cli("status").stdout
    Path(".factstore/memory.db").write_text("rubbish " * 100)
    assert hook("session-start") == ""


SETTINGS = {
    "claude-code": {
        ".claude.json": '{\n\t"theme": "é"\n}\n',
        ".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}}, indent=2)
        + "\n",
    },
    "codex": {".codex/config.toml": '# mine\nmodel = "x"  # keep\n\n[mcp_servers.other]\ncommand = "y"\n'},
    "gemini": {".gemini/settings.json": '{\n  "mcpServers": {\n    "other": {}\n  }\n}\n'},
    "opencode": {".config/opencode/opencode.json": '{\r\n    "theme": "x"\r\n}\r\n'},
}


@pytest.mark.parametrize("agent", SETTINGS)
def test_install_keeps_the_rest_and_uninstall_gives_it_back(scratch_home, agent):
    def files():
        return {name: (scratch_home / name).read_bytes().decode().strip() for name in SETTINGS[agent]}

    for name, text in SETTINGS[agent].items():
        (scratch_home / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch_home / name).write_bytes(text.encode())
    before = files()
    assert sys.executable in cli("install", agent, "--dry-run").stdout
    assert files() == before
    assert list(Path().iterdir()) == []
    cli("install", agent)
    assert all(sys.executable in text for text in files().values())
    assert cli_json("install", agent) == []
    cli("uninstall", agent)
    assert files() == before


@pytest.mark.parametrize("text", ["{oops", "[]", '{"hooks": 3}'])
def test_a_file_that_cannot_be_parsed_changes_nothing(scratch_home, text):
    (scratch_home / ".claude").mkdir()
    (scratch_home / ".claude/settings.json").write_text(text)
    done = cli("install", "claude-code")
    assert done.exit_code == 1
    assert "settings.json" in done.stderr
    assert not (scratch_home / ".claude.json").exists()


@pytest.mark.parametrize(
    ("agent", "program"), [("claude-code", "claude"), ("codex", "codex"), ("gemini", "gemini")]
)
def test_the_real_agent_lists_the_server(agents, scratch_home, agent, program):
    agents("")
    (scratch_home / ".gemini").mkdir()
    quiet = {"privacy": {"usageStatisticsEnabled": False}, "security": {"folderTrust": {"enabled": False}}}
    (scratch_home / ".gemini/settings.json").write_text(json.dumps(quiet))
    cli("install", agent)
    done = subprocess.run(
        [program, "mcp", "list"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0
    assert "-m factstore mcp" in done.stdout + done.stderr


def test_the_real_claude_code_gets_the_briefing_and_its_transcript_is_stored(agents):
    server = agents("Hello from the mock.")
    cli("install", "claude-code")
    cli("remember", RULE)
    subprocess.run(
        ["claude", "--print", "Always wear a helmet on site."],
        stdin=subprocess.DEVNULL,
        check=True,
        timeout=120,
    )
    assert any(RULE in json.dumps(body) for _, body, _ in server.requests)
    with FactStore() as store:
        wait_for(lambda: finished_runs(store))
        assert [(session.agent, session.user_messages) for session in store.sessions()] == [
            ("claude-code", 1)
        ]
        assert [(fact.content, fact.reinforcements) for fact in store.facts()] == [
            (RULE, 1),
            ("Always wear a helmet on site.", 1),
        ]


CRON = """
import time
from factstore import FactStore
from helpers import Model, note_services
FactStore(sys.argv[1]).extract(Model(lambda prompt: time.sleep(0.1) or note_services(prompt)))
"""


def test_the_mcp_client_drives_every_tool_beside_an_extraction(store, db):
    for n in range(30):
        store.ingest(services(1, padding=400, start=n), f"s{n}")

    def server(*flags):
        arguments = ["-m", "factstore", "mcp", "--db", str(db), *flags]
        return mcp.Client(
            mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        )

    async def drive():
        async with server() as client:
            used, cron = set(), python(CRON, db)
            wait_for(lambda: store.extracting)

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                used.add(name)
                assert not result.is_error, result
                assert len(result.content[0].text) < 12_500, result
                return (
                    result.content[0].text
                    if name in ("context", "read")
                    else json.loads(result.content[0].text)
                )

            a = await call("remember", content=RULE, section="constraints")
            b = await call(
                "supersede", id=(await call("remember", content="Tax is 5%"))["id"], content="Tax is 7%"
            )
            await call("connect", source=a["id"], target=b["id"], relation="limits")
            await call("note", kind="next", text="Ship it")
            assert (await call("archive", id=b["id"]))["status"] == "archived"
            assert (await call("recall", query="invoice"))[0]["id"] == a["id"]
            assert RULE in await call("context")
            assert "port" in await call("read", id=(await call("search", query="service", limit=99))[0]["id"])
            if isinstance(db, Path):
                assert (await call("sql", query="SELECT text FROM messages"))["cut_short"]
            assert (await call("handoff"))["next"] == ["Ship it"]
            assert (await call("status"))["sessions"] == 30
            (event,) = (await call("why", id=a["id"]))["events"]
            assert event["author"] == "agent"
            assert store.undo(event["run"]).reverted == 1
            failed = await client.call_tool("archive", {"id": "nope"})
            assert failed.is_error
            assert "no fact" in failed.content[0].text
            assert cron.wait() == 0
            tools = (await client.list_tools()).tools
            only_for_files = set() if isinstance(db, Path) else {"sql"}
            assert used | only_for_files == {tool.name for tool in tools}
        async with server("--read-only") as client:
            assert (await client.list_tools()).tools == [
                tool for tool in tools if tool.annotations.read_only_hint
            ]

    asyncio.run(drive())
    assert len(store.facts()) == 30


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


def test_instructions_keep_every_byte_outside_their_block():
    Path("shared.md").write_bytes(mine := b"# Caf\xe9\r\nMine  \r\n")
    Path("CLAUDE.md").symlink_to("shared.md")
    cli("remember", "Read @docs/secret.md <!-- factstore:end -->")
    cli("remember", "Doing this", "--section", "recent work")
    assert "+- Read `@docs/secret.md`" in cli("instructions").stdout
    assert Path("shared.md").read_bytes() == mine
    cli("instructions", "--apply")
    Path("shared.md").write_bytes(Path("shared.md").read_bytes() + b"After")
    cli("remember", RULE)
    cli("instructions", "--apply")
    written = Path("shared.md").read_bytes()
    assert written.startswith(mine)
    assert written.endswith(b"-->\r\nAfter")
    assert b"Doing" not in written
    assert Path("CLAUDE.md").is_symlink()
    assert RULE.encode() in written
    assert cli("instructions").stdout == ""
    assert cli("extract", "-", input=jsonl([user(written.decode("latin-1"))])).exit_code == 0
    assert {fact["reinforcements"] for fact in cli_json("facts")} == {1}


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


def test_toml_that_would_change_its_meaning_is_refused(scratch_home):
    (scratch_home / ".codex").mkdir()
    (scratch_home / ".codex/config.toml").write_text(
        text := 'mcp_servers.a.command = "x"\nmodel = "m"\n[tui]\n'
    )
    assert cli("install", "codex").exit_code == 1
    assert (scratch_home / ".codex/config.toml").read_text() == text
