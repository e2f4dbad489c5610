"""Exports for an app: with a user's messages, and of all users."""

import asyncio
import json
from pathlib import Path

import pytest

from factstore import BadInputError, FactStore
from helpers import Model, assistant, cli, cli_json, contents, note_services, services, user

TALK = [user("I live in Łódź", id="m1", timestamp="2026-03-01T23:30:00-05:00"), assistant("Noted")]


@pytest.fixture
def elsewhere():
    with FactStore(":memory:") as store:
        yield store


def test_a_users_export_has_their_messages_and_restores_them_once(store, elsewhere):
    ola = store.scoped("ola")
    ola.ingest(services(1), "read", metadata={"plan": "pro"})
    ola.extract(Model(note_services))
    ola.ingest(TALK, "waiting")
    ola.ingest([user("My locker is zyxheron")], "gone")
    ola.forget(session="gone")
    text = ola.exchange.export("ola.jsonl", messages=True)
    said = [(line["role"], line["text"]) for line in map(json.loads, text.splitlines()) if "text" in line]
    assert said[1:] == [("user", "I live in Łódź"), ("assistant", "Noted")]
    assert '"type":"message"' not in ola.exchange.export()

    assert [scope.exchange.import_("ola.jsonl").messages for scope in (elsewhere, elsewhere, ola)] == [
        3,
        0,
        0,
    ]
    assert elsewhere.exchange.export(messages=True) == text
    assert elsewhere.ingest(TALK, "waiting").messages == 0
    assert elsewhere.status(probe=False).pending == 1
    ola.forget(session="waiting")
    assert ola.exchange.import_("ola.jsonl").messages == 0


def test_a_users_export_has_their_notes_and_what_frameworks_stored(store, elsewhere):
    graph = pytest.importorskip("factstore.integrations.langgraph").LangGraphStore
    session = pytest.importorskip("factstore.integrations.openai_agents").AgentSession
    ola, value = store.scoped("ola"), {"city": "Łódź\ud800", "limit": float("inf"), "none": None}
    ola.note("todo", "Call her back")
    graph(ola).put(("profile",), "home", value)
    asyncio.run(session(ola, "s").add_items([user("My locker is zyxheron")]))
    store.scoped("jan").note("todo", "Not hers")
    text = ola.exchange.export("ola.jsonl", messages=True)
    assert "Not hers" not in text

    for _ in range(2):
        elsewhere.exchange.import_("ola.jsonl")
    assert elsewhere.exchange.export(messages=True) == text
    assert graph(elsewhere).get(("profile",), "home").value == value
    assert [hit.text for hit in elsewhere.search("call back")] == ["Call her back"]
    assert asyncio.run(session(elsewhere, "s").get_items()) == [user("My locker is zyxheron")]
    ola.forget(session="s")
    ola.exchange.import_("ola.jsonl")
    assert "zyxheron" not in ola.exchange.export(messages=True)


def test_all_scopes_go_into_one_file_and_come_back_each_to_its_own(store, db, elsewhere):
    for name in ("default", "ola", "jan"):
        store.scoped(name).remember(f"The name is {name}")
    store.scoped("jan").ingest(TALK, "s")
    cli("export", "all.jsonl", "--all-scopes", "--messages", "--db", db)
    with pytest.raises(BadInputError, match="default scope"):
        elsewhere.scoped("ola").exchange.import_("all.jsonl")
    broken = (
        Path("all.jsonl")
        .read_text()
        .replace('"subject":"', '"subject":"x')
        .replace('"subject":"x', '"subject":"', 1)
    )
    Path("broken.jsonl").write_text(broken)
    with pytest.raises(BadInputError, match="Nothing was imported"):
        elsewhere.exchange.import_("broken.jsonl")
    assert elsewhere.scopes.list() == []

    imported = elsewhere.exchange.import_("all.jsonl")
    for name in ("default", "ola", "jan"):
        assert contents(elsewhere.scoped(name).facts()) == [f"The name is {name}"]
    assert imported.messages == 2
    assert elsewhere.scoped("ola").undo(imported.scopes["ola"]).reverted == 1
    assert cli_json("import", "all.jsonl", "--db", db)["facts"] == 0


@pytest.mark.parametrize("option", ["messages", "all_scopes"])
def test_what_only_an_apps_export_holds_is_refused_elsewhere(elsewhere, option):
    elsewhere.ingest(TALK)
    Path(".factstore").mkdir()
    elsewhere.exchange.export(".factstore/memory.jsonl", **{option: True})
    with pytest.raises(BadInputError, match="not a line of an export"):
        elsewhere.exchange.sync()
    with pytest.raises(BadInputError, match="jsonl"):
        elsewhere.exchange.export(format="markdown", **{option: True})
