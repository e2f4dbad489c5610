"""What runs that nobody watches do first, and what they report."""

from datetime import UTC, datetime

from helpers import (
    Model,
    claude_session,
    cli,
    run_sql,
    services,
    user,
)


def test_the_newest_work_goes_before_a_backlog(store):
    for day in (3, 9, 1, 4, 2, 5):
        store.ingest([user(f"Day {day}", day)], session=str(day))
    model = Model()
    store.extract(model)
    assert "Day 9" in model.prompts[0]


def test_a_live_session_is_retold_rarely_and_once_more_when_it_is_quiet(store, db):
    model = Model()
    for turns in range(1, 11):
        path = claude_session("s", "/x", *map(str, range(turns)), timestamp=datetime.now(UTC).isoformat())
        store.extract(model, paths=[path])
    assert len(model.prompts) == 10
    assert len(model.episode_prompts) == 3
    run_sql(db, "UPDATE sessions SET ended_at = ended_at - 3600e6")
    assert [store.extract(model).episodes for _ in range(2)] == [1, 0]


def test_work_that_has_waited_a_day_for_a_model_is_mentioned_once_a_day(store, db):
    def complaint():
        done = cli("extract", "--db", db, "--quiet")
        assert done.exit_code == 0
        assert done.stdout == ""
        return done.stderr

    store.ingest(services(1), session="s")
    run_sql(db, "UPDATE work SET queued_at = 0")
    assert complaint() == ""  # it never had a model
    store.extract(Model())
    store.ingest(services(2), session="s")
    assert complaint() == ""
    run_sql(db, "UPDATE work SET queued_at = 0")
    assert "waited for a model" in complaint()
    assert complaint() == ""
