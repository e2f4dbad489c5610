"""A message keeps its speaker's date, and counts as said no later than it was ingested."""

import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from factstore import FactStore
from helpers import Model, action, claude, contents, observe, run_sql, user, write_jsonl

RELEASE_1 = Path(__file__).parents[1] / "formats" / "1"
EVENING = "2026-03-02T21:00:00-08:00"
SAME_IN_UTC = "2026-03-03T05:00:00Z"
AHEAD = "2090-01-01T00:00:00Z"


@pytest.fixture
def in_california(monkeypatch):
    monkeypatch.setenv("TZ", "PST8PDT,M3.2.0,M11.1.0")
    time.tzset()


def shown(store):
    model = Model()
    store.extract(model)
    return "\n".join(model.prompts)


def correct(store, old, new):
    store.ingest([user(f"{new} from now on.")], "correction")
    store.extract(Model(action("supersede", id=store.recall(old)[0].id, content=new)))


def test_the_model_sees_the_speakers_own_day(store):
    store.ingest([user("It ships tomorrow", timestamp=EVENING)], "s")
    assert "[user, Monday 2026-03-02]" in shown(store)


def test_the_offset_survives_a_copy(store):
    store.ingest([user("It ships tomorrow", timestamp=EVENING)], "s")
    store.exchange.copy("copy.db")
    with FactStore("copy.db") as copy:
        (hit,) = copy.search("ships")
        assert copy.status(probe=False, verify=True).faults == []
    assert hit.utc_offset == -480
    assert str(hit.said_on) == "2026-03-02"
    assert hit.said_at.isoformat() == "2026-03-03T05:00:00+00:00"


def test_one_time_written_in_two_zones_is_one_message(store):
    store.ingest([user("It ships tomorrow", timestamp=SAME_IN_UTC)], "s")
    assert store.ingest([user("It ships tomorrow", timestamp=EVENING)], "s").messages == 0


@pytest.mark.parametrize(
    ("stamp", "offset"),
    [(SAME_IN_UTC, -480), ("2026-07-01T05:00:00Z", -420), ("2026-03-03T05:00+09:00", 540)],
)
def test_an_agents_utc_takes_this_machines_offset_at_that_time(store, tmp_path, in_california, stamp, offset):
    store.ingest(write_jsonl(tmp_path / "s.jsonl", [claude(1, "user", "It ships") | {"timestamp": stamp}]))
    assert store.search("ships")[0].utc_offset == offset


@pytest.mark.parametrize("stamp", [SAME_IN_UTC, "2026-03-03T05:00:00"])
def test_a_list_is_taken_at_its_word(store, in_california, stamp):
    store.ingest([user("It ships", timestamp=stamp)], "s")
    assert str(store.search("ships")[0].said_on) == "2026-03-03"


def test_an_undated_message_takes_this_machines_date(store, in_california):
    store.ingest([user("It ships")], "s")
    (hit,) = store.search("ships")
    assert hit.utc_offset in (-480, -420)


def test_a_message_stamped_ahead_loses_to_a_later_correction(store):
    store.ingest([user("Deploys are on Thursday.", timestamp=AHEAD)], "s")
    store.extract(Model(observe("Deploys are on Thursday")))
    correct(store, "Thursday", "Deploys are on Friday")
    assert contents(store.facts()) == ["Deploys are on Friday"]


def test_a_message_stamped_ahead_is_stored_once(store, tmp_path):
    file = write_jsonl(tmp_path / "s.jsonl", [claude(1, "user", "One") | {"timestamp": AHEAD}])
    for source in file, [user("Two", timestamp=AHEAD)], [user("Three", timestamp=AHEAD, id="m")]:
        assert [store.ingest(source, "s").messages for _ in range(2)] == [1, 0]
    assert store.ingest([user("Three", timestamp="2091-01-01T00:00:00Z", id="m")], "s").messages == 0


def test_an_imported_event_stamped_ahead_loses_to_a_later_correction(store):
    store.exchange.import_(RELEASE_1 / "export.jsonl")
    correct(store, "Thursday", "Deploys are on Friday")
    assert contents(store.recall("deploys")) == ["Deploys are on Friday"]


def test_an_imported_direct_call_stays_after_the_stamp_that_it_contested(store):
    def stated(fact, said_at, recorded_at):
        times = {"said_at": said_at, "recorded_at": recorded_at}
        return {"type": "event", "verb": "state", "id": f"{fact}e", "subject": fact, **times}

    fact = {"type": "fact", "section": "Specs", "created_at": "2026-01-01T00:00:00Z"}
    direct = stated("ccccccc", "2090-01-01T00:00:00.000001Z", "2026-01-01T00:00:00Z")
    lines = [
        fact | {"id": "bbbbbbb", "content": "Deploys are on Monday"},
        fact | {"id": "ccccccc", "content": "Deploys are on Thursday"},
        stated("bbbbbbb", AHEAD, "2026-02-01T00:00:00Z"),
        direct,
        direct | {"id": "ddddddd", "verb": "supersede", "object": "bbbbbbb"},
    ]
    store.exchange.import_(write_jsonl(Path("old.jsonl"), lines))
    (active,) = store.facts()
    assert active.content == "Deploys are on Thursday"
    assert active.said_at.year == 2026


def test_a_correction_that_lost_in_release_1_wins_once_the_store_is_migrated():
    old = Path(shutil.copy(RELEASE_1 / "store.db", "old.db"))
    recorded = "(SELECT max(recorded_at) FROM events)"
    monday = "(SELECT id FROM facts WHERE content = 'Deploys are on Monday')"
    run_sql(old, f"UPDATE events SET said_at = {recorded}, recorded_at = {recorded} WHERE subject = {monday}")
    with FactStore(old) as store:
        assert contents(store.recall("deploys")) == ["Deploys are on Monday"]
        assert store.status(probe=False, verify=True).faults == []


def test_a_pending_message_of_release_1_counts_as_said_by_its_migration():
    old = Path(shutil.copy(RELEASE_1 / "store.db", "old.db"))
    run_sql(old, "DELETE FROM evidence WHERE quote LIKE '%Thursday%'")
    with FactStore(old) as store:
        assert store.search("Thursday")[0].said_at <= datetime.now(UTC)
        assert store.sessions()[0].ended_at <= datetime.now(UTC)
        again = user("Deploys are on Thursday from now on.", timestamp="2030-01-01T00:00:00Z")
        assert store.ingest([again], "later").messages == 0
