"""Counting the scopes, and merging a guest's into an account's."""

import asyncio
from dataclasses import asdict

import pytest

from factstore import BadInputError
from factstore.integrations.langgraph import LangGraphStore
from factstore.integrations.openai_agents import AgentSession
from factstore.storage import schema
from factstore.storage.maintenance.joining import LEFT_BEHIND, Join
from helpers import ASKED, Model, assistant, note_services, say, services, teach, user


@pytest.fixture
def guest(store):
    return store.scoped("guest")


@pytest.fixture
def account(store):
    yield store.scoped("account")
    assert store.status(probe=False, verify=True).faults == []


def test_each_table_is_merged_or_left_behind_on_purpose():
    assert {*Join(None, None).steps(), *LEFT_BEHIND} == set(schema.metadata.sorted_tables)


def test_merged_facts_keep_their_history_and_the_latest_word_wins(store, guest, account):
    teach(account, "Deploys are on Monday", 1)
    teach(guest, "Deploys are on Monday", 2, "visit")
    run = teach(guest, "Deploys are on Friday", 3)
    tea = guest.remember("Likes tea", metadata={"plan": "free"})
    account.remember("Likes tea")
    guest.connect(tea.id, guest.recall("Friday")[0].id, "goes_with")

    assert (
        str(store.scopes.merge("guest", "account")) == "Merged 2 facts and 2 sessions of guest into account."
    )
    assert store.scopes.list() == ["account"]
    assert {fact.content: fact.reinforcements for fact in account.facts()} == {
        "Likes tea": 2,
        "Deploys are on Friday": 1,
    }
    assert len(account.edges()) == 1
    assert len(account.episodes()) == 3
    account.undo(run)
    (monday,) = account.recall("Monday")
    assert monday.reinforcements == 2
    account.forget(monday.id)
    assert account.search("Monday") == []
    assert store.scopes.merge("guest", "account").facts == 0
    with pytest.raises(BadInputError, match="itself"):
        store.scopes.merge("account", "account")


def test_what_waited_in_the_guests_scope_waits_in_the_account_and_nothing_doubles(store, guest, account):
    say(guest, *ASKED, session="asked")
    guest.ingest(services(1), "visit")
    guest.extract(Model(note_services))
    guest.ingest(services(2), "visit")
    guest.ingest([user("My PIN is forgotten")], "gone")
    guest.forget(session="gone")
    store.scopes.merge("guest", "account")

    assert account.ingest(services(2), "visit").messages == 0
    assert account.ingest([user("My PIN is forgotten")], "gone").messages == 0
    report = account.extract(Model(note_services))
    assert report.added == 1
    assert report.pending == 0
    held = account.review.accept(account.review.list()[0].id)
    assert account.why(held.id).events[0].evidence.quote.startswith("Are backups encrypted")


def test_a_conversation_that_both_have_counts_once_and_two_of_one_name_stay_two(store, guest, account):
    for scope, own in ((guest, "tea"), (account, "coffee")):
        scope.ingest([user("Hello"), assistant("Welcome")], "resent")
        asyncio.run(AgentSession(scope, "chat").add_items([user("Hi"), user(f"I drink {own}")]))
    for scope, key in ((guest, "a"), (account, "a"), (account, "b"), (guest, "b")):
        LangGraphStore(scope).put(("notes",), key, {"is_guest": scope is guest})
    store.scopes.merge("guest", "account")

    assert {s.id: s.user_messages for s in account.sessions()} == {"resent": 1, "chat": 2, "chat (2)": 2}
    assert asyncio.run(AgentSession(account, "chat (2)").get_items()) == [user("Hi"), user("I drink tea")]
    kept = LangGraphStore(account).search(("notes",))
    assert {item.key: item.value["is_guest"] for item in kept} == {"a": False, "b": True}


def test_the_status_of_all_scopes_is_that_of_each(store, guest, account):
    say(guest, *ASKED)
    account.remember("Likes tea")
    account.ingest([user("Hello", 1)])
    for row in store.scopes.status():
        own = asdict(store.scoped(row.scope).status(probe=False))
        assert [name for name, value in asdict(row).items() if own.get(name) != value] == ["last_message_at"]
    page = store.scopes.status(limit=1, offset=1)
    assert [row.scope for row in page] == ["guest"]
    assert page.total == 2
