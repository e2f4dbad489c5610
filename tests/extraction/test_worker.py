"""The worker that extracts in the background."""

import pytest

from helpers import (
    Model,
    note_services,
    services,
    wait_for,
)


def test_the_worker_waits_for_enough_or_for_quiet_and_serves_scopes_in_turn(store):
    model = Model(note_services)
    with store.worker(model, idle=3600) as worker:
        store.scoped("small").ingest(services(1, start=99), "s")
        store.scoped("large").ingest(services(12, padding=400), "s")
        wait_for(lambda: len(model.prompts) > 2)
        assert store.scoped("small").facts() == []
        worker.close(finish=False)
    store.scoped("large").ingest(services(12, padding=400, start=20), "s", append=True)
    with store.worker(model := Model(note_services), idle=0):
        wait_for(store.scoped("small").facts)
    assert any("port 8099" in prompt for prompt in model.prompts[:3])
    assert len(store.scoped("large").facts()) == 24


@pytest.mark.only_on("sqlite")
def test_a_failing_model_does_not_keep_the_worker_busy_or_open(store, caplog):
    store.ingest(services(1), "s")
    with store.worker(model := Model(ConnectionError("down")), idle=0):
        wait_for(lambda: "down" in caplog.text)
    assert len(model.prompts) == 1
    assert store.status(probe=False).pending == 1


def test_the_worker_writes_an_episode_that_an_earlier_run_left(store):
    store.ingest(services(1), "s")
    assert store.extract(Model(note_services, episode=ConnectionError())).pending == 0
    store.worker(Model()).close()
    assert store.episodes()[0].title == "A title"
