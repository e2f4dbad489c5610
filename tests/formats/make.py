"""Writes a small store and its export in the current format, with what they show, for later versions to open.

    python tests/formats/make.py FOLDER

A released format's files are never made again.
"""

import json
import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(1, str(Path(__file__).parents[1]))

import samples
from factstore import FactStore
from factstore.integrations.langgraph import LangGraphStore
from helpers import Model, action, assistant, cli_json, contents, observe, topics, user
from repository import new_repository


def fill(store):
    """A row in every table, and an event of every verb."""
    Path("session.jsonl").write_text(samples.claude_code())
    store.ingest(Path("session.jsonl"))
    store.ingest([user("Invoices are never deleted. Would Redis help?", 2), assistant("Noted.", 2)], "march")
    store.extract(
        Model(
            f"{observe('Invoices are never deleted', section='Constraints')}\n{observe('Redis helps', 'Would Redis help?')}\n{observe('Port 99 is open')}"
        )
    )
    invoices = store.pin(store.facts()[0].id)
    monday = store.remember("Deploys are on Monday", "Decisions", session="s1")
    store.ingest([user("Deploys are on Thursday from now on.", timestamp="2030-01-01T00:00:00Z")], "later")
    store.extract(Model(action("supersede", id=monday.id, content="Deploys are on Thursday")))
    archived = store.archive(store.remember("请求书 café 🚀 is old").id)
    store.archive(store.unarchive(archived.id).id)
    store.unpin(store.pin(archived.id).id)
    store.connect(invoices.id, monday.id, "limits", "no migration may drop one")
    store.forget(store.remember("Staging is named heron").id)
    store.remember("A mistake")
    store.undo(store.runs.list()[0].id)
    for n, limit in enumerate((30, 300, 3000)):
        store.ingest([user(f"The request timeout is {limit} seconds.", 3 + n)], f"timeout-{n}")
        store.extract(Model(observe(f"The request timeout is {limit} seconds")))
    store.review.reject(next(item.id for item in store.review.list() if item.kind == "conflict"))
    cart = store.remember("Totals are in cents", path="web", metadata={"team": "cart"}, expires="2999-01-31")
    store.move(cart.id, "Decisions", path="web/cart")
    store.set_outcome("march", "succeeded")
    store.note("next", "Ship the export")
    store.ingest([user("Service s1 listens on port 8001.", 9)], "pending")
    store.scoped("user-42").remember("Prefers tea")
    LangGraphStore(store).put(("users", "42"), "drink", {"name": "tea"})


def decide_on_branches(db):
    """One branch that is merged, and one that is still open."""
    with ExitStack() as stack:
        main = new_repository(Path("shop").absolute(), db, stack)
        for branch, decision in (("maps", "Maps are drawn by Cesium"), ("queue", "Jobs wait in Kafka")):
            main.git("switch", "-c", branch, "main")
            main.commit()
            main.store.remember(decision, "Decisions", branch=branch)
        main.git("switch", "main")
        main.git("merge", "maps")
        assert "Maps are drawn by Cesium" in contents(main.store.facts())


def shown(db):
    """What the commands print, but for what changes with time."""
    printed = {command: cli_json(*command.split(), "--db", db) for command in COMMANDS}
    printed["why"] = [cli_json("why", fact["id"], "--db", db) for fact in printed["facts --status all"]]
    return json.loads(
        json.dumps(printed),
        object_hook=lambda value: {k: v for k, v in value.items() if k not in ("confidence", "score")},
    )


COMMANDS = [
    "facts --status all",
    "facts --scope user-42",
    "edges",
    "episodes",
    "sessions",
    "runs --limit 99",
    "review",
    "scopes",
    "search 8001 --around 1",
]

if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ.update(HOME=folder, FACTSTORE_EMBEDDER="none")
        with FactStore("memory.db", embedder=topics) as store:
            fill(store)
            decide_on_branches(Path("memory.db").absolute())
            store.exchange.copy(target / "store.db")
            store.exchange.export(target / "export.jsonl")
        (target / "shown.json").write_text(json.dumps(shown("memory.db"), indent=1) + "\n")
