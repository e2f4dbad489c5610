"""LangGraph: a BaseStore, and nodes that recall before a turn and ingest after it."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any

from factstore.errors import BadInputError, needs_extra
from factstore.storage.database import Tx
from factstore.storage.tables import items
from factstore.store import FactStore, runtime_of

with needs_extra("langgraph"):
    from langchain_core.runnables import RunnableConfig
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
    )
    from langgraph.store.memory import InMemoryStore

__all__ = ["LangGraphStore", "ingest_node", "recall_node"]

Node = Callable[..., dict[str, Any]]


def _space(namespace: Iterable[str]) -> str:
    return ".".join(["langgraph", *namespace, ""])  # a label has no dots


def _fields(item: items.Item) -> dict[str, Any]:
    return {
        "namespace": tuple(item.space.split(".")[1:-1]),
        **{k: v for k, v in item._asdict().items() if k != "space"},
    }


class LangGraphStore(BaseStore):
    """A LangGraph store that keeps its values in a FactStore. Like InMemoryStore without an index, it ignores `query`.

    Args:
        store: Its scope holds the values.
    """

    def __init__(self, store: FactStore) -> None:
        self._db = runtime_of(store).db

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run the operations in one transaction. Reads see what was there before the batch's writes.

        Args:
            ops: LangGraph's operations.

        Returns:
            The result of each, in order.

        Raises:
            BadInputError: A value is not JSON, or a key is too long.
        """
        ops = list(ops)
        puts = [op for op in ops if isinstance(op, PutOp)]
        with self._db.write() if puts else self._db.read() as tx:
            results = [None if isinstance(op, PutOp) else _read(tx, op) for op in ops]
            for put in puts:
                if put.value is None:
                    items.remove(tx, _space(put.namespace), put.key)
                else:
                    items.put(tx, _space(put.namespace), put.key, put.value)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """Run `batch` in a thread."""
        return await asyncio.to_thread(self.batch, ops)


def _read(tx: Tx, op: GetOp | SearchOp | ListNamespacesOp) -> Result:
    if isinstance(op, GetOp):
        return next(
            (Item(**_fields(item)) for item in items.listed(tx, _space(op.namespace), key=op.key)), None
        )
    # LangGraph's own class applies the filters, so that they mean just what they mean there.
    found = {
        (item.space, item.key): _fields(item)
        for item in items.listed(tx, _space(getattr(op, "namespace_prefix", ())), prefix=True)
    }
    memory = InMemoryStore()
    memory.batch(PutOp(fields["namespace"], fields["key"], fields["value"]) for fields in found.values())
    result: Any = memory.batch([op])[0]
    return (
        [SearchItem(**found[_space(hit.namespace), hit.key]) for hit in result]
        if isinstance(op, SearchOp)
        else result
    )


def _of_the_user(store: FactStore, config: RunnableConfig) -> FactStore:
    if not (user := config.get("configurable", {}).get("user_id")):
        raise BadInputError('Name whose memory it is in the run\'s config: {"configurable": {"user_id": …}}.')
    return store.scoped(str(user))


def recall_node(store: FactStore, budget: int = 1000) -> Node:
    """Make a node that sets the state's `memory` to the context for its last message.

    Args:
        store: The config's `user_id` names the scope.
        budget: The most tokens of context.

    Returns:
        The node. It raises BadInputError if the config has no `user_id`.
    """

    def recall(state: dict[str, Any], config: RunnableConfig) -> dict[str, Any]:
        return {"memory": str(_of_the_user(store, config).context(state["messages"][-1].text, budget))}

    return recall


def ingest_node(store: FactStore) -> Node:
    """Make a node that stores the state's `messages`.

    Args:
        store: The config's `user_id` names the scope, and its `thread_id` the session.

    Returns:
        The node. It raises BadInputError if the config has no `user_id`.
    """

    def ingest(state: dict[str, Any], config: RunnableConfig) -> dict[str, Any]:
        _of_the_user(store, config).ingest(state["messages"], config["configurable"].get("thread_id"))
        return {}

    return ingest
