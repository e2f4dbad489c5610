"""What a person is asked to review."""

from pathlib import Path

import pytest

from helpers import (
    ASKED,
    cli,
    cli_json,
    learn,
    replacing,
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
