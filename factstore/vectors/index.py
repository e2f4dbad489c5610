"""Search by meaning. An embedder that fails costs a warning, and never the write or the search."""

import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from factstore.models.embedders import Embedder
from factstore.storage.backends.base import Corpus
from factstore.storage.backends.postgres_vectors import PgVectors
from factstore.storage.database import Database, Tx
from factstore.storage.tables import vectors
from factstore.vectors.embedding import Embedding

if TYPE_CHECKING:
    from factstore.vectors.matrix import Matrix, Vectors

_BATCH = 64  # texts
_NOT_DOWNLOADED = "its model has not been downloaded yet, which the next `recall` or `extract` tries"
_MOST_CACHED = 512  # corpora, of all scopes
_MOST_RESCANNED = 1000  # rows that need no vector, and are scanned again to save a write


@dataclass(slots=True)
class _Cached:
    matrix: "Matrix"
    checked: int = -1  # the last row known to have a vector
    lock: threading.Lock = field(default_factory=threading.Lock)
    catching_up: threading.Lock = field(default_factory=threading.Lock)


class VectorIndex:
    """Embeds a store's texts and finds the nearest ones. All scopes share one index."""

    def __init__(self, embedder: Embedder | None) -> None:
        self.catches_up = True  # a hook turns this off, since it has no time for a backlog or a download
        self._embedding = embedder and Embedding(embedder)
        self._cache: OrderedDict[tuple[str, Corpus], _Cached] = OrderedDict()
        self._lock = threading.Lock()

    @property
    def is_on(self) -> bool:
        return self._embedding is not None

    @property
    def trouble(self) -> str:
        """Why `embed` gave nothing."""
        return (self._embedding and self._embedding.trouble) or _NOT_DOWNLOADED

    @property
    def model(self) -> str:
        return self._embedding.model if self._embedding else ""

    def for_another_store(self) -> "VectorIndex":
        other = VectorIndex(None)
        other.catches_up, other._embedding = self.catches_up, self._embedding
        return other

    def _usable(self) -> Embedding | None:
        embedding = self._embedding
        return embedding if embedding and (self.catches_up or embedding.embedder.is_ready()) else None

    def embed(self, texts: list[str]) -> "Vectors | None":
        """Return a vector for each text, or None if there is no embedder or it has failed."""
        return embedding.vectors(texts) if (embedding := self._usable()) else None

    def embed_queries(self, texts: list[str]) -> "Vectors | None":
        """Like `embed`, for what is searched for. A query that the embedder cannot read gets zeros."""
        return embedding.queries(texts) if (embedding := self._usable()) else None

    def check(self) -> str | None:
        """Return "reachable" or why not, or None if there is no embedder. It downloads nothing."""
        if not self._embedding:
            return None
        return (
            "reachable" if self._embedding.embedder.is_ready() and self._embedding.probe() else self.trouble
        )

    def count_missing(self, tx: Tx) -> int:
        """Count the texts that have no vector, because they wait for one or were refused."""
        if not self._embedding:
            return 0
        model = self.model or vectors.latest_model(tx)
        return vectors.count_missing(tx, "facts", model) + vectors.count_missing(tx, "messages", model)

    def keep(self, tx: Tx, number: int, vector: "Vectors") -> None:
        """Store a new fact's vector, which was made before the transaction began."""
        if vector.any():
            vectors.add(tx, "facts", self.model, [(number, vector.tobytes())])

    def catch_up(self, db: Database, *corpora: Corpus) -> None:
        """Embed every row that has no vector from this embedder."""
        if not db.backend.may_write or not self._embedding or not self.catches_up:
            return
        if self.model or self._embedding.probe():
            for corpus in corpora or ("facts", "messages"):
                while self._embed_batch(db, corpus):
                    pass

    def _embed_batch(self, db: Database, corpus: Corpus) -> bool:
        """Embed one batch, with no lock held while the embedder runs. Return whether rows are left."""
        with db.read() as tx:
            mark, last = vectors.done_until(tx, corpus, self.model), vectors.newest(tx, corpus)[0]
            wanted = vectors.missing(tx, corpus, self.model, mark, _BATCH)
        found = self.embed([db.redact.mask(text) for _, text in wanted]) if wanted else None
        if found is None and (wanted or last - mark < _MOST_RESCANNED):
            return False
        made = {} if found is None else dict(zip(map(tuple, wanted), found, strict=True))
        with db.write() as tx:
            # Look again: another writer may have embedded or forgotten some of them.
            missing = vectors.missing(tx, corpus, self.model, mark, _BATCH + 1)
            ready = [(number, made[number, text]) for number, text in missing if (number, text) in made]
            # A refused text gets no vector, and the mark moves past it.
            vectors.add(
                tx, corpus, self.model, [(n, vector.tobytes()) for n, vector in ready if vector.any()]
            )
            left = [number for number, text in missing if (number, text) not in made]
            vectors.set_done_until(tx, corpus, self.model, left[0] - 1 if left else last)
        return bool(left)

    @contextmanager
    def read(self, db: Database, corpus: Corpus, width: int) -> Iterator[Tx]:
        """Begin a transaction for `nearest`. Missing vectors are made first."""
        cached = self._cached(db.scope, corpus, width)
        with db.read() as tx:
            last_row = self._load(tx, corpus, cached)
            if cached.checked == last_row:
                yield tx
                return
        with cached.catching_up:
            self.catch_up(db, corpus)
        with db.read() as tx:
            self._load(tx, corpus, cached)
            cached.checked = -1 if self._embedding and self._embedding.is_resting else last_row
            yield tx

    def nearest(
        self,
        tx: Tx,
        corpus: Corpus,
        queries: "Vectors | None",
        count: int,
        least: float,
        among: Collection[int] | None = None,
    ) -> dict[int, float]:
        """Return the scores of the rows nearest to any query, by row number. `least` is the lowest cosine."""
        if queries is None:
            return {}
        from factstore.vectors import ranking

        if tx.backend.has_pgvector:
            return ranking.nearest(
                PgVectors(tx.driver, tx.scope, corpus, self.model), queries, count, least, among
            )
        cached = self._cached(tx.scope, corpus, queries.shape[1])
        if not cached.matrix.loaded:  # other scopes may have pushed it out of the cache since `read`
            self._load(tx, corpus, cached)
        with cached.lock:
            return ranking.nearest(cached.matrix, queries, count, least, among)

    def _load(self, tx: Tx, corpus: Corpus, cached: _Cached) -> int:
        """Add new vectors to the cached matrix. Return the number of the corpus's last row."""
        last_row, last_vector = vectors.newest(tx, corpus)
        with cached.lock:
            if last_vector > cached.matrix.loaded and not tx.backend.has_pgvector:
                if rows := vectors.since(tx, corpus, self.model, cached.matrix.loaded):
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
