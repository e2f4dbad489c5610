"""How far `forget` and `scrub` reach, and what happens to a model's reply that is on its way."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest

from factstore import FactStore, FactStoreError
from factstore.integrations.langgraph import LangGraphStore
from factstore.project.places import global_store
from factstore.text.redaction import Redactor
from helpers import (
    NOTHING,
    Model,
    action,
    assistant,
    claude,
    cli,
    cli_json,
    contents,
    learn,
    observe,
    shown_facts,
    store_bytes,
    tool_result,
    user,
    write_jsonl,
)

ADDRESS = 'Zoë lives at "Zyxheron House", 5/7 Elm Road'
TOKEN = "ghp_" + "Zq7x9Kd2" * 5


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments], check=True)


@pytest.mark.parametrize(
    "printed",
    [
        json.dumps(f"notes\n{ADDRESS}"),
        json.dumps(f"notes\t{ADDRESS}", ensure_ascii=False),
        json.dumps(json.dumps(f"notes\n{ADDRESS.upper()}")),
        json.dumps(ADDRESS.replace(" at ", "\nat ")).replace("/", "\\/"),
        f"\x1b[31m{ADDRESS}\x1b[0m",
        ADDRESS.replace("Zoë", "\x1b[01;31m\x1b[KZoë\x1b[m\x1b[K"),
        ADDRESS.replace('"', "”"),
        ADDRESS.replace('"', "&quot;"),
        ADDRESS.replace("ë", "e\u0308"),
    ],
)
@pytest.mark.only_on("sqlite")
def test_forget_reaches_the_text_as_tools_print_it(store, db, printed):
    store.ingest([{"role": "tool", "content": printed}], "s")
    store.forget(store.remember(ADDRESS).id)
    assert b"zyxheron" not in store_bytes(db).lower()


def test_forget_reaches_what_a_framework_stored(store):
    values = LangGraphStore(store)
    values.put(("users",), "home", {"notes": [ADDRESS, "Likes tea"]})
    store.forget(store.remember(ADDRESS).id)
    assert values.get(("users",), "home").value == {"notes": ["█" * len(ADDRESS), "Likes tea"]}


def test_forget_reaches_the_kept_files_of_every_worktree_and_no_export(tmp_path, monkeypatch):
    git("init", "-q")
    fact = cli_json("remember", ADDRESS)
    cli("remember", "Builds run nightly")
    cli("sync")
    cli("instructions", "--apply")
    cli("export", "mine.jsonl")
    git("add", ".")
    git("commit", "-qm", "Share")
    git("worktree", "add", "-q", "../linked")
    monkeypatch.chdir(tmp_path)
    assert cli("forget", fact["id"], "--db", "project/.git/factstore/memory.db").exit_code == 0
    for root in ("project", "linked"):
        for name in ("AGENTS.md", ".factstore/memory.jsonl"):
            assert "Zyxheron" not in Path(root, name).read_text()
            assert "Builds run nightly" in Path(root, name).read_text()
    assert "Zyxheron" in Path("project/mine.jsonl").read_text()


def test_forget_names_a_file_that_it_cannot_edit():
    fact = cli_json("remember", ADDRESS)
    cli("sync")
    with Path(".factstore/memory.jsonl").open("a") as file:
        file.write("<<<<<<< HEAD\n")
    done = cli("forget", fact["id"])
    assert done.exit_code == 3
    assert "memory.jsonl may still hold the text" in done.stderr


def test_another_scope_forgets_nothing_in_the_projects_files():
    cli("remember", ADDRESS)
    cli("instructions", "--apply")
    cli("forget", cli_json("remember", ADDRESS, "--scope", "guest")["id"], "--scope", "guest")
    assert "Zyxheron" in Path("AGENTS.md").read_text()


def test_erasing_a_scope_names_its_synced_file():
    cli("remember", ADDRESS, "--scope", "guest")
    cli("sync", "--scope", "guest")
    done = cli("scopes", "erase", "guest")
    assert done.exit_code == 3
    assert "memory-guest" in done.stderr


LESSON = "The zyxheron driver leaks sockets unless its pool is closed"


def promote(folder, before_promoting=lambda store: None):
    def reply(prompt):
        if "<learned-in-the-project>" not in prompt:
            return observe(LESSON)
        before_promoting(store)
        return observe("Close the pool of the zyxheron driver, or it leaks sockets", LESSON)

    folder.mkdir()
    with FactStore(project=folder, global_memory=True) as store:
        store.ingest([user(LESSON)], "s")
        store.extract(Model(reply))


def test_forget_reaches_a_promoted_copy(tmp_path):
    promote(tmp_path / "shop")
    assert b"zyxheron" in store_bytes(global_store())
    with FactStore(project=tmp_path / "shop") as store:
        assert store.forget(store.facts()[0].id).unfinished == []
    assert b"zyxheron" not in store_bytes(global_store())


def test_forget_names_a_global_fact_that_another_project_supports(tmp_path):
    promote(tmp_path / "shop")
    promote(tmp_path / "blog")
    (shared,) = cli_json("facts", "--global")
    with FactStore(project=tmp_path / "shop") as store:
        (left,) = store.forget(store.facts()[0].id).unfinished
    assert f"forget --global {shared['id']}" in left


def test_a_promotion_on_its_way_does_not_outlive_forget(tmp_path):
    promote(tmp_path / "shop", lambda store: store.forget(store.facts()[0].id))
    assert b"zyxheron" not in store_bytes(global_store())


def test_a_reply_on_its_way_does_not_bring_a_forgotten_fact_back(store, db):
    fact = store.remember("Staging is named zyxheron")
    store.ingest([user("Staging is named as we said")], "s")
    late = observe("Staging is named zyxheron", "Staging is named as we said")
    assert store.extract(Model(lambda _: store.forget(fact.id) and late, NOTHING)).pending == 0
    assert b"zyxheron" not in store_bytes(db)


def test_forget_names_the_other_versions_and_takes_them_when_asked(store, db):
    old = store.remember("Zoë lives at Zyxheron House")
    new = store.supersede(old.id, "Zoë lives in Oslo")
    printed = cli("forget", new.id, "--db", db).stdout
    assert old.id in printed
    assert f"forget {new.id} --versions" in printed
    assert store.forget(new.id, versions=True).versions == []
    assert b"zyxheron" not in store_bytes(db).lower()


def test_undo_of_a_shown_fact_does_not_lose_the_new_statement(store):
    store.remember("Deploys are on Monday")
    store.ingest([user("Deploys are on Thursday")], "s")

    def slow(prompt):
        store.undo(next(run.id for run in store.runs.list() if run.kind == "remember"))
        return action(
            "supersede", id=shown_facts(prompt)["Deploys are on Monday"], content="Deploys are on Thursday"
        )

    store.extract(Model(slow, observe("Deploys are on Thursday")))
    assert contents(store.facts()) == ["Deploys are on Thursday"]


def test_a_running_run_cannot_be_undone(store):
    def slow(_):
        with pytest.raises(FactStoreError, match="still running"):
            store.undo(store.runs.list()[0].id)
        return observe("Deploys are on Thursday")

    store.ingest([user("Deploys are on Thursday")], "s")
    assert store.undo(store.extract(Model(slow)).run).reverted == 1


@pytest.fixture
def leaky(store):
    """A store as one was left before its secrets were recognised."""
    with patch.object(Redactor, "__call__", lambda _, text: text):
        for scope in (store, store.scoped("other")):
            scope.ingest([user(f"Always push with {TOKEN} to the mirror. DB_PASSWORD=postgres")], "s")
            scope.extract("none")
        store.remember("The database is postgres")
    return store


def test_a_stored_secret_goes_to_no_model(leaky):
    model = Model()
    leaky.extract(model)
    assert "Always push with [REDACTED] to the mirror" in model.prompts[0]
    assert TOKEN not in repr(model.prompts + model.episode_prompts)


def test_scrub_blanks_the_secrets_of_every_scope_and_nothing_else(leaky, db):
    assert cli_json("scrub", "--dry-run", "--db", db)["rows"]["facts"] == 2
    assert TOKEN.encode() in store_bytes(db)
    assert cli("scrub", "--db", db).exit_code == 0
    assert TOKEN[4:].lower().encode() not in store_bytes(db).lower()
    assert contents(leaky.facts()) == [
        "Always push with [REDACTED] to the mirror.",
        "The database is postgres",
    ]
    assert (
        leaky.search("mirror")[0].text == f"Always push with {'█' * 44} to the mirror. DB_PASSWORD=████████"
    )
    assert leaky.status(probe=False, verify=True).faults == []
    assert leaky.scrub().secrets == 0


SECRET = "Staging is named zyxheron"


@pytest.fixture
def transcript(store, tmp_path):
    records = [
        claude(1, "user", f"Hello there. {SECRET}. Builds run nightly."),
        claude(2, "user", tool_result("a", f"notes.txt: {SECRET.upper()}")),
    ]
    store.ingest(write_jsonl(tmp_path / "s.jsonl", records))
    lines = [
        observe("The staging host is named zyxheron", SECRET),
        observe("Builds run nightly"),
        observe(f"{SECRET} 7", SECRET),
    ]
    store.extract(
        Model("\n".join(lines), episode={"title": "Named zyxheron", "narrative": "It is called zyxheron."})
    )
    return records


def test_forget_leaves_no_trace_and_is_not_relearned(store, db, tmp_path, transcript):
    secret, other = store.facts()
    store.connect(other.id, secret.id, "runs on", "zyxheron hosts them")
    assert b"zyxheron" in store_bytes(db)
    assert store.forget(secret.id).unfinished == []
    assert b"zyxheron" not in store_bytes(db).lower()
    store.ingest(write_jsonl(tmp_path / "moved.jsonl", [*transcript, claude(3, "user", "Go on")]))
    model = Model(observe(SECRET))
    store.extract(model)
    assert "zyxheron" not in repr(model.prompts + model.episode_prompts)
    assert store.facts(status="all") == [other]
    assert store.why(secret.id).events[-1].verb == "forget"
    assert store.why(other.id).events[0].evidence.quote == "Builds run nightly."


def test_forget_a_session(store, db, tmp_path, transcript):
    store.remember("Builds run nightly")
    assert len(store.forget(session="s1").facts) == 1
    assert store.ingest(write_jsonl(tmp_path / "moved.jsonl", transcript)).messages == 0
    assert [fact.reinforcements for fact in store.facts()] == [1]
    assert store.sessions() == []
    assert store.episodes() == []
    for words in (b"zyxheron", b"hello there", b"/code/shop"):
        assert words not in store_bytes(db).lower()


@pytest.mark.only_on("sqlite")
def test_forget_says_when_it_could_not_finish(store, db):
    fact, longer = store.remember(SECRET), store.remember(f"{SECRET} and is shared")
    with closing(sqlite3.connect(db)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM facts").fetchall()
        done = cli("forget", fact.id, "--db", db)
    assert done.exit_code == 3
    assert longer.id in done.stderr
    assert "reader" in done.stderr


def test_words_forgotten_while_a_model_reads_them_are_not_learned(store, db):
    fact = store.remember(SECRET)
    store.ingest([user(SECRET), assistant("Noted")], session="s")
    store.extract(Model(lambda _: store.forget(fact.id) and observe(SECRET), observe(SECRET)))
    assert store.facts() == []


def test_forget_reaches_errors_and_holds_when_the_message_grows(store, db):
    store.ingest([user("hi"), user(f"{SECRET}.")], session="s")
    store.extract(lambda _: "Noted, zyxheron it is.")
    store.extract(Model(observe(SECRET)))
    store.forget(store.facts()[0].id)
    store.ingest([user("hi"), user(f"{SECRET}. And more.")], session="s")
    assert b"zyxheron" not in store_bytes(db)


def test_a_scope_is_erased_whole(store, db):
    for name, word in (("u1", "zyxheron"), ("u2", "stork")):
        store.scoped(name).ingest([user(f"Never feed the {word} bread")])
        store.scoped(name).extract("none")
        LangGraphStore(store.scoped(name)).put(("a",), "k", {"pet": word})
    assert cli("scopes", "erase", "u1", "--db", db).exit_code == 0
    assert cli_json("scopes", "--db", db) == ["u2"]
    assert b"zyxheron" not in store_bytes(db)
    assert len(store.scoped("u2").recall("stork")) == 1


def test_a_forgotten_fact_does_not_come_back_with_its_transcript(store, db):
    talk, reply = [user("The test host is named zyxegret.")], observe("The test host is named zyxegret")
    learn(store, talk, reply)
    store.forget(store.facts()[0].id)
    assert b"zyxegret" not in store_bytes(db)
    learn(store, [*talk, assistant("Noted.")], reply)
    assert store.facts() == []
    assert store.search("zyxegret") == []


def test_a_stored_secret_is_in_no_handoff(leaky):
    assert "Always push with [REDACTED]" in leaky.handoff().task
