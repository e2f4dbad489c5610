"""Applying what passed the checks: pins, duplicates and conflicts."""

import pytest

from helpers import (
    ASKED,
    Model,
    action,
    contents,
    judge,
    learn,
    observe,
    replacing,
    say,
    user,
)


def test_no_model_retires_a_pinned_fact(store):
    fact = store.pin(store.remember("Deploys are on Mondays").id)
    lines = [action("archive", id=fact.id), action("supersede", id=fact.id, content="Deploys are on Fridays")]
    say(
        store,
        "U: Monday deploys are gone. Deploys are on Fridays now.",
        "\n".join(lines),
        opinion=judge("Yes"),
    )
    assert store.get(fact.id).status == "active"


def test_what_is_held_is_applied_when_another_session_says_the_same(store):
    say(store, *ASKED)
    say(store, "U: Backups are encrypted.", observe("Backups are encrypted."), session="t")
    assert [fact.reinforcements for fact in store.facts()] == [2]
    assert store.review.list() == []


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("Invoices are never deleted", "Never delete an invoice", "merged"),
        ("The project uses pnpm for packages", "We always use pnpm for packages", "merged"),
        ("The timeout is 30 s", "The timeout is 300 s", "conflict"),
        ("Tests mock the database", "Tests never mock the database", "conflict"),
        ("Telemetry is on by default", "Telemetry is off by default", "conflict"),
        ("Deploys are on Mondays", "Deploys are on Thursdays", "conflict"),
        ("The gateway calls the worker", "The worker calls the gateway", "apart"),
        ("Worker 1 listens on 8001", "Worker 2 listens on 8002", "apart"),
        ("Node must be >= 18", "Node must be <= 18", "conflict"),
        ("The clock offset is -5 hours", "The clock offset is 5 hours", "apart"),
        ("All endpoints need auth", "Some endpoints need auth", "conflict"),
        ("Ship on Friday, as QA needs Friday", "We ship on Friday, as QA needs Friday", "merged"),
        ("Never delete invoices", "Never delete backups", "apart"),
    ],
)
def test_duplicates_and_conflicts(store, old, new, outcome):
    fact = store.remember(old)
    say(store, f"U: {new}", observe(new))
    fact = store.get(fact.id)
    assert outcome == ("merged" if fact.reinforcements == 2 else "conflict" if fact.conflicts else "apart")
    assert len(store.facts()) == 1 + (outcome != "merged")


def test_no_detour_lets_a_model_retire_a_pinned_fact(store):
    monday = store.remember("Deploys are on Monday")
    pinned = store.pin(store.supersede(monday.id, "Deploys are on Friday").id)
    said = [
        "Deploys are on Tuesday now.",
        "Deploys are on Sunday now.",
        "Deploys are no longer on Friday.",
        "Deploys are on Monday.",
    ]
    store.ingest(map(user, said), "s")
    lines = [action("supersede", id=pinned.id, content=text) for text in said[:2]]
    report = store.extract(
        Model("\n".join([*lines, action("archive", id=pinned.id, quote=said[2]), observe(said[3])]))
    )
    assert store.get(pinned.id).status == "active"
    assert store.get(monday.id).status == "superseded"
    assert report.held == 3
    store.review.accept(next(item.id for item in store.review.list() if item.content == said[3]))
    assert store.get(pinned.id).superseded_by == monday.id


# Stale


@pytest.mark.parametrize("order", [1, -1])
def test_an_old_fact_does_not_stay_beside_its_replacement(store, order):
    for day, text in [(1, "We release on Tuesdays."), (20, "Releases moved to Fridays.")][::order]:
        learn(store, [user(text, day)], replacing(text), f"day {day}")
    assert contents(store.facts()) == ["Releases moved to Fridays."]
    assert contents(store.facts(status="superseded")) == ["We release on Tuesdays."]


def test_texts_that_differ_in_a_number_are_not_merged(store):
    short = store.remember("The lease is 60 s")
    learn(
        store,
        [user("The lease is 600 s.")],
        f"{observe('The lease is 600 s')}\n{action('reinforce', id=short.id, quote='The lease is 600 s')}",
    )
    assert {fact.content: fact.reinforcements for fact in store.facts()} == {
        "The lease is 60 s": 1,
        "The lease is 600 s": 1,
    }
