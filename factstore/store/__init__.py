"""FactStore, the facade. Its methods only delegate, and import a heavy feature when that is first used."""

import copy
from typing import Self, Unpack

from factstore.config import StoreSettings
from factstore.models.embedders import Embed
from factstore.project.locations import PathLike
from factstore.runtime import open_runtime
from factstore.store.base import runtime_of
from factstore.store.learning import Learning
from factstore.store.reading import Reading
from factstore.store.tending import Tending
from factstore.store.writing import Writing

__all__ = ["FactStore", "runtime_of"]


class FactStore(Writing, Reading, Learning, Tending):
    """Open a memory. Threads can share it, and processes can share its database.

    Besides the errors that a method names, any call can raise `BusyError` if the store stays locked, and any
    write can raise `ReadOnlyError`. Every error is a `FactStoreError`.

    Args:
        db: A file, a `postgresql://` URL, `":memory:"` or `":global:"`. Default: this project's store.
        scope: The namespace to use, such as a user or a tenant.
        embedder: For search by meaning: `"auto"`, `"local"`, `"none"`, `"ollama:NAME"`, `"openai:NAME"`, or a
            function from a list of texts to their vectors.
        project: A folder of the project. Default: the working folder.
        read_only: Never write, and do not create the store.
        **settings: Keys of the config file, such as `sections`.

    Raises:
        BadInputError: A setting or the scope is not valid.
        NotFoundError: `read_only` is set, and there is no store.
        TooNewError: A newer factstore wrote the store.
    """

    _may_serve_other_people = True

    def __init__(
        self,
        db: PathLike | None = None,
        *,
        scope: str = "default",
        embedder: str | Embed | None = None,
        project: PathLike | None = None,
        read_only: bool = False,
        **settings: Unpack[StoreSettings],
    ) -> None:
        if db is not None and self._may_serve_other_people and settings.get("read_global") is None:
            settings["read_global"] = False  # global facts are the developer's own
        self._opened = open_runtime(
            db, scope=scope, embedder=embedder, folder=project, read_only=read_only, given=settings
        )
        self._owns_backend = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<FactStore {self._opened.db.backend.location} scope={self._opened.db.scope!r}>"

    def _repr_html_(self) -> str:
        return self.status(probe=False)._repr_html_()

    def close(self) -> None:
        """Close the connections. Closing a `scoped` store leaves the one that it came from open."""
        if self._owns_backend:
            self._opened.close()

    def scoped(self, scope: str) -> Self:
        """Switch to another scope, on the same connections and embedder. Nothing crosses between scopes.

        Args:
            scope: One line of up to 250 characters, such as a user's id.

        Returns:
            A store for that scope. This one is not changed.

        Raises:
            BadInputError: The name is empty, too long, or not one line.
        """
        other = copy.copy(self)
        other._opened, other._owns_backend = self._opened.scoped(scope), False
        return other
