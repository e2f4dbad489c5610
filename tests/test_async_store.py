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
