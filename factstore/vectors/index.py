"""Search by meaning. An embedder that fails costs a warning, and never the write or the search."""

import threading
import time
import warnings
from collections import OrderedDict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from factstore.models.embedders import Embedder
from factstore.storage.backends.base import Corpus
from factstore.storage.backends.postgres_vectors import PgVectors
from factstore.storage.database import Database, Tx
from factstore.storage.tables import vectors
from factstore.text.normalise import digest, shorten

if TYPE_CHECKING:
    from factstore.vectors.matrix import Matrix, Vectors

_BATCH = 64  # texts
_REST = 30  # seconds that an embedder is left alone after it has failed
_MOST_CACHED = 512  # corpora, of all scopes
_MOST_RESCANNED = 1000  # rows that need no vector, and are scanned again to save a write
_PROBE = "Which embedder is this? Its vector for these words tells."


@dataclass(slots=True)
class _Cached:
    matrix: "Matrix"
    checked: int = -1  # the last row known to have a vector
    lock: threading.Lock = field(default_factory=threading.Lock)


class VectorIndex:
    """Embeds a store's texts and finds the nearest ones. All scopes share one index."""

    def __init__(self, embedder: Embedder | None) -> None:
        self.catches_up = True  # a hook turns this off, since it has no time to embed a backlog
        self._embedder = embedder
        self._model = ""  # the embedder's name and width, known once it has answered
        self._failed_at: float | None = None
        self._cache: OrderedDict[tuple[str, Corpus], _Cached] = OrderedDict()
        self._lock = threading.Lock()

    @property
    def is_on(self) -> bool:
        return self._embedder is not None

    @property
    def _is_resting(self) -> bool:
        return self._failed_at is not None and time.monotonic() < self._failed_at + _REST

    def for_another_store(self) -> "VectorIndex":
        return VectorIndex(self._embedder)

    def embed(self, texts: list[str]) -> "Vectors | None":
        """Return a vector for each text, or None if there is no embedder or it has failed."""
        if not self._embedder or self._is_resting:
            return None
        from factstore.vectors.matrix import unit

        name, embed = self._embedder
        try:
            if not self._model and name is None:
                # A callable has no name, so it is known by the largest dimensions of one fixed text's vector.
                probe = unit(embed([_PROBE]), 1)[0]
                mark = digest(getattr(embed, "__qualname__", ""), *probe.argsort(kind="stable")[-5:])
                self._model = f"python:{mark[:8]}/{len(probe)}"
            found = unit(embed([text[: vectors.EMBEDDED_CHARACTERS] for text in texts]), len(texts))
            self._model = self._model or f"{name}/{found.shape[1]}"
            if not self._model.endswith(f"/{found.shape[1]}"):
                raise ValueError("its vectors have changed their length")
        except Exception as error:  # noqa: BLE001 (a user's callable, a server or a download; reported here)
            self._failed_at = time.monotonic()
            warnings.warn(
                f"The embedder failed, so search goes by words alone: {shorten(str(error), 200)}",
                stacklevel=2,
            )
            return None
        return found

    def keep(self, tx: Tx, number: int, vector: "Vectors") -> None:
        """Store a new fact's vector, which was made before the transaction began."""
        vectors.add(tx, "facts", self._model, [(number, vector.tobytes())])

    def catch_up(self, db: Database, *corpora: Corpus) -> None:
        """Embed every row that has no vector from this embedder."""
        if not db.backend.may_write or not self._embedder or not self.catches_up:
            return
        if self._model or self.embed([_PROBE]) is not None:
            for corpus in corpora or ("facts", "messages"):
                while self._embed_batch(db, corpus):
                    pass

    def _embed_batch(self, db: Database, corpus: Corpus) -> bool:
        """Embed one batch, with no lock held while the embedder runs. Return whether rows are left."""
        with db.read() as tx:
            mark, last = vectors.done_until(tx, corpus, self._model), vectors.newest(tx, corpus)[0]
            wanted = vectors.missing(tx, corpus, self._model, mark, _BATCH)
        found = self.embed([db.redact.mask(text) for _, text in wanted]) if wanted else None
        if found is None and (wanted or last - mark < _MOST_RESCANNED):
            return False
        made = {} if found is None else dict(zip(map(tuple, wanted), found, strict=True))
        with db.write() as tx:
            # Look again: another writer may have embedded or forgotten some of them.
            missing = vectors.missing(tx, corpus, self._model, mark, _BATCH + 1)
            ready = [
                (number, made[number, text].tobytes()) for number, text in missing if (number, text) in made
            ]
            vectors.add(tx, corpus, self._model, ready)
            left = [number for number, text in missing if (number, text) not in made]
            vectors.set_done_until(tx, corpus, self._model, left[0] - 1 if left else last)
        return bool(left)

    def nearest(
        self, db: Database, corpus: Corpus, queries: "Vectors | None", count: int
    ) -> dict[int, float]:
        """Return the scores of the rows nearest to any query, by row number. Missing vectors are made first."""
        if queries is None:
            return {}
        from factstore.vectors import ranking

        cached = self._cached(db.scope, corpus, queries.shape[1])
        with cached.lock:
            last_row = self._load(db, corpus, cached)
            if cached.checked != last_row:
                self.catch_up(db, corpus)
                self._load(db, corpus, cached)
                cached.checked = -1 if self._is_resting else last_row
            if not db.backend.has_pgvector:
                return ranking.nearest(cached.matrix, queries, count)
        with db.read() as tx:
            return ranking.nearest(PgVectors(tx.driver, tx.scope, corpus, self._model), queries, count)

    def _load(self, db: Database, corpus: Corpus, cached: _Cached) -> int:
        """Add new vectors to the cached matrix. Return the number of the corpus's last row."""
        with db.read() as tx:
            last_row, last_vector = vectors.newest(tx, corpus)
            if last_vector > cached.matrix.loaded and not db.backend.has_pgvector:
                if rows := vectors.since(tx, corpus, self._model, cached.matrix.loaded):
                    cached.matrix.add(rows)
                    # If each new row came with its vector, as from `remember`, none can be missing.
                    if {row[1] for row in rows}.issuperset(range(cached.checked + 1, last_row + 1)):
                        cached.checked = last_row
                cached.matrix.loaded = last_vector
        return last_row

    def _cached(self, scope: str, corpus: Corpus, width: int) -> _Cached:
        from factstore.vectors.matrix import Matrix

        with self._lock:
            cached = self._cache.pop((scope, corpus), None) or _Cached(Matrix(width))
            self._cache[scope, corpus] = cached
            if len(self._cache) > _MOST_CACHED:
                self._cache.popitem(last=False)
        return cached
