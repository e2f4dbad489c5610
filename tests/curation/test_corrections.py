"""Short ids, several ids, `move`, and taking back what was decided in `review`."""

from contextlib import ExitStack
from dataclasses import replace
from itertools import count

import pytest

from factstore import BadInputError, FactStore, NotFoundError
from factstore.integrations.tools import Tools
from helpers import ASKED, Model, action, cli, cli_json, contents, observe, say, store_bytes, teach, user
from repository import LEAFLET, new_repository


@pytest.fixture
def alike(store, monkeypatch):
    """Three facts whose ids begin with 7kq, 7kx and p3v."""
    facts = []
    for start, text in (
        ("7kq", "Invoices are kept"),
        ("7kx", "Deploys are on Friday"),
        ("p3v", "Money is cents"),
    ):
        numbers = count(10**6)
        with monkeypatch.context() as patch:
            patch.setattr("factstore.ledger.writer.new_id", lambda s=start, n=numbers: f"{s}{next(n)}")
            facts.append(store.remember(text))
    return facts


def test_an_id_can_be_given_by_its_start(store, alike):
    assert store.get("p") == alike[2]
    assert store.why("7KQ").fact == alike[0]
    assert store.connect("7kq", "p", "needs").source == alike[0].id
    assert contents(store.neighbours("p")) == ["Invoices are kept"]
    with pytest.raises(BadInputError, match=r"(?s)7kq1000000  Invoices are kept.*7kx1000000  Deploys"):
        store.archive("7k")
    for start in ("", "%", "_", "7kz"):
        with pytest.raises(NotFoundError):
            store.forget(start)
    with pytest.raises(BadInputError, match="number of a message"):
        store.forget("7")
    store.ingest([user("Hello")], session="p3")
    with pytest.raises(BadInputError, match="is a session"):
        store.forget("p3")
    store.supersede("7kx", "Deploys are on Monday")
    store.undo(store.runs.list()[0].id[:7])
    assert store.facts() == alike


def test_an_agent_must_give_the_whole_id(store, alike):
    with pytest.raises(NotFoundError):
        Tools(lambda _: store).archive("p")
    assert store.facts() == alike


def test_several_ids_are_one_run_and_all_or_nothing(store, db, alike):
    assert cli("archive", "7kq", "nothing", "--db", db).exit_code == 1
    assert store.facts() == alike
    assert [fact["status"] for fact in cli_json("archive", "7kq", "p", "--db", db)] == ["archived"] * 2
    store.undo(store.runs.list()[0].id)
    assert store.facts() == alike
    assert cli_json("pin", "p", "--db", db)["pinned"]
    assert cli_json("forget", "7kq", "7kx", "--db", db)["facts"] == [alike[0].id, alike[1].id]
    assert contents(store.facts()) == ["Money is cents"]


def test_a_move_reinforces_nothing_travels_and_can_be_undone(store, tmp_path):
    teach(store, "Prices are in cents", 1)
    (fact,) = store.facts()
    moved = store.move(fact.id, "constraints", path="apps/web")
    run = store.runs.list()[0].id
    assert moved == replace(fact, section="Constraints", path="apps/web")
    assert "moved to Constraints" in str(store.why(fact.id))
    assert store.changes()[-1].kind == "moved"

    with FactStore(":memory:") as other:
        store.exchange.export(file := tmp_path / "export.jsonl")
        other.exchange.import_(file)
        assert [(f.section, f.path) for f in other.facts()] == [("Constraints", "apps/web")]
        store.undo(run)
        store.exchange.export(file)
        other.exchange.import_(file)
        assert [(f.section, f.path) for f in other.facts()] == [("Decisions", None)]
    assert store.facts() == [fact]
    assert store.remember("Prices are in cents").id == fact.id
    assert store.status(probe=False, verify=True).faults == []


def test_a_moved_fact_is_the_same_as_what_is_said_for_its_new_path(store):
    fact, twin = (store.remember("Use pnpm", path=path) for path in ("apps/wbe", "apps/api"))
    store.move(fact.id, path="apps/web")
    assert store.remember("Use pnpm", path="apps/web").id == fact.id
    with pytest.raises(BadInputError, match=twin.id):
        store.move(fact.id, "Specs", path="apps/api")
    assert store.get(fact.id).section == "Architecture"
    assert store.move(fact.id, path=".").path is None


def test_undoing_reviews_takes_a_proposal_back_step_by_step(store):
    say(store, *ASKED)
    (item,) = store.review.list()
    store.review.reject(item.id)
    store.review.accept(item.id)
    accepting, rejecting = store.runs.list(2)
    store.undo(accepting.id)
    assert store.facts() == []
    assert [each.reason for each in store.review.list(rejected=True)] == [
        f"{item.reason}; rejected in review"
    ]
    assert store.undo(rejecting.id).reverted == 1
    assert store.review.list() == [item]


@pytest.mark.parametrize("meanwhile", ["forget", "undo"])
def test_undoing_a_review_brings_back_nothing_that_is_gone(store, db, meanwhile):
    extraction = say(store, *ASKED).run
    fact = store.review.accept(store.review.list()[0].id)
    review = store.runs.list()[0].id
    getattr(store, meanwhile)(fact.id if meanwhile == "forget" else extraction)
    store.undo(review)
    assert store.review.list() == []
    assert (b"Backups are encrypted" in store_bytes(db)) == (meanwhile == "undo")


def test_editing_a_conflict_replaces_both_sides(store):
    rule = store.remember("Never deploy on Friday", "Constraints")
    Tools(lambda _: store).supersede(rule.id, "Deploy on any day")
    (item,) = store.review.list()
    fact = store.review.edit(item.id[:5], "Deploy on Friday only before noon")
    assert store.facts() == [fact]
    assert fact.section == "Constraints"
    assert store.review.list() == []


def test_forgetting_an_edited_proposal_erases_its_first_wording(store, db):
    say(store, *ASKED)
    store.forget(store.review.edit(store.review.list()[0].id, "Backups have a passphrase").id)
    assert b"encrypted" not in store_bytes(db)


def test_an_edited_proposal_keeps_its_expiry_and_metadata(store):
    asked = "Is the shop closed until 2099-01-31"
    store.ingest([user(f"{asked}?")], "s", metadata={"plan": "pro"})
    store.extract(Model(action("observe", content="The shop is closed", quote=asked, expires="2099-01-31")))
    fact = store.review.edit(store.review.list()[0].id, "The web shop is closed")
    assert fact.metadata == {"plan": "pro"}
    assert fact.expires_at.year == 2099


def test_an_edited_proposal_stays_on_its_branch(store, db, tmp_path):
    with ExitStack() as stack:
        main = new_repository(tmp_path / "project", db, stack)
        old = main.store.remember(LEAFLET, "Decisions")
        (spike := main.add("spike")).commit()
        spike.say("Do queues use Kafka?", Model(observe("Queues use Kafka", "Do queues use Kafka")))
        asked = "Do we use Cesium for maps"
        spike.say(
            f"{asked}?", Model(action("supersede", id=old.id, content="We use Cesium for maps", quote=asked))
        )
        texts = ["Queues use Kafka 4", "Maps use Cesium 2"]
        for item, text in zip(main.store.review.list(), texts, strict=True):
            main.store.review.edit(item.id, text)
        assert main.facts == [LEAFLET]
        assert set(spike.facts) == set(texts)


def test_a_reviews_run_shows_what_it_added_and_rejected(store):
    say(store, *ASKED)
    (item,) = store.review.list()
    for _ in range(2):
        store.review.accept(item.id)
        accepting = store.runs.list()[0].id
        assert [change.verb for change in store.runs.show(accepting).changes] == ["add"]
        store.undo(accepting)
    store.review.reject(item.id)
    assert contents(store.runs.show(store.runs.list()[0].id).stopped) == ["Backups are encrypted"]
