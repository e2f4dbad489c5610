"""Old messages are dropped, unless a model has yet to read them."""

from datetime import UTC, datetime, timedelta

import pytest

from factstore import FactStore
from helpers import (
    Model,
    note_services,
    store_bytes,
    user,
)


@pytest.mark.parametrize("model", ["none", Model(note_services)])
def test_retention_drops_old_messages_and_keeps_facts_with_their_quotes(db, model):
    old = (datetime.now(UTC) - timedelta(days=40)).isoformat()
    talk = [user("Remember that Service a listens on port 1. Kumquats!", timestamp=old), user("Recent words")]
    with FactStore(db, retention_days=30) as store:
        store.ingest(talk, session="s")
        store.extract(model)
        assert "port 1" in store.why(store.facts()[0].id).events[0].evidence.quote
        assert store.status().messages == 1
        assert store.ingest(talk, session="s").messages == 0
        store.ingest([user("Now for something else")], session="s")  # a new episode
        store.extract("none")
    assert b"Kumquats" not in store_bytes(db)


def test_retention_spares_what_waits_for_a_model(db):
    with FactStore(db, retention_days=1) as store:
        store.ingest([user("Service a listens on port 1.", timestamp="2020-01-01")], session="s")
        assert store.extract("ollama:down").pending == 1
        assert store.extract(Model(note_services)).added == 1
        assert store.status().messages == 0


@pytest.mark.parametrize(("configured", "this_run"), [("auto", None), ("ollama:m", "none")])
def test_retention_spares_what_a_first_run_had_no_model_for(db, configured, this_run):
    with FactStore(db, retention_days=1, model=configured) as store:
        store.ingest([user("Kumquats are in season", 1)], "s")
        assert store.extract(this_run).pending == 1
        assert len(store.search("kumquats")) == 1


def test_retention_spares_a_window_that_another_run_has_claimed(store, db):
    def answer_after_retention(prompt):
        with FactStore(db, retention_days=1, model="none") as other:
            other.extract()
        return note_services(prompt)

    store.ingest([user("Service a listens on port 1.", timestamp="2020-01-01")], "s")
    report = store.extract(Model(answer_after_retention))
    assert report.added == 1
    assert store.status(probe=False).messages == 1
