"""AsyncFactStore."""

import asyncio

import pytest

from factstore import AsyncFactStore
from helpers import (
    Model,
    contents,
    note_services,
    services,
)


def test_the_async_store_takes_async_models_and_is_cancelled_like_any_task(db):
    async def scenario():
        asked, ended = asyncio.Event(), asyncio.Event()

        async def hangs(_):
            try:
                asked.set()
                await asyncio.sleep(60)
            finally:
                ended.set()

        async def answers(messages):
            return Model(note_services)(messages)

        async with AsyncFactStore(db) as whole:
            store = whole.scoped("u1")
            await store.ingest(services(1), "s")
            task = asyncio.create_task(store.extract(hangs))
            await asked.wait()  # the loop runs while the extraction does
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            await ended.wait()
            assert (await store.status(probe=False)).troubles == []
            assert (await store.extract([answers])).added == 1
            return contents(await store.recall("port")), await whole.facts()

    assert asyncio.run(scenario()) == (["Service s0 listens on port 8000."], [])


@pytest.mark.only_on("sqlite")
def test_the_worker_runs_an_async_model_on_the_apps_loop(store, db):
    loops = set()

    async def answers(messages):
        loops.add(asyncio.get_running_loop())
        return Model(note_services)(messages)

    async def scenario():
        async with AsyncFactStore(db, parallel=2) as whole:
            async with whole.worker(answers):
                await whole.scoped("u1").ingest(services(1), "s")
            assert loops == {asyncio.get_running_loop()}
            assert not await whole.extracting()
            return await whole.scopes.list(), len(await whole.scoped("u1").facts())

    assert asyncio.run(scenario()) == (["u1"], 1)


@pytest.mark.only_on("sqlite")
def test_the_plain_store_takes_async_models_too(store):
    async def answers(messages):
        return Model(note_services)(messages)

    async def fork(_):
        return "<summary>So far.</summary>"

    with store.worker(answers):
        store.ingest(services(1), "s")
    assert len(store.facts()) == 1
    assert store.compact(services(8, padding=100), budget=500, fork=fork).summary_by == "fork"
