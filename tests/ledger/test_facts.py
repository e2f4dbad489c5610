"""Reinforcing, superseding and archiving facts."""

import pytest

from factstore import FactStoreError
from helpers import contents


def test_saying_it_again_reinforces(store):
    first = store.remember("The timeout is 30 s")
    again = store.remember("  the TIMEOUT  is 30 s. ")
    assert again.id == first.id
    assert again.content == first.content
    assert again.reinforcements == 2
    assert store.remember("The timeout is 300 s").id != first.id


def test_a_session_counts_once(store):
    counts = [store.remember("Tabs are wide", session=session).reinforcements for session in "aab"]
    assert counts == [1, 1, 2]


def test_a_fact_can_come_back(store):
    a = store.remember("Deploys are on Mondays", "Decisions")
    b = store.supersede(a.id, "Deploys are on Thursdays")
    assert store.get(a.id).superseded_by == b.id
    assert b.section == "Decisions"
    assert store.facts() == [b]
    assert store.supersede(b.id, "Deploys are on Mondays").id == a.id
    assert [(fact.id, fact.status) for fact in store.facts(status="all")] == [
        (a.id, "active"),
        (b.id, "superseded"),
    ]


def test_an_old_version_said_again_is_the_only_active_one(store):
    first = fact = store.remember("Version 1 ships")
    for n in (2, 3, 4):
        fact = store.supersede(fact.id, f"Version {n} ships")
    store.remember(first.content)
    assert contents(store.facts()) == [first.content]
    store.supersede(fact.id, "Version 5 ships")
    assert contents(store.facts()) == ["Version 5 ships"]


def test_archiving_keeps_the_fact_and_does_not_revive_its_predecessor(store):
    old = store.remember("We use Jenkins")
    new = store.supersede(old.id, "We use Buildkite")
    assert store.archive(new.id).status == "archived"
    assert store.facts() == []
    assert store.remember("We use Buildkite").status == "active"


def test_edges_are_reinforced_and_follow_a_supersession(store):
    api, database = store.remember("The API is in Go"), store.remember("Data is in MySQL")
    store.connect(api.id, database.id, "depends on", "for orders")
    moved = store.supersede(database.id, "Data is in Postgres")
    edge = store.connect(api.id, moved.id, "depends_on")
    assert edge.target == moved.id
    assert edge.description == "for orders"
    assert edge.reinforcements == 2
    assert store.edges() == store.edges(database.id) == [edge]
    with pytest.raises(FactStoreError, match="two different"):
        store.connect(database.id, moved.id, "replaces")
