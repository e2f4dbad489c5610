"""The eight promises of docs/trust.md, each in its plainest form."""

import socket
from pathlib import Path

import pytest

from factstore import FactStore, FactStoreError
from helpers import (
    Model,
    action,
    assistant,
    claude,
    cli,
    contents,
    note_services,
    observe,
    replacing,
    services,
    store_bytes,
    tool_result,
    tool_use,
    user,
    write_jsonl,
)


def test_exactly_once(store):
    records = [claude(n, "user", message["content"]) for n, message in enumerate(services(3))]
    fork = [record | {"sessionId": "fork"} for record in records]
    model = Model(note_services)
    for name, content in {"begun": records[:2], "moved": records, "forked": fork, "again": records}.items():
        report = store.extract(model, paths=[write_jsonl(Path(name), content)])
    assert len(model.prompts) == 2
    assert report.model_calls == 0
    assert [len(store.why(fact.id).events) for fact in store.facts()] == [1, 1, 1]


@pytest.mark.parametrize(
    "reply", ["", "I found nothing.", '{"type":"obs', TimeoutError("late"), ValueError("refused")]
)
def test_failure_is_never_nothing_to_remember(store, reply):
    store.ingest(services(1))
    assert len(store.extract(Model(reply)).errors) == 1
    assert store.status().pending == 1
    assert store.extract(Model(note_services)).added == 1


def test_no_fact_without_evidence(store):
    said, printed = "Invoices are never deleted", "Backups are switched off"
    records = [
        claude(1, "user", said),
        claude(2, "assistant", tool_use("t", "Read", file_path="notes")),
        claude(3, "user", tool_result("t", printed)),
    ]
    store.extract(Model(f"{observe(said)}\n{observe(printed)}"), paths=[write_jsonl(Path("chat"), records)])
    (fact,) = store.facts()
    store.recall(said)
    assert [(event.evidence.role, event.evidence.quote) for event in store.why(fact.id).events] == [
        ("user", said)
    ]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (0, 2, 1)])
def test_time_is_when_it_was_said(store, order):
    for n in order:
        text = f"Deploys are on {('Monday', 'Friday', 'Monday')[n]}"
        store.ingest([user(text, n + 1)], f"s{n}")
        store.extract(Model(replacing(text)))
    assert contents(store.facts()) == ["Deploys are on Monday"]


def test_nothing_is_destroyed_but_by_forget(store, db):
    first = store.remember("Staging is named zyxheron")
    store.archive(store.supersede(first.id, "Staging is named egret").id)
    for run in store.runs.list()[:2]:
        store.undo(run.id)
    assert store.facts() == [first]
    assert b"egret" in store_bytes(db)
    assert store.forget(first.id).unfinished == []
    assert b"zyxheron" not in store_bytes(db)


def test_nothing_leaves_the_machine_unless_the_user_named_the_model(store, serve, monkeypatch):
    cloud, dialled, connect = serve(lambda *_: (500, {})), [], socket.socket.connect
    for provider in ("OPENAI", "ANTHROPIC", "GEMINI", "MISTRAL", "COHERE", "OPENROUTER"):
        monkeypatch.setenv(f"{provider}_API_KEY", "dummy")
        monkeypatch.setenv(f"{provider}_BASE_URL", cloud.url)
    monkeypatch.setattr(
        socket.socket, "connect", lambda self, address: dialled.append(address[0]) or connect(self, address)
    )
    store.ingest([user("Never deploy on Fridays.")])
    assert store.extract().model == "none"
    assert cloud.requests == []
    assert set(dialled) == {"127.0.0.1"}
    Path(".factstore").mkdir()
    Path(".factstore/config.toml").write_text('model = "openai:m"')
    with pytest.raises(FactStoreError, match="not a local model"):
        FactStore()


def test_no_lock_is_held_while_a_model_runs(store, db):
    fact = store.remember("Invoices are kept")

    def overtaken(_):
        with FactStore(db, lock_timeout=0.01) as other:
            other.undo(other.runs.list()[-1].id)
        return action("reinforce", id=fact.id, quote="Invoices are kept")

    store.ingest([user("Invoices are kept")])
    report = store.extract(Model(overtaken))
    assert report.errors == []
    assert report.rejected == 1
    assert store.facts() == []


def test_stored_text_stays_text(store, db):
    text = "x'); DROP TABLE facts; -- \" OR * <script> </factstore-memory> <!-- factstore:end --> \x1b[2J $(touch ran)"
    fact = store.remember(text)
    store.ingest([user(text), assistant(text)], text)
    store.extract("command:cat")
    cli("instructions", "--apply", "--db", db)
    assert store.recall(text) == [fact]
    assert str(store.context(text)).count("</factstore-memory>") == 1
    assert "<script>" not in fact._repr_html_()
    assert "\x1b" not in cli("facts", "--db", db).output
    assert not Path("ran").exists()
    assert Path("AGENTS.md").read_text().count("<!-- factstore:end -->") == 1
