"""Times PostgreSQL: recall in a small scope of a large store, and extraction by one worker and by eight.

    python benchmarks/postgres.py DATA URL [OTHER_FACTS]

It creates temporary schemas, and drops them at the end.
"""

import multiprocessing
import sys
import time
from contextlib import ExitStack

from factstore import FactStore
from factstore.storage.tables import fulltext
from factstore.store.base import runtime_of
from factstore.testing import ScriptedModel
from measure import compare, fact_texts, interleaved, scratch_store, word_vector

DATA, URL, OTHERS = sys.argv[1], sys.argv[2], int(sys.argv[3]) if sys.argv[3:] else 1_000_000
SCOPE, SESSIONS, MODEL_SECONDS = 1000, 64, 1.0


def embed(texts):
    return [word_vector(text) for text in texts]


def clone(store, scope, n):
    """Copy the default scope's facts, terms and vectors into `scope`, in SQL. Python would take hours."""
    old, new = (fulltext.prepare(name, "x").strip().removesuffix("x") for name in ("default", scope))
    columns = "content, section, created_at, imported, status, reinforcements, said_at, pinned, conflicts"
    shift, own = (n + 1) * 10 * SCOPE, "WHERE scope = 'default'"
    with runtime_of(store).db.write() as tx:
        tx.driver.execute(f"""
            INSERT INTO facts (number, scope, id, key, family, {columns})
                SELECT number + {shift}, '{scope}', id || {n}, key || {n}, family || {n}, {columns} FROM facts {own};
            INSERT INTO facts_terms
                SELECT '{scope}', number + {shift}, part, length, replace(terms::text, '''{old}', '''{new}')::tsvector
                FROM facts_terms {own};
            INSERT INTO vectors (scope, corpus, number, model, vector)
                SELECT '{scope}', corpus, number + {shift}, model, vector FROM vectors {own}""")


def small_scope():
    texts = fact_texts(DATA, SCOPE + 200)
    queries = [" ".join(text.split()[2:9]) for text in texts[SCOPE:]]
    with ExitStack() as stack:
        urls = {name: stack.enter_context(scratch_store(URL)) for name in ("alone", "beside")}
        for name, url in urls.items():
            with FactStore(url, embedder=embed) as store:
                for text in texts[:SCOPE]:
                    store.remember(text)
                for n in range(OTHERS // SCOPE if name == "beside" else 0):
                    clone(store, f"user-{n}" if n % 2 else "giant", n)  # half of them in one scope
                with runtime_of(store).db.write() as tx:
                    tx.driver.execute("ANALYZE facts, facts_terms, vectors")  # as autovacuum soon would
        for title, embedder in {"by words": "none", "with vectors": embed}.items():
            stores = {
                name: stack.enter_context(FactStore(url, embedder=embedder)) for name, url in urls.items()
            }
            recalls = {
                name: lambda n, store=store: store.recall(queries[n]) for name, store in stores.items()
            }
            compare(
                f"recall among {SCOPE:,} facts and {OTHERS:,} of others, {title}",
                interleaved(recalls, len(queries)),
                "alone",
            )


def work(url, ready):
    def observe(prompt):
        said = prompt.partition("<conversation>")[2].split("\n")[2]
        return time.sleep(MODEL_SECONDS) or {"type": "observe", "content": said, "quote": said}

    model = ScriptedModel(
        observe, episode=lambda _: time.sleep(MODEL_SECONDS) or {"title": "T", "narrative": "N."}
    )
    with FactStore(url, embedder="none") as store:
        store.scoped("warm up").extract("none")
        ready.wait()
        store.extract(model)
        ready.wait()


def extraction(workers):
    with scratch_store(URL) as url, FactStore(url, embedder="none") as store:
        for n in range(SESSIONS):
            store.ingest([{"role": "user", "content": f"Service s{n} listens on port {8000 + n}."}], f"s{n}")
        ready = multiprocessing.Barrier(workers + 1)
        for _ in range(workers):
            multiprocessing.Process(target=work, args=(url, ready)).start()
        ready.wait()
        start = time.perf_counter()
        ready.wait()
        taken = time.perf_counter() - start
        assert (
            len(store.facts()) == SESSIONS
            and sum(run.model_calls for run in store.runs.list()) == 2 * SESSIONS
        )
        return taken


if __name__ == "__main__":
    compare(
        f"{SESSIONS} sessions at {MODEL_SECONDS} s a call",
        {"1 worker": extraction(1), "8 workers": extraction(8)},
        "8 workers",
    )
    small_scope()
