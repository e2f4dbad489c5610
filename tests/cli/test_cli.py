import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from factstore import FactStore
from factstore.cli import main
from helpers import claude, cli, cli_json, jsonl, python, run_sql, user, write_jsonl

ROOT = Path(__file__).parents[2]


def refused(done, words):
    assert done.exit_code == 1
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    assert words in done.stderr


def test_the_everyday_commands():
    old = cli_json("remember", "Deploys are on Mondays", "--section", "decisions")
    new = cli_json("supersede", old["id"], "Deploys are on Thursdays")
    assert cli_json("get", old["id"])["superseded_by"] == new["id"]
    assert cli("recall", "deploy").stdout == f"{new['id']}  [Decisions] Deploys are on Thursdays\n"
    assert cli_json("archive", new["id"])["status"] == "archived"
    assert cli_json("facts") == []
    assert len(cli_json("facts", "--status", "all")) == 2
    assert cli("facts", "--scope", "other").exit_code == 1
    assert "0 active, 1 superseded, 1 archived" in cli("status").stdout


def test_extract_from_standard_input_says_what_it_learned_and_what_to_do_next():
    done = cli("extract", "-", input=jsonl([user("Never deploy on Fridays.")]))
    assert done.exit_code == 0
    assert done.stderr == ""
    assert "Never deploy on Fridays." in done.stdout
    assert "ollama serve" in done.stdout
    assert [session["user_messages"] for session in cli_json("sessions")] == [1]
    assert [episode["author"] for episode in cli_json("episodes")] == ["template"]


def test_ingest_stores_each_message_once_and_calls_no_model(tmp_path, monkeypatch):
    monkeypatch.setenv("FACTSTORE_MODEL", f"command:touch {tmp_path / 'called'}")
    piped = jsonl([user("Never deploy on Fridays.")])
    assert "1 new message in 1 session" in cli("ingest", "-", "--session", "s1", input=piped).stdout
    assert "0 new messages" in cli("ingest", "-", "--session", "s1", input=piped).stdout
    assert "1 new message" in cli("ingest", "-", "--session", "s1", "--append", input=piped).stdout
    assert [session["id"] for session in cli_json("sessions")] == ["s1"]
    assert cli_json("runs") == []
    assert not (tmp_path / "called").exists()


def test_ingest_finds_the_projects_sessions_and_reports_what_it_cannot_read(scratch_home):
    (folder := scratch_home / ".claude/projects/shop").mkdir(parents=True)
    good = write_jsonl(folder / "s1.jsonl", [claude(1, "user", "Hello") | {"cwd": os.getcwd()}])
    assert cli_json("ingest")["messages"] == 1
    assert cli("ingest", "missing", good).exit_code == 3
    refused(cli("ingest", "missing"), "No such file")
    assert cli("ingest", "--session", "s1").exit_code == 2


def test_one_bad_file_does_not_stop_the_others(tmp_path):
    good = write_jsonl(tmp_path / "good", [user("Never deploy on Fridays.")])
    done = cli("extract", tmp_path / "missing", good, "--json")
    report = json.loads(done.stdout)
    assert done.exit_code == 3
    assert report["added"] == 1
    assert len(report["errors"]) == 1


@pytest.mark.parametrize(
    "command", ["facts", "episodes", "sessions", "status", "recall x", "get x", "archive x"]
)
def test_looking_creates_no_store(command):
    assert "no store" in cli(*command.split()).stderr
    assert list(Path().iterdir()) == []


def test_stored_text_cannot_drive_the_terminal():
    cli("remember", "Red \x1b[31m alert")
    assert "Red \\x1b[31m alert" in cli("facts").stdout


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
        (b"a,b\n1,2\n", "no known format"),
        (b'{"name": "shop"}', "no known format"),
        (b'[{"role": "user", "content": "he', "not valid JSON"),
    ],
)
def test_a_bad_transcript(tmp_path, content, words):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    refused(cli("extract", tmp_path / "file"), words)


def newer_store(path):
    FactStore(path).close()
    run_sql(path, "UPDATE factstore_version SET version_num = '9999'")


@pytest.mark.parametrize("command", [["facts"], ["remember", "A fact"]])
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: path.write_text("Dear diary. " * 50), "not a database"),
        (lambda path: run_sql(path, "CREATE TABLE facts (x)"), "another program"),
        (newer_store, "newer factstore"),
    ],
)
@pytest.mark.only_on("sqlite")
def test_a_bad_store_is_left_untouched(db, make, words, command):
    make(db)
    before = db.read_bytes()
    refused(cli(*command, "--db", db), words)
    assert db.read_bytes() == before


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_folder():
    code = """
import os, tempfile
from factstore import FactStore
from helpers import cli
with tempfile.TemporaryDirectory() as folder:
    with FactStore(folder + "/old.db") as store:
        store.remember("Still readable")
    os.chmod(folder + "/old.db", 0o444)
    os.chmod(folder, 0o555)
    os.chdir(folder)
    os.environ["HOME"] = folder
    me = os.geteuid()
    os.seteuid(me or 65534)  # root may write anywhere
    os.access = lambda path, mode, real=os.access: real(path, mode, effective_ids=True)
    for command in ("remember x --db new.db", "remember x --db old.db", "facts --db old.db"):
        done = cli(*command.split())
        print(done.exit_code, done.output, end="")
    os.seteuid(me), os.chmod(folder, 0o700)
"""
    new, old, read = python(code, stdout=subprocess.PIPE).communicate()[0].splitlines()
    assert new.startswith("1 Error: Cannot create the store")
    assert old.startswith("1 Error: The store")
    assert "read-only" in old
    assert read.startswith("0 ")
    assert read.endswith("Still readable")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["get", "nope"], "no fact with the id 'nope'"),
        (["supersede", "nope", "Text"], "no fact"),
        (["remember", " "], "one line"),
        (["remember", "Text", "--section", "Gossip"], "Known Issues"),
        (["extract", "--model", "ollama:"], "not a model"),
        (["install", "cron", "--since", "garbage"], "not a date"),
        (["copy", ".factstore/memory.db", ":memory:"], "Give a path"),
        (["facts", "--db", "."], "is a folder"),
    ],
)
def test_bad_arguments(command, words):
    cli("remember", "A fact")
    refused(cli(*command), words)


@pytest.mark.parametrize("name", main.commands)
def test_every_command_has_examples_and_is_in_the_reference(name):
    assert f"factstore {name}" in cli(name, "--help").stdout
    assert f"`{name}" in (ROOT / "docs/reference.md").read_text()


def test_a_pipe_gets_utf_8_on_windows(monkeypatch):
    class Windows:
        platform = "win32"

        def __getattr__(self, name):
            return getattr(sys, name)

    cli("remember", "The office is in Łódź")
    monkeypatch.setattr("factstore.cli.common.sys", Windows())
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    assert "Łódź".encode() in CliRunner(charset="cp1252").invoke(main, ["facts"]).stdout_bytes


def test_the_demo():
    shown = subprocess.check_output([sys.executable, ROOT / "examples/demo.py"], text=True)
    for part in ("Never delete an invoice.  (×2)", 'user: "Never delete an invoice."', "Goal: Customers get"):
        assert part in shown
    assert "Never delete an invoice." in shown.partition("$ factstore recall")[2]
