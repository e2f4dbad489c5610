"""`metadata` and `where`."""

import json
import operator
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factstore import BadInputError, FactStore
from helpers import Model, cli, cli_json, contents, observe, replacing, store_bytes, topics, user

PRO, FREE = {"plan": "pro"}, {"plan": "free"}
KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_values_lists_and_ranges(store):
    store.remember(
        "Ann", metadata={"seats": 5, "tags": ["eu", "vip"], "from": date(2026, 3, 1), "paid": True}
    )
    store.remember("Bob", metadata={"seats": 40.5, "tags": ["us"], "from": "2025-12-31", "id": 2**60 + 1})
    store.remember("Cyd", metadata={"seats": "5", "tags": "eu", "paid": 1, "id": 2**60, "a'\"%": None})
    store.remember("Dee")
    for where, wanted in [
        ({}, "Ann Bob Cyd Dee"),
        ({"seats": 5.0}, "Ann"),
        ({"seats": [5, "5"]}, "Ann Cyd"),
        ({"seats": []}, ""),
        ({"seats": {"gt": 5}}, "Bob"),
        ({"seats": {"gte": -3, "lte": 40.5}}, "Ann Bob"),
        ({"tags": "eu"}, "Ann Cyd"),
        ({"tags": "eu", "paid": True}, "Ann"),
        ({"from": {"lt": date(2026, 1, 1)}}, "Bob"),
        ({"id": 2**60}, "Cyd"),
        ({"a'\"%": None}, "Cyd"),
    ]:
        assert contents(store.facts(where=where)) == wanted.split()
        assert sorted(contents(store.recall("Ann, Bob, Cyd or Dee", where=where))) == wanted.split()
    assert store.scoped("other").facts(where={"tags": "eu"}) == []


numbers = st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False)
letters = st.text("aAé~ \x01😀", max_size=3)


def test_a_range_compares_as_python_does(store):
    scopes = iter(range(10**6))

    @given(st.lists(numbers, min_size=2, max_size=3) | st.lists(letters, min_size=2, max_size=3))
    def compares(values):
        scope = store.scoped(str(next(scopes)))
        for n, value in enumerate(values):
            scope.remember(f"Fact {n}", metadata={"v": value})
        for name, holds in {"gt": operator.gt, "lte": operator.le}.items():
            found = [fact.metadata["v"] for fact in scope.facts(where={"v": {name: values[0]}})]
            assert found == [value for value in values if holds(value, values[0])]

    compares()


@pytest.mark.parametrize(("mode", "few"), [("words", 5), ("meaning", 5), ("both", 1)])
def test_the_filter_applies_before_the_limit(store, db, mode, few, monkeypatch):
    monkeypatch.setattr("factstore.recall.facts._FEW_MATCHES", few)
    monkeypatch.setattr("factstore.recall.facts._POOL", 2)
    with FactStore(db, embedder=topics) as store:
        wanted = store.remember("One more invoice goes out with each of the quarter's bills", metadata=PRO)
        store.ingest([user("Where is that invoice that I asked you for?")], "first", metadata=PRO)
        store.ingest([user(f"invoice {n}") for n in range(210)], "second", metadata=FREE)
        for n in range(8):
            store.remember(f"Invoice {n}", metadata=FREE)
        found = store.recall("invoice", 1, where=PRO, mode=mode, total=True)
        assert (found, found.total) == ([wanted], 1)
        assert [hit.metadata for hit in store.search("invoice", 1, where=PRO, mode=mode)] == [PRO]
        assert [hit.session for hit in store.search("inv.ice", regex=True, where=PRO)] == ["first"]


def test_a_fact_matches_by_any_one_event_and_shows_the_latest(store):
    store.remember("Exports are slow", metadata=FREE | {"ticket": 1})
    run = store.why(store.remember("Exports are slow", metadata=PRO).id).events[-1].run
    fact = store.remember("Exports are slow")
    assert fact.metadata == PRO
    assert store.recall("exports", where=FREE) == store.facts(where=PRO) == [fact]
    assert store.facts(where=PRO | {"ticket": 1}) == []
    assert store.facts(where=PRO, as_of=store.why(fact.id).events[0].said_at) == []
    store.undo(run)
    assert store.facts(where=PRO) == []
    assert store.get(fact.id).metadata == FREE | {"ticket": 1}


def test_it_goes_from_messages_to_facts_to_their_versions_and_to_other_stores(store, tmp_path):
    store.ingest([user("Deploys are on Monday", 1)], "s1", metadata=PRO | {"ticket": 1})
    store.extract(Model(observe("Deploys are on Monday")))
    store.ingest([user("Deploys are on Friday", 2)], "s2", metadata={"ticket": 2})
    store.extract(Model(replacing("Deploys are on Friday")))
    (fact,) = store.facts(where=PRO | {"ticket": 2})
    assert fact.content == "Deploys are on Friday"
    fact = store.supersede(fact.id, "Deploys are daily", metadata={"by": "hand"}, expires="30d")
    assert fact.metadata == PRO | {"ticket": 2, "by": "hand"}
    assert store.recall("Monday", where={"ticket": 1}) == []
    store.exchange.export(tmp_path / "export.jsonl")
    other = store.scoped("other")
    other.exchange.import_(tmp_path / "export.jsonl")
    assert other.facts(where=PRO) == [fact]
    assert store.status(probe=False, verify=True).faults == []


def test_it_is_redacted_scrubbed_and_forgotten(store, db, tmp_path):
    secret = {"note": [f"use {KEY}"], "password": "Tr0ub4dor&3", "office": "Zanzibar", "desk": "room-4711"}
    fact = store.remember("The office has moved", metadata=secret)
    store.ingest([user("Hello there")], "s", metadata=secret | {"office": "Timbuktu"})
    assert fact.metadata == secret | {"note": ["use [REDACTED]"], "password": "[REDACTED]"}
    with FactStore(db, redact=[r"room-\d+"]) as stricter:
        stricter.scrub()
    store.exchange.sync()
    synced = Path(".factstore/memory.jsonl")
    assert "Zanzibar" in synced.read_text()
    store.forget(fact.id)
    store.forget(session="s")
    assert "Zanzibar" not in synced.read_text()
    for gone in (KEY, "Tr0ub4dor", "Zanzibar", "Timbuktu", "room-4711"):
        assert gone.encode() not in store_bytes(db)


def test_a_forgotten_session_leaves_no_metadata_on_later_versions(store, db):
    store.ingest([user("The office is in Oslo")], "s", metadata={"mail": "zyxheron", "plan": "pro"})
    store.extract(Model(observe("The office is in Oslo")))
    first = store.remember("The office is in Oslo", metadata=PRO)
    store.ingest([user("The office is in Oslo")], "s", append=True, metadata={"mail": "zyxheron"} | PRO)
    store.extract(Model(observe("The office is in Oslo")))
    second = store.supersede(first.id, "The office is in Bergen", metadata={"floor": 2})
    third = store.supersede(second.id, "The office is in Narvik")
    assert third.metadata == {"mail": "zyxheron", "plan": "pro", "floor": 2}
    store.exchange.sync()
    store.forget(session="s")
    assert [fact.metadata for fact in store.facts(where=PRO)] == [{"plan": "pro", "floor": 2}]
    assert b"zyxheron" not in store_bytes(db) + Path(".factstore/memory.jsonl").read_bytes()
    assert store.status(probe=False, verify=True).faults == []


def test_a_day_as_a_bound_takes_in_its_times(store):
    store.remember("Ann", metadata={"at": datetime(2026, 3, 1, 12, tzinfo=UTC)})
    store.remember("Bob", metadata={"at": datetime(2026, 3, 2, tzinfo=UTC)})
    for day in (date(2026, 3, 1), "2026-03-01"):
        assert contents(store.facts(where={"at": {"gte": day, "lte": day}})) == ["Ann"]
        assert contents(store.recall("Ann Bob", where={"at": {"gt": day}})) == ["Bob"]
    earliest = datetime.min.replace(tzinfo=timezone(timedelta(hours=5)))
    assert len(store.facts(where={"at": {"gt": earliest}})) == 2


def test_a_uuid_is_text_and_mem0s_operators_are_explained(store):
    fact = store.remember("Ann", metadata={"ticket": UUID(int=7)})
    assert store.facts(where={"ticket": UUID(int=7)}) == [fact]
    assert fact.metadata == {"ticket": str(UUID(int=7))}
    with pytest.raises(BadInputError, match="no AND, OR or NOT"):
        store.facts(where={"AND": [PRO]})


def test_a_context_keeps_the_rules_that_are_not_for_others(store):
    store.remember("Never share a login", "Constraints")
    store.remember("Never give a refund", "Constraints", metadata=FREE)
    store.remember("Invoices go out weekly", metadata=PRO)
    store.remember("Invoices go out yearly", metadata=FREE)
    store.remember("Invoices are printed")
    store.ingest([user("My invoices are late")], "s", metadata=PRO)
    store.ingest([user("Those invoices were wrong too")], "s", append=True, metadata=FREE)
    for query in (None, "invoices"):
        text = str(store.context(query, where=PRO))
        assert "login" in text and "weekly" in text
        assert [word for word in ("refund", "yearly", "printed", "wrong") if word in text] == []
    assert "are late" in text


@pytest.mark.parametrize(
    "call",
    [
        lambda store: store.remember("A fact", metadata=["pro"]),
        lambda store: store.remember("A fact", metadata={1: "a"}),
        lambda store: store.remember("A fact", metadata={"a": float("nan")}),
        lambda store: store.ingest([user("Hello")], metadata={"a": "x" * 10_000}),
        lambda store: store.facts(where="plan=pro"),
        lambda store: store.recall("a", where={"a": {"ne": 1}}),
        lambda store: store.search("a", where={"a": {"gt": 1, "lt": "z"}}),
        lambda store: store.context(where={"a": [[1]]}),
    ],
)
def test_what_cannot_be_read_is_refused(call):
    with FactStore(":memory:") as store, pytest.raises(BadInputError):
        call(store)


def test_on_the_command_line():
    pairs = ["plan=pro", "seats=12", "zip=01234", "version=1.10", "tag=a", "tag=b=c"]
    fact = cli_json("remember", "Exports are slow", *(f"--metadata={pair}" for pair in pairs))
    assert fact["metadata"] == PRO | {"seats": 12, "zip": "01234", "version": "1.10", "tag": ["a", "b=c"]}
    cli("ingest", "-", "--metadata", json.dumps(PRO), input=json.dumps(user("Exports hang")))
    assert len(cli_json("facts", "--where", "seats>=12", "--where", "seats<13")) == 1
    assert cli_json("recall", "exports", "--where", "seats>12") == []
    assert len(cli_json("search", "exports", "--where", "plan=free", "--where", "plan=pro")) == 1
    assert "Exports" not in cli("context", "exports", "--where", "plan=free").stdout
    assert cli("facts", "--where", "plan!=pro").exit_code == 2


@pytest.mark.only_on("sqlite")
def test_a_secret_is_redacted_at_any_depth_below_its_name(store):
    fact = store.remember(
        "The portal has a login.", metadata={"password": {"value": "plum tree"}, "a": {"b": 1}}
    )
    assert fact.metadata == {"password": {"value": "[REDACTED]"}, "a": {"b": 1}}
