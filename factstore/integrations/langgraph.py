"""LangGraph: a BaseStore, and nodes that recall before a turn and ingest after it."""

import asyncio
import math
from collections.abc import Callable, Iterable
from typing import Any

from factstore.errors import BadInputError, needs_extra
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import items
from factstore.store import FactStore, runtime_of
from factstore.vectors.item_scores import scores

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
        get_text_at_path,
    )
    from langgraph.store.memory import InMemoryStore

__all__ = ["LangGraphStore", "ingest_node", "recall_node"]

Node = Callable[..., dict[str, Any]]


def _space(namespace: Iterable[str]) -> str:
    return ".".join(["langgraph", *namespace, ""])  # a label has no dots


def _namespace(item: items.Item) -> tuple[str, ...]:
    return tuple(item.space.split(".")[1:-1])


def _fields(item: items.Item) -> dict[str, Any]:
    times = {"created_at": item.created_at, "updated_at": item.updated_at}
    return {"namespace": _namespace(item), "key": item.key, "value": item.value, **times}


class LangGraphStore(BaseStore):
    """A LangGraph store that keeps its values in a FactStore.

    `search` ranks by `query` with the store's embedder, or by shared words if it has none.

    Args:
        store: Its scope holds the values.
    """

    def __init__(self, store: FactStore) -> None:
        self._runtime = runtime_of(store)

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
        db = self._runtime.db
        with db.write() if puts else db.read() as tx:
            results: list[Any] = [None if isinstance(op, PutOp) else _read(tx, op) for op in ops]
            for put in puts:
                if put.value is None:
                    items.remove(tx, _space(put.namespace), put.key)
                else:
                    searched = None if put.index is None else put.index or []
                    items.put(tx, _space(put.namespace), put.key, put.value, searched)
        # Ranking comes after the transaction, so that no lock is held while the embedder runs.
        return [
            _page(self._runtime, op, result) if isinstance(op, SearchOp) else result
            for op, result in zip(ops, results, strict=True)
        ]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """Run `batch` in a thread."""
        return await asyncio.to_thread(self.batch, ops)


def _read(tx: Tx, op: GetOp | SearchOp | ListNamespacesOp) -> Any:
    """Return the operation's result. For a search, return all items that pass its filter."""
    if isinstance(op, GetOp):
        return next(
            (Item(**_fields(item)) for item in items.listed(tx, _space(op.namespace), key=op.key)), None
        )
    # LangGraph's own class applies the filters, so that they mean just what they mean there.
    stored = items.listed(tx, _space(getattr(op, "namespace_prefix", ())), prefix=True)
    found = {(_namespace(item), item.key): item for item in stored}
    memory = InMemoryStore()
    memory.batch(PutOp(*place, item.value) for place, item in found.items())
    if isinstance(op, ListNamespacesOp):
        return memory.batch([op])[0]
    hits = memory.search(op.namespace_prefix, filter=op.filter, limit=len(found))
    return [found[hit.namespace, hit.key] for hit in hits]


def _searched_text(item: items.Item) -> str:
    paths = ["$"] if item.searched is None else item.searched
    return "\n".join(text for path in paths for text in get_text_at_path(item.value, path))


def _page(runtime: Runtime, op: SearchOp, found: list[items.Item]) -> list[SearchItem]:
    """Rank by the query, if there is one. As in LangGraph's stores, items that are not indexed come last."""
    score: dict[items.Version, float] = {}
    if op.query:
        texts = {item.version: text for item in found if (text := _searched_text(item))}
        score = dict(zip(texts, scores(runtime.db, runtime.vectors, op.query, texts), strict=True))
        found = sorted(found, key=lambda item: -score.get(item.version, -math.inf))
    page = found[op.offset : op.offset + op.limit]
    return [SearchItem(**_fields(item), score=score.get(item.version)) for item in page]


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
