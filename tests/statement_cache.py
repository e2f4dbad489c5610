"""Lets the stores of one process share their compiled SQL.

SQLAlchemy compiles each statement once for each engine. A test opens a new store, and would spend half of its
time on that.
"""

from sqlalchemy import Dialect, Engine, event

from factstore.storage import database


class _Cache(dict):
    """Takes two engines' dialects for the same if they are of the same class."""

    def get(self, key):
        return super().get(_for_any_engine(key))

    def __setitem__(self, key, compiled):
        super().__setitem__(_for_any_engine(key), compiled)


def _for_any_engine(key):
    return tuple(type(part) if isinstance(part, Dialect) else part for part in key)


def share():
    cache, dialects, prepared_insert = _Cache(), {}, database._prepared_insert
    database._prepared_insert = lambda dialect, *rest: prepared_insert(
        dialects.setdefault(type(dialect), dialect), *rest
    )
    event.listen(
        Engine, "engine_connect", lambda connection: connection.execution_options(compiled_cache=cache)
    )
