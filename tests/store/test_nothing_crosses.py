"""In any order of calls, a scope shows no other scope's words, and changes no other scope's rows.

All scopes use the same names and nearly the same texts, so a statement that forgets its scope finds the others' rows.
"""

import asyncio
import json
import re
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factstore import FactStore, NotFoundError
from factstore.integrations.langgraph import LangGraphStore
from factstore.integrations.openai_agents import AgentSession
from factstore.integrations.tools import Tools
from factstore.records.json_form import as_json
from factstore.storage import schema
from helpers import Model, assistant, connect, observe, topics, user
from test_surface import methods

PLAN = {"plan": "pro"}
SAME = "Invoices are never deleted"
numbers = count()


@dataclass
class Tenant:
    """A scope, with the word that is in all that it is told."""

    store: FactStore
    name: str
    word: str = field(default_factory=lambda: f"zyx{next(numbers)}q")

    def text(self):
        return f"Invoices go to {self.word} at desk {next(numbers)}"

    def fact(self, **details):
        return self.store.remember(self.text(), **details).id

    def talk(self):
        return [user(self.text()), assistant(f"Noted for {self.word}. " + "Words. " * 80)] * 3

    def shown_to_a_model(self, call):
        """Return the call's result, and all that it sent. The model learns one fact, and has one held."""
        model = Model(self._reply, episode={"title": self.word, "narrative": self.word})
        return call(model), model.prompts, model.episode_prompts

    def _reply(self, prompt):
        said = re.findall(r"Invoices go to \w+ at desk \d+", prompt)[-1:]
        return "\n".join([*map(observe, said), *(observe(f"No {text}", text) for text in said)])

    def learn(self):
        self.store.ingest(self.talk(), "s", append=True, metadata=PLAN | {"owner": self.word})
        return self.shown_to_a_model(self.store.extract)

    def file(self, content):
        (path := Path(f"{self.word}.json")).write_text(content)
        return path

    def keep(self):
        LangGraphStore(self.store).put(("notes",), "key", {"text": self.text()})
        asyncio.run(AgentSession(self.store, "s2").add_items([user(self.text())]))

    def settle(self, how):
        return [how(item.id) for item in self.store.review.list()[:1]]


# Each is named after the methods that it tries.
WRITES = {
    "remember": lambda t: [t.fact(metadata=PLAN | {"owner": t.word}), t.store.remember(SAME, metadata=PLAN)],
    "remember expires": lambda t: t.fact(expires="2020-01-01"),
    "supersede": lambda t: t.store.supersede(t.store.remember(SAME).id, t.text()),
    "archive unarchive": lambda t: t.store.unarchive(t.store.archive(t.store.remember(SAME).id).id),
    "pin unpin": lambda t: [t.store.pin(t.fact()), t.store.unpin(t.store.pin(t.fact()).id)],
    "connect": lambda t: t.store.connect(t.fact(), t.store.remember(SAME).id, "needs", t.word),
    "note": lambda t: t.store.note("todo", t.text()),
    "ingest": lambda t: t.store.ingest([user(SAME), *t.talk()], "s3", metadata=PLAN),
    "extract": Tenant.learn,
    "set_outcome": lambda t: [t.store.set_outcome(s.id, "failed") for s in t.store.sessions()[:1]],
    "prune": lambda t: t.shown_to_a_model(lambda model: t.store.prune("Architecture", 1, model=model)),
    "compact offload": lambda t: t.shown_to_a_model(
        lambda model: t.store.compact(t.store.offload(t.talk(), "s").messages, model, budget=400, session="s")
    ),
    "undo": lambda t: [t.fact(), t.store.undo(t.store.runs.list()[0].id)],
    "forget": lambda t: t.store.forget(t.store.remember(SAME).id),
    "forget session": lambda t: [t.store.forget(session=s.id) for s in t.store.sessions()[:1]],
    "review.accept": lambda t: t.settle(t.store.review.accept),
    "review.edit": lambda t: t.settle(lambda id: t.store.review.edit(id, t.text())),
    "move": lambda t: t.store.move(t.store.remember(SAME).id, section="Specs"),
    "review.reject": lambda t: t.settle(t.store.review.reject),
    "exchange.import_": lambda t: t.store.exchange.import_(t.file(t.store.exchange.export(messages=True))),
    "exchange.import_ mem0": lambda t: t.store.exchange.import_(
        t.file(json.dumps({"results": [{"id": "m", "memory": t.text(), "user_id": "somebody"}]}))
    ),
    "exchange.sync": lambda t: t.store.exchange.sync(chat=True),
    "frameworks": Tenant.keep,
    "tools": lambda t: Tools(lambda _: t.store, "s").remember(t.text()),
}
READS = {
    "facts": lambda t: [
        t.store.facts(status="all"),
        t.store.facts(where=PLAN),
        t.store.facts(as_of="2999-01-01"),
    ],
    "get why neighbours": lambda t: [
        (t.store.get(f.id), t.store.why(f.id), t.store.neighbours(f.id)) for f in t.store.facts(limit=3)
    ],
    "recall": lambda t: [
        t.store.recall("invoices", 99, status="all", connected=True, include_global=True),
        t.store.recall("bills", 99, where=PLAN),
    ],
    "search read": lambda t: [
        t.store.search("desk", 99, regex=True),
        t.store.search("bills", 99, where=PLAN),
        [(hit, t.store.read(hit.id)) for hit in t.store.search("invoices", 3, around=2)],
    ],
    "context": lambda t: [
        str(t.store.context(q, 9000, where=w)) for q, w in (("", None), ("invoices", PLAN))
    ],
    "ask": lambda t: t.shown_to_a_model(lambda model: t.store.ask("Where do invoices go?", model)),
    "edges episodes sessions": lambda t: [
        t.store.edges(),
        t.store.episodes("invoices"),
        t.store.episodes(),
        t.store.sessions(),
    ],
    "changes handoff status": lambda t: [t.store.changes(), t.store.handoff(), t.store.status(probe=False)],
    "review.list": lambda t: [t.store.review.list(), t.store.review.list(rejected=True)],
    "runs.list runs.show": lambda t: [t.store.runs.show(run.id) for run in t.store.runs.list(3)],
    "exchange.export": lambda t: [
        t.store.exchange.export(messages=True),
        t.store.exchange.export(format="markdown"),
    ],
    "explore.report": lambda t: Path(t.store.explore.report("report.html")).read_text(),
    "explore.tool_calls explore.files_changed": lambda t: [
        t.store.explore.tool_calls(),
        t.store.explore.files_changed(),
    ],
    "explore.graph explore.growth explore.to_networkx": lambda t: [
        t.store.explore.graph()._repr_html_(),
        t.store.explore.growth()._repr_html_(),
        dict(t.store.explore.to_networkx().nodes),
    ],
    "frameworks": lambda t: [
        [item.value for item in LangGraphStore(t.store).search((), query="bills")],
        asyncio.run(AgentSession(t.store, "s2").get_items()),
    ],
}
# These are about the whole store, or have a test of their own.
ELSEWHERE = "close scoped scrub sql worker exchange.copy scopes.list scopes.status scopes.merge scopes.erase"


def test_every_method_is_tried():
    tried = " ".join([*WRITES, *READS, ELSEWHERE]).split()
    assert [name for name, _ in methods() if name not in tried] == []


def rows_of(db, tenants):
    names = ", ".join(f"'{tenant.name}'" for tenant in tenants)
    with connect(db) as connection:
        return {
            table: sorted(map(repr, connection.execute(f"SELECT * FROM {table} WHERE scope IN ({names})")))
            for table in schema.metadata.tables
        }


def words_in(result):
    return set(re.findall(r"zyx\d+q", as_json(result)))


def test_nothing_crosses_a_scope(store, db):
    @settings(max_examples=max(settings().max_examples // 25, 1))
    @given(st.randoms(use_true_random=True))
    def holds(random):
        base = f"user{next(numbers)}"
        tenants = [Tenant(whole.scoped(name), name) for name in (base, base.upper(), f"{base}_")]
        for tenant in tenants:
            WRITES["remember"](tenant)
            tenant.learn()
            tenant.keep()
        steps = random.sample([*WRITES.items(), *READS.items()], len(WRITES) + len(READS))
        for name, step in steps:
            actor, *others = random.sample(tenants, 3)
            before = rows_of(db, others)
            assert words_in(step(actor)) <= {actor.word}, name
            assert rows_of(db, others) == before, name

        guest, account, other = random.sample(tenants, 3)
        for method in ("get", "why", "archive", "forget"):
            with pytest.raises(NotFoundError):
                getattr(guest.store, method)(other.fact())
        before = rows_of(db, [other])
        whole.scopes.merge(guest.name, account.name)
        assert words_in([read(account) for read in READS.values()]) == {guest.word, account.word}
        assert not any(rows_of(db, [guest]).values())
        whole.scopes.erase(account.name)
        assert rows_of(db, [other]) == before
        assert words_in([read(other) for read in READS.values()]) == {other.word}

    with FactStore(db, embedder=topics) as whole:
        holds()
        assert whole.status(probe=False, verify=True).faults == []
