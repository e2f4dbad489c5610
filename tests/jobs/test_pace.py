"""How long a backlog will take. The clock here moves a minute at each call."""

import pytest

from factstore.jobs import pace
from helpers import NOTHING, cli, user


@pytest.fixture
def slow(store, monkeypatch):
    calls = []
    monkeypatch.setattr(pace, "monotonic", lambda: 60 * len(calls))
    for n in range(10, 33):
        store.ingest([user(f"This is talk number {n}.")], session=f"s{n}")

    def slow(messages):
        calls.append(messages)
        return NOTHING

    return slow


def test_a_backlog_says_how_long_it_will_take(store, slow, caplog):
    (note,) = store.extract(slow, episode_model="none").notes
    assert "about 20 minutes" in note
    assert note in caplog.messages


def test_status_and_a_dry_run_go_by_an_earlier_run(store, db, slow):
    store.extract(slow, episode_model="none", max_calls=13)
    assert "about 10 minutes" in cli("status", "--db", db).stdout
    assert "about 10 minutes" in store.extract(slow, dry_run=True).notes[0]


def test_nothing_is_guessed_for_a_model_that_was_not_measured(store, slow):
    assert store.status().seconds_left is None
    store.extract(slow, episode_model="none", max_calls=13)
    assert store.extract(lambda _: NOTHING, dry_run=True).notes == []
