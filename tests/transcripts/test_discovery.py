"""Finding a project's transcripts."""

import hashlib
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import samples
from factstore import FactStore
from helpers import (
    claude_session,
    cli,
    cli_json,
    git,
    put,
    python,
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
    assert "claude-code 1, codex 1, pi 1, gemini 2, opencode 1, " in cli("status").stdout
    assert cli_json("extract")["messages"] == 0


def test_editors_sessions_are_found_for_this_project_only(scratch_home, tmp_path):
    here, code = Path.cwd(), scratch_home / ".config/Code/User"
    for name, folder in (("other", Path(f"{here}-other")), ("ours", here)):
        cwd, storage = str(folder), code / "workspaceStorage" / name
        slug = cwd.strip("/").replace("/", "-")
        roo = code / f"globalStorage/rooveterinaryinc.roo-cline/tasks/{name}-roo"
        files = {
            f".cursor/projects/{slug}/agent-transcripts/{name}-a/{name}-a.jsonl": samples.cursor(),
            f".copilot/session-state/{name}/events.jsonl": samples.copilot_cli(f"{name}-b", cwd),
            storage / "chatSessions/c.jsonl": samples.vscode_log(f"{name}-c"),
            storage / "workspace.json": json.dumps({"folder": folder.as_uri()}),
            roo / "api_conversation_history.json": samples.cline(cwd),
            f".cline/data/sessions/{name}/{name}-d.messages.json": samples.new_cline(f"{name}-d"),
            f".cline/data/sessions/{name}/{name}-d.json": json.dumps({"cwd": cwd}),
            f".codex/sessions/{name}.jsonl.zst": samples.zipped_codex(f"{name}-e", cwd),
            f".local/share/opencode/opencode-{name}.db": samples.opencode_2(f"{name}-f", cwd),
            ".config/Cursor/User/globalStorage/state.vscdb": samples.cursor_database(
                f"{name}-g", cwd, "2026-03-02"
            ),
        }
        for path, content in files.items():
            (scratch_home / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch_home / path).write_bytes(content if isinstance(content, bytes) else content.encode())
        assert cli_json("extract")["errors"] == []
    assert {session["id"] for session in cli_json("sessions")} == {f"ours-{n}" for n in [*"abcdefg", "roo"]}
    assert {session["cwd"] for session in cli_json("sessions")} == {str(here)}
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


def test_a_store_about_people_looks_for_no_coding_transcripts(db):
    claude_session("s", Path.cwd(), "Never deploy on Fridays")
    with FactStore(db, profile="person") as store:
        assert store.extract(discover=True).messages == 0
        assert store.status().transcripts == {}


UNREADABLE = """
import json, os, tempfile
from pathlib import Path
from helpers import cli, user, write_jsonl
cases = json.loads(sys.argv[1])
with tempfile.TemporaryDirectory() as home:
    os.chmod(home, 0o777)
    os.chdir(home)
    os.environ["HOME"] = home
    write_jsonl(Path("chats/a.jsonl"), [user("Hello")])
    os.mkdir("shop")
    write_jsonl(Path(".codex/sessions/a.jsonl"), [user("Hello")])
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
        os.seteuid(me)
        os.chmod(name, 0o755)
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
