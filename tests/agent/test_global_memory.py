"""Global facts reach a project's agent, and nobody else."""

import json
import shutil
import warnings
from pathlib import Path

import pytest

from factstore import BadInputError, FactStore, NotFoundError
from factstore.agent.first_look import has_nothing_to_say
from factstore.integrations.tools import Tools
from factstore.project.places import global_store
from helpers import RULE, Model, assistant, cli, connect, contents, hook, observe, topics, user, write_jsonl

BAN = "Never add a Co-Authored-By line."
LESSON = "Terraform locks need DynamoDB."
ASKS = "Why are the Terraform locks stuck?"


@pytest.fixture
def mine(empty_file):
    """The global store, with a rule and a lesson."""
    global_store().parent.mkdir(parents=True)
    shutil.copy(empty_file, global_store())
    with FactStore(":global:") as store:
        store.remember(BAN, "Constraints")
        store.remember(LESSON)
        yield store


@pytest.fixture
def store(store, db):
    with FactStore(db, read_global=True) as opened:
        yield opened


@pytest.fixture
def at(db, store):
    return lambda name, **payload: hook(name, "--db", str(db), **payload)


def is_silent(db, name, **payload):
    return has_nothing_to_say(name, ["--db", str(db)], json.dumps({"session_id": "s", **payload}).encode())


def test_a_program_that_names_its_store_gets_no_global_facts_unasked(mine):
    with FactStore("app.db") as app, FactStore() as project:
        assert BAN not in str(app.context(ASKS))
        assert BAN in str(project.context(ASKS))
    assert BAN in cli("context", "--db", "app.db").stdout


def test_a_rule_is_in_every_context_and_a_lesson_where_it_is_relevant(store, mine):
    ban, lesson = mine.facts()
    for query in (None, "Align the footer"):
        assert f"{BAN} [{ban.id}; global]" in str(store.context(query))
        assert LESSON not in str(store.context(query))
    assert f"{LESSON} [{lesson.id}; global]" in str(store.context(ASKS))
    assert store.context(ASKS).shared == [ban.id, lesson.id]
    assert str(mine.context(ASKS)).count(BAN) == 1


@pytest.mark.only_on("sqlite")
def test_a_lesson_is_found_by_meaning_and_names_no_lost_file(db, store, mine):
    Path("docs").mkdir()
    with (
        FactStore(":global:", embedder=topics) as shared,
        FactStore(db, embedder=topics, read_global=True) as project,
    ):
        shared.remember("Ship with docs/steps.md at hand.")
        text = str(project.context("prepare the release"))
    assert "Ship with" in text
    assert "is gone" not in text


@pytest.mark.only_on("sqlite")
def test_global_facts_get_their_share_and_no_more(store, mine):
    for n in range(25):
        mine.remember(f"Keep cache number {n} warm on every machine that I own.", "Constraints")
        mine.remember(f"A cache of kind k{n} is slow to fill.")
    alone = store.context("cache", 500)
    assert 0 < sum(len(line) for line in str(alone).split("\n") if "global]" in line) <= 0.3 * 2000
    for n in range(40):
        store.pin(store.remember(f"Service s{n} has a cache, whose port is written down here.").id)
    assert store.context("cache", 500).shared == alone.shared
    assert len(str(store.context("cache", 500))) <= 2000
    hits = store.recall("cache", 12, include_global=True)
    assert sum(bool(hit.via) for hit in hits) == 3
    assert store.recall("cache", 6, offset=6, include_global=True) == hits[6:]


def test_the_projects_fact_wins_a_conflict(store, mine, at):
    store.remember("Always add a Co-Authored-By line.", "Decisions")
    assert BAN not in str(store.context("Align the footer"))
    assert BAN not in at("session-start")
    assert BAN not in at("prompt", prompt="Add the Co-Authored-By line", session_id="another")
    assert BAN not in Tools(lambda _: store).recall("Co-Authored-By")


@pytest.mark.only_on("sqlite")
def test_another_choice_is_a_conflict_and_another_duty_is_none(store, mine):
    overruled = {
        "Use tabs for indentation.": "Use spaces for indentation.",
        "The default branch is main.": "The default branch is trunk.",
        "Wrap lines at 80 columns.": "Wrap lines at 110 columns.",
        "Use pnpm, never npm.": "This project uses npm, not pnpm.",
    }
    standing = {
        "Write tests for new code.": "Write docs for new code.",
        "Never use eval in scripts.": "Never use sudo in scripts.",
        "Always use types.": "Always use pnpm.",
        "Use uv, not pip.": "Use poetry, not pip.",
    }
    for everywhere, here in (overruled | standing).items():
        mine.remember(everywhere, "Constraints")
        store.remember(here)
    text = str(store.context("Align the footer"))
    assert [rule for rule in overruled | standing if rule in text] == list(standing)
    assert store.context().left_out == 0


def test_neither_an_agent_nor_one_folder_overrules_a_global_rule(store, mine):
    Tools(lambda _: store).remember("Always add a Co-Authored-By line.")
    store.remember("Add a Co-Authored-By line.", path="vendor")
    assert BAN in str(store.context())


def test_an_open_store_notices_a_rival_that_comes_and_goes(store, mine):
    assert BAN in str(store.context())
    rival = store.remember("Always add a Co-Authored-By line.")
    assert BAN not in str(store.context())
    store.archive(rival.id)
    assert BAN in str(store.context())


def test_a_rule_that_both_have_is_shown_once(store, mine):
    store.remember(BAN, "Constraints")
    assert str(store.context()).count(BAN) == 1


def test_each_hook_gives_a_global_fact_once(db, store, mine, at):
    store.remember(RULE)
    assert BAN in at("session-start")
    assert BAN in at("subagent-start", agent_id="a")
    for name, payload in [
        ("prompt", {"prompt": ASKS}),
        ("tool", {"tool_input": {"command": "terraform plan"}}),
    ]:
        assert LESSON in at(name, **payload, session_id=name)
        assert at(name, **payload, session_id=name) == ""
        assert is_silent(db, name, **payload, session_id=name) == isinstance(db, Path)
    assert at("prompt", prompt="Add the Co-Authored-By line") == ""
    at("session-start", session_id="prompt", source="compact")
    assert LESSON in at("prompt", prompt=ASKS, session_id="prompt")


def test_a_session_is_told_when_a_global_fact_no_longer_holds(store, mine, at):
    at("session-start")
    mine.supersede(mine.facts()[0].id, "Sign each commit.")
    told = at("prompt", prompt="Go on")
    assert BAN in told.partition("No longer true")[2]
    assert "Sign each commit." in told
    assert at("prompt", prompt="Go on") == ""


def test_a_compressed_chat_gets_the_global_rules_again(store, mine, at):
    chat = write_jsonl(Path.cwd() / "chat.jsonl", [user("<state_snapshot>So far</state_snapshot>")])
    payload = {"hook_event_name": "BeforeAgent", "transcript_path": str(chat), "prompt": "Go on"}
    assert BAN in at("prompt", **payload)
    assert at("prompt", **payload) == ""


@pytest.mark.only_on("sqlite")
def test_the_tools_read_a_global_fact_and_cannot_change_or_copy_it(store, mine):
    tools, ban = Tools(lambda _: store), mine.facts()[0]
    assert BAN in tools.context()
    assert LESSON in tools.ask(ASKS)
    assert [(hit["content"], hit["via"]) for hit in json.loads(tools.recall(ASKS))] == [
        (LESSON, "the global store")
    ]
    assert json.loads(tools.why(ban.id))["fact"]["content"] == BAN
    for write in (
        lambda: tools.archive(ban.id),
        lambda: tools.supersede(ban.id, "x"),
        lambda: tools.remember(BAN),
    ):
        with pytest.raises(BadInputError, match="global fact"):
            write()
    with pytest.raises(NotFoundError):
        tools.why("nothing")


def test_no_global_fact_reaches_a_file_that_the_team_commits(mine):
    with FactStore() as store:
        store.remember(RULE, "Constraints")
        hook("session-start")
        store.ingest([user("Commit it"), assistant(f"Done. {BAN}")], "s")
        assert store.extract(Model(observe(BAN, section="Constraints"))).rejected == 1
    for command in (["sync"], ["instructions", "--apply"], ["export", "out.jsonl"]):
        assert cli(*command).exit_code == 0
    for name in (".factstore/memory.jsonl", "AGENTS.md", "out.jsonl"):
        assert RULE in Path(name).read_text()
        assert "Co-Authored" not in Path(name).read_text()


@pytest.mark.only_on("sqlite")
def test_the_user_can_make_a_global_rule_the_projects_too(store, mine):
    store.ingest([user(BAN)], "s")
    store.extract(Model(observe(BAN, section="Constraints")))
    assert contents(store.facts()) == [BAN]


@pytest.mark.only_on("sqlite")
def test_no_global_fact_reaches_another_scope_or_a_store_of_people(db, store, mine):
    with FactStore(":memory:", profile="person") as people:
        for other in (store.scoped("alice"), people):
            tools = Tools(lambda _, other=other: other)
            assert not other.context(ASKS, include_scope="default")
            assert LESSON not in tools.recall(ASKS) + tools.ask(ASKS)
            with pytest.raises(NotFoundError):
                tools.why(mine.facts()[0].id)
    for name in ("session-start", "subagent-start", "prompt"):
        assert hook(name, "--db", str(db), "--scope", "alice", prompt=ASKS) == ""


def test_a_project_with_no_store_gets_the_rules_and_still_has_none(mine):
    assert BAN in cli("context").stdout
    assert BAN in hook("session-start")
    assert BAN in hook("subagent-start")
    assert list(Path().iterdir()) == []


@pytest.mark.only_on("sqlite")
def test_reading_creates_no_global_store(store, at):
    store.remember(RULE, "Constraints")
    assert RULE in at("session-start")
    assert RULE in Tools(lambda _: store).recall("invoice")
    assert not global_store().parent.exists()


@pytest.mark.only_on("sqlite")
def test_an_open_store_follows_a_global_store_that_is_replaced(store, mine, at):
    assert BAN in str(store.context()) + at("session-start")
    mine.close()
    shutil.rmtree(global_store().parent)
    cli("remember", "--global", "--section", "Constraints", "Sign each commit.")
    assert "Sign each commit." in str(store.context())
    assert at("prompt", prompt="Go on") == ""


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("trouble", ["damaged", "locked"])
def test_a_global_store_in_trouble_costs_a_warning(db, store, mine, trouble):
    store.remember(RULE, "Constraints")
    mine.close()
    with connect(global_store()) as other:
        if trouble == "locked":
            other.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
        else:
            global_store().write_bytes(b"x" * 8192)
        with pytest.warns(UserWarning, match=f"Global memory is left out.*{trouble}"):
            assert RULE in str(store.context("invoices"))
        with pytest.warns(UserWarning, match="Global memory"):
            assert RULE in Tools(lambda _: store).recall("invoices")
        with warnings.catch_warnings(action="always"):
            done = cli("hook", "prompt", "--db", db, input=json.dumps({"prompt": "Clear out old invoices"}))
        assert RULE in done.stdout
        assert done.stderr.count("Global memory is left out") == 1
