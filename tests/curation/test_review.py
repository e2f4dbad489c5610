"""What a person is asked to review."""

from html import escape
from pathlib import Path

import pytest

from factstore import FactStore, FactStoreError
from helpers import (
    ASKED,
    Model,
    action,
    cli,
    cli_json,
    learn,
    observe,
    replacing,
    run_sql,
    say,
    user,
)


@pytest.mark.parametrize(("decision", "facts"), [("accept", 1), ("reject", 0)])
def test_review(store, db, decision, facts):
    say(store, *ASKED)
    (item,) = cli_json("review", "--db", db)
    assert item["kind"] == "held"
    assert item["reason"] == "the user only asked"
    assert item["quote"] == "Are backups encrypted?"
    assert [cli("review", decision, item["id"], "--db", db).exit_code for _ in range(2)] == [0, 1]
    assert len(store.facts()) == facts
    assert store.review.list() == []


def test_a_fact_that_names_a_missing_file_is_marked_and_kept(tmp_path):
    (tmp_path / "project/src/web").mkdir(parents=True)
    (tmp_path / "project/src/web/routes.py").touch()
    for text in (
        "Routes are in `web/urls.py`",
        "Routes are in web/routes.py, see https://example.com/a/b.html",
    ):
        cli("remember", text)
    (item,) = cli_json("review")
    assert item["kind"] == "stale"
    assert item["reason"] == "web/urls.py is not in the project"
    assert len(cli_json("facts")) == 2


def test_a_fact_about_moved_code_is_flagged_and_then_superseded(store):
    Path("app").mkdir()
    Path("app/views.py").touch()
    old = store.remember("Handlers are in `app/handlers.py`")
    assert [item.kind for item in store.review.list()] == ["stale"]
    assert store.facts() == [old]
    learn(store, [user("I moved handlers to `app/views.py`.")], replacing("Handlers are in `app/views.py`"))
    assert store.get(old.id).status == "superseded"
    assert store.review.list() == []


QUESTION = "Does the user state this as a fact, rather than ask or wish it?"


@pytest.fixture
def questioned(store):
    return say(store, *ASKED).run


def test_the_question_is_shown(store, db, questioned):
    assert cli_json("review", "--db", db)[0]["question"] == QUESTION
    assert cli_json("runs", questioned, "--db", db)["stopped"][0]["question"] == QUESTION
    assert QUESTION in cli("review", "--db", db).stdout
    assert QUESTION in cli("runs", questioned, "--db", db).stdout
    assert escape(QUESTION) in store.review.list()._repr_html_()
    assert escape(QUESTION) in store.runs.show(questioned)._repr_html_()


def test_scrub_takes_the_key_with_a_secret(db, questioned):
    with FactStore(db, redact=["Backups"]) as store:
        store.scrub()
    assert run_sql(db, "SELECT key FROM proposals") == [(None,)]


def test_a_user_is_told_what_is_held_and_what_to_run(store, db):
    for shown in (str(say(store, *ASKED)), cli("status", "--db", db).stdout):
        assert "1 held" in shown
        assert "`factstore review`" in shown
    assert "review accept ID" in cli("review", "--db", db).stderr


def test_what_was_rejected_can_be_accepted_and_undone(store, db):
    say(store, "U: Hello there.", observe("Tests run in Docker", section="Constraints"))
    assert store.review.list() == []
    (item,) = cli_json("review", "--rejected", "--db", db)
    assert item["kind"] == "rejected"
    fact = store.review.accept(item["id"])
    assert fact.content == "Tests run in Docker"
    assert fact.section == "Constraints"
    assert [(event.author, event.evidence) for event in store.why(fact.id).events] == [(None, None)]
    assert store.review.list(rejected=True) == []
    store.undo(store.runs.list()[0].id)
    assert store.facts() == []


def test_a_rejection_in_review_can_be_taken_back(store):
    say(store, *ASKED)
    (item,) = store.review.list()
    store.review.reject(item.id)
    (event,) = store.why(store.review.accept(item.id).id).events
    assert event.evidence.quote == "Are backups encrypted?"


def test_a_person_may_accept_the_archiving_of_a_pinned_fact(store):
    fact = store.pin(store.remember("Deploys are on Mondays").id)
    say(store, "U: Let us talk of deploys.", action("archive", id=fact.id, quote="Nobody said this"))
    (item,) = store.review.list(rejected=True)
    assert store.review.accept(item.id).status == "archived"


def test_a_rejected_edge_can_be_accepted(store):
    store.ingest([user("Hello there.")])

    def reply(_):  # the facts are too new to have been shown
        source, target = (store.remember(text).id for text in ("The API is in Go", "Data is in MySQL"))
        return action("connect", source=source, target=target, relation="depends on")

    store.extract(Model(reply))
    store.review.accept(store.review.list(rejected=True)[0].id)
    assert [edge.relation for edge in store.edges()] == ["depends_on"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"type":"observe"}', "not a valid action"),
        (action("archive", id="zz9"), "no fact with the id 'zz9'"),
        (action("connect", source="zz8", target="zz9", relation="needs"), "no fact with the id 'zz8'"),
        (observe("Tests run in Docker. " * 60), "too long"),
    ],
)
def test_what_cannot_be_applied_says_why(store, line, cause):
    say(store, "U: Hello there.", line)
    (item,) = store.review.list(rejected=True)
    with pytest.raises(FactStoreError, match=cause):
        store.review.accept(item.id)
    assert store.review.list(rejected=True) == [item]


def test_forgotten_text_cannot_be_accepted(store):
    say(store, "U: Hello there.", observe("Tests run in Docker"))
    (item,) = store.review.list(rejected=True)
    store.forget(store.remember("Tests run in Docker").id)
    with pytest.raises(FactStoreError, match="forgotten"):
        store.review.accept(item.id)
    assert store.review.list(rejected=True) == []


@pytest.mark.parametrize("id", ["7", "seven", "9" * 30, "²"])
def test_an_unknown_id_is_not_found(store, id):
    with pytest.raises(FactStoreError, match="Nothing with the id"):
        store.review.accept(id)
