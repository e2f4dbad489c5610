"""A dry run plans what the real run then sends, from a copy of only the sessions in play."""

import pytest

from factstore import FactStore
from factstore.storage.maintenance import scratch
from helpers import Model, assistant, claude, cli, jsonl, note_services, services, user, write_jsonl

RECORDS = [claude(n, "user", f"Service s{n} listens on port {8000 + n}.") for n in range(6)]
CHAT = [user("Service web listens on port 80."), assistant("Noted."), user("And the cache?")]


@pytest.fixture
def used(store, tmp_path):
    """A store that has finished an agent's session, a named list, an unnamed one and an unrelated one."""
    store.ingest(write_jsonl(tmp_path / "s1.jsonl", RECORDS[:3]))
    store.ingest(services(2, start=10), "named")
    store.ingest(CHAT[:2])
    store.ingest(services(2, start=20), "unrelated")
    store.extract(Model(note_services))
    return store


def really_sent(store, **options):
    sent, scripted = [], Model()
    report = store.extract(lambda messages: sent.append(messages) or scripted(messages), **options)
    return sent, report


@pytest.mark.parametrize(
    ("name", "records"),
    [
        ("s1.jsonl", RECORDS),
        ("moved.jsonl", RECORDS[:3]),
        ("fork.jsonl", [record | {"sessionId": "fork"} for record in RECORDS]),
        ("list.jsonl", CHAT),
        ("new.jsonl", [claude(50, "user", "Which port has service s1?", "new")]),
    ],
)
def test_it_plans_the_requests_of_the_real_run(used, tmp_path, name, records):
    used.ingest(services(3, start=10), "named")
    path = write_jsonl(tmp_path / name, records)
    dry = used.extract(Model(), paths=path, discover=True, dry_run=True)
    sent, real = really_sent(used, paths=path, discover=True)
    assert "Service s20 listens" in sent[0][1]["content"]
    assert [request.messages for request in dry.planned] == sent
    assert dry.messages == real.messages


def test_what_a_pipe_repeats_is_not_new(used, db):
    done = cli("extract", "-", "--dry-run", "--db", db, input=jsonl(RECORDS[:4]))
    assert "1 new message" in done.stdout


def test_a_forgotten_session_is_not_planned(used, tmp_path):
    used.forget(session="s1")
    path = write_jsonl(tmp_path / "moved.jsonl", RECORDS[:3])
    assert used.extract(Model(), paths=path, dry_run=True).planned == []


def test_finished_sessions_are_not_copied(used, tmp_path, monkeypatch):
    copied, copy = set(), scratch.scratch_copy
    monkeypatch.setattr(scratch, "scratch_copy", lambda db, names: copied.update(names) or copy(db, names))
    used.ingest(services(3, start=10), "named")
    used.extract(Model(), paths=write_jsonl(tmp_path / "s1.jsonl", RECORDS), dry_run=True)
    assert copied == {"named", "s1"}


def test_it_works_on_a_read_only_store(used, db, tmp_path):
    with FactStore(db, read_only=True) as reader:
        report = reader.extract(Model(), paths=write_jsonl(tmp_path / "s1.jsonl", RECORDS), dry_run=True)
    assert len(report.planned) == 2
