"""Runs one store for speed.py: reads commands from standard input, and prints the seconds that each took."""

import json
import re
import sqlite3
import sys
import time

import numpy as np

from measure import interleaved, remember_all
from measure import word_vector as vector


class Floor:
    """The least that a search could cost: merge the best 100 of FTS5 and of a numpy matrix, and fetch ten."""

    def fill(self, texts):
        from factstore.text.terms import STOP_WORDS

        self.stop_words, self.db = STOP_WORDS, sqlite3.connect("floor.db")
        self.db.executescript("""
            PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;
            CREATE VIRTUAL TABLE t USING fts5(x, tokenize=porter); CREATE TABLE v (x);
        """)
        with self.db:
            self.db.executemany("INSERT INTO t VALUES (?)", ([text] for text in texts))
        self.matrix = np.array([vector(text) for text in texts])

    def add(self, text):
        with self.db:
            self.db.execute("INSERT INTO t VALUES (?)", [text])
            self.db.execute("INSERT INTO v VALUES (?)", [vector(text).tobytes()])

    def find(self, query):
        words = " OR ".join(
            f'"{word}"' for word in re.findall(r"[^\W_]+", query.lower()) if word not in self.stop_words
        )
        scores = dict(
            self.db.execute(
                "SELECT rowid, -bm25(t) s FROM t WHERE t MATCH ? ORDER BY s DESC LIMIT 100", [words]
            )
        )
        cosines = self.matrix @ vector(query)
        for row in np.argpartition(-cosines, 100)[:100].tolist():
            scores[row + 1] = scores.get(row + 1, 0) + 10 * cosines[row]
        best = sorted(scores, key=scores.get)[-10:]
        return self.db.execute(
            f"SELECT x FROM t WHERE rowid IN ({','.join('?' * len(best))})", best
        ).fetchall()


class Factstore:
    def open(self, name):
        from factstore import FactStore

        return FactStore(name, embedder=lambda texts: [vector(text) for text in texts])

    def fill(self, texts):
        self.store = self.open("factstore.db")
        remember_all(self.store, ((text, "Architecture") for text in texts))
        self.add, self.find = self.store.remember, self.store.recall

    def small_scope(self, texts, queries):
        """Time `recall` in a small scope, inside the large store and in a store of its own."""
        stores = {"beside": self.store.scoped("small"), "alone": self.open("alone.db")}
        for store in stores.values():
            for text in texts:
                store.remember(text)
        return interleaved(
            {name: lambda n, s=store: s.recall(queries[n]) for name, store in stores.items()}, len(queries)
        )


class Langgraph:
    def fill(self, texts):
        from langgraph.store.base import PutOp
        from langgraph.store.sqlite import SqliteStore

        index = {
            "dims": 384,
            "embed": lambda texts: [vector(text).tolist() for text in texts],
            "fields": ["text"],
        }
        self.store = SqliteStore(sqlite3.connect("langgraph.db", isolation_level=None), index=index)
        self.store.setup()
        for at in range(0, len(texts), 500):
            self.store.batch([PutOp(("facts",), text, {"text": text}) for text in texts[at : at + 500]])

    def add(self, text):
        self.store.put(("facts",), text, {"text": text})

    def find(self, query):
        return self.store.search(("facts",), query=query, limit=10)


class Mem0:
    """mem0 as installed by default. It gets `infer=False`, so that no language model is called."""

    def fill(self, texts):
        from mem0 import Memory

        store = {
            "provider": "qdrant",
            "config": {"path": "qdrant", "embedding_model_dims": 384, "on_disk": True},
        }
        self.memory = Memory.from_config({"vector_store": store, "history_db_path": "history.db"})
        self.memory.embedding_model.embed = lambda text, *_, **__: vector(text).tolist()
        self.memory.embedding_model.embed_batch = lambda texts, *_, **__: [
            vector(text).tolist() for text in texts
        ]
        for text in texts:
            self.add(text)

    def add(self, text):
        self.memory.add(text, user_id="u", infer=False)

    def find(self, query):
        return self.memory.search(query, filters={"user_id": "u"}, top_k=10)


contender = globals()[sys.argv[1].capitalize()]()
for line in sys.stdin:
    order, *arguments = json.loads(line)
    if isinstance(arguments[0], str):
        vector(arguments[0])  # before the clock starts, so that embedding is left out
    start = time.perf_counter()
    result = getattr(contender, order)(*arguments)
    print(json.dumps(result if order == "small_scope" else time.perf_counter() - start), flush=True)
