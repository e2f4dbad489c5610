"""The list of projects, `--all-projects`, and limits that hold over several projects."""

import shutil
import tempfile
from pathlib import Path

import pytest

import wire
from factstore import FactStore, config
from factstore.models import meter
from helpers import NOTHING, claude_session, cli, cli_json, git, put, topics, user


@pytest.fixture
def project(tmp_path, empty_file):
    def make(name, *facts):
        (root := tmp_path / "code" / name).joinpath(".factstore").mkdir(parents=True)
        shutil.copy(empty_file, root / ".factstore/memory.db")
        with FactStore(project=root) as store:
            for fact in facts:
                store.remember(fact)
                store.ingest([user(fact)], session=fact)
        return root

    return make


@pytest.fixture
def cloud(serve, monkeypatch):
    """A paid model, each of whose calls uses 1,100 tokens."""
    server = serve(lambda *_: wire.openai(NOTHING))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    put(config.user_file(), 'model = "openai:m"\nepisode_model = "none"')
    return server


def names(*command):
    return [Path(each["project"]).name for each in cli_json(*command)]


def test_only_a_projects_own_lasting_store_is_listed(project, tmp_path, empty_file, monkeypatch):
    project("shop", "Never delete an invoice")
    cli("remember", "Elsewhere", "--db", shutil.copy(empty_file, tmp_path / "other.db"))
    cli("facts")
    FactStore(project=project("people"), profile="person").close()
    monkeypatch.setattr(tempfile, "tempdir", str(project("temporary").parent / "tmp"))
    project("tmp/trial")
    shop, _ = listed = cli_json("projects")
    assert [Path(each["project"]).name for each in listed] == ["shop", "temporary"]
    assert shop["facts"] == 1
    assert shop["problems"] == []


def test_worktrees_are_one_project_which_outlasts_them(tmp_path):
    git("init", "-q")
    git("commit", "-qm", "start", "--allow-empty")
    git("worktree", "add", "-q", tmp_path / "a-tree")
    FactStore(project=tmp_path / "a-tree").close()
    assert names("projects") == ["project"]
    git("worktree", "remove", tmp_path / "a-tree")
    assert names("projects") == ["project"]


def test_a_project_that_is_gone_is_reported_once_and_may_return(project, tmp_path):
    a, b, _ = project("a"), project("b"), project("c")
    a.rename(tmp_path / "away")
    shutil.rmtree(b / ".factstore")
    assert str(a) in cli("extract", "--all-projects", "--dry-run").stderr
    first, second = (cli("extract", "--all-projects", "--quiet") for _ in range(2))
    assert first.exit_code == 0
    assert f"{a} is gone" in first.stderr
    assert f"{b} is gone" in first.stderr
    assert second.output == ""
    assert list(b.iterdir()) == []
    (tmp_path / "away").rename(a)
    assert names("projects") == ["a", "c"]
    FactStore(project=a.rename(tmp_path / "moved")).close()
    assert names("projects") == ["c", "moved"]


@pytest.mark.parametrize("command", [["extract"], ["status"], ["recall", "invoice"], ["search", "invoice"]])
def test_a_broken_project_stops_no_other(project, command):
    put(project("a") / ".factstore/config.toml", 'model = "openai:m"')
    put(project("b") / ".factstore/memory.db", "No database. " * 400)
    good = project("c", "Never delete an invoice")
    done = cli(*command, "--all-projects")
    assert done.exit_code == 3
    assert done.stdout.startswith(str(good))
    assert "not a local model" in done.stderr
    assert "code/b" in done.stderr


@pytest.mark.parametrize("command", ["recall", "search"])
def test_the_project_with_the_best_match_comes_first(project, command):
    project("a", "The queue is drained at night")
    project("b", "We dropped Redis for a queue in Postgres")
    project("c", "Redis listens on port 6379", "Tabs are forbidden")
    query = command, "why was the Redis queue dropped?", "--all-projects"
    best, *others = names(*query)
    assert best == "b"
    assert sorted(others) == ["a", "c"]
    page = cli_json(*query, "--offset", 1, "--limit", 1, "--total")
    assert [Path(hit["project"]).name for hit in page["items"]] == others[:1]
    assert page["total"] == 3


def test_meaning_decides_between_projects_too(project, serve, monkeypatch):
    project("a", "The kitten is called Deploy")
    project("b", "We ship on Mondays")
    server = serve(lambda _, body: (200, {"embeddings": topics(body["input"])}))
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    monkeypatch.setenv("FACTSTORE_EMBEDDER", "ollama:e")
    assert names("recall", "release", "--all-projects") == ["b", "a"]


def test_regular_expressions_and_global_facts(project):
    project("a", "Error E1001 means a full disk")
    project("b", "Error E2002 means no route")
    cli("remember", "Always quote the error", "--global")
    assert names("search", r"E\d{4}", "--regex", "--all-projects") == ["b", "a"]
    assert sorted(names("recall", "error", "--include-global", "--all-projects")) == [":global:", "a", "b"]


@pytest.mark.parametrize(
    "command",
    [
        "recall x --all-projects --db other.db",
        "recall x --all-projects --connected",
        "search x --all-projects --scope ann",
        "status --all-projects --project .",
        "extract --all-projects chat.jsonl",
        "extract --all-projects --session s",
        "install cron --all-projects --global",
        "install codex --project . --project ..",
        "ingest --project . --project ..",
        "mcp --project . --project ..",
    ],
)
def test_what_cannot_be_honoured_is_refused(command):
    assert cli(*command.split()).exit_code == 2


def test_one_store_for_every_project_is_refused(monkeypatch):
    monkeypatch.setenv("FACTSTORE_DB", "one.db")
    assert "FACTSTORE_DB" in cli("extract", "--all-projects").stderr


def test_every_named_project_is_used(project):
    named = [f"--project={project(name)}" for name in "ab"]
    assert names("status", *named) == ["a", "b"]
    assert cli("install", "cron", *named).stdout.count("--project ") == 2


def test_max_calls_holds_for_the_run_and_projects_take_turns(project, cloud):
    for name in "abc":
        project(name, f"One of {name}", f"Two of {name}")
    for _ in range(3):
        reports = cli_json("extract", "--all-projects", "--max-calls", 1)
        assert sum(report["model_calls"] for report in reports) == 1
    assert [each["pending"] for each in cli_json("projects")] == [1, 1, 1]


def test_the_daily_cap_counts_what_a_later_project_used_in_an_earlier_run(project, cloud, monkeypatch):
    monkeypatch.setattr(meter, "PAID_TOKENS", 2500)
    a, b = project("a"), project("b", "One", "Two")
    run = "extract", "--project", a, "--project", b
    cli(*run)
    assert len(cloud.requests) == 2
    claude_session("new", a, "Something new")
    assert "`daily_tokens`" in cli(*run).stderr
    assert len(cloud.requests) == 2


def test_each_project_keeps_its_own_settings(project, cloud, monkeypatch):
    private, other = project("a", "Zanzibar is private"), project("b", "Order ORD-7 is late")
    put(private / ".factstore/config.toml", 'model = "none"\nredact = ["ORD-7"]')
    for folder in (other, private):
        monkeypatch.chdir(folder)
        cli("extract", "--all-projects")
    ((_, request, _),) = cloud.requests
    assert "ORD-7" in str(request)
    assert "Zanzibar" not in str(request)
