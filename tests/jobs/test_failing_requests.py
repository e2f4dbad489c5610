"""Telling a request that a model cannot answer from a model that is down."""

import threading

import pytest

import wire
from helpers import Model, cli, note_services, services, user

POISON = "This line defeats the model."


@pytest.fixture
def backlog(store):
    """Six healthy sessions, behind a newer one."""
    for n in range(6):
        store.ingest(services(1, start=n), session=f"s{n}")
    store.ingest([user(POISON)], session="poison")
    return store


@pytest.fixture
def failing(serve, monkeypatch):
    """Starts a server that gives `status`, or hangs, for each request that holds `words`."""
    released = threading.Event()

    def start(words, status):
        def answer(_, body):
            if words not in body["messages"][-1]["content"]:
                return wire.openai(Model(note_services)(body["messages"]))
            if status == "hang":
                released.wait(20)
                return None
            return status, {"error": "no"}, {"retry-after": "0"}

        monkeypatch.setenv("OPENAI_BASE_URL", serve(answer).url)

    yield start
    released.set()


@pytest.mark.parametrize("status", [500, "hang"])
def test_a_window_that_always_fails_blocks_no_other_and_is_parked(backlog, failing, status):
    failing(POISON, status)
    reports = [backlog.extract("openai:m", episode_model="none", call_timeout=1) for _ in range(6)]
    assert sum(report.added for report in reports[:3]) == 6
    assert reports[-1].parked == 1
    assert backlog.extract("openai:m", episode_model="none").errors == []


@pytest.mark.only_on("sqlite")
def test_it_does_not_block_the_rest_of_its_session(store, failing):
    failing(POISON, 500)
    store.ingest([user(POISON), *services(8, padding=100)], session="s")
    for _ in range(6):
        store.extract("openai:m", episode_model="none")
    assert len(store.facts()) == 8


@pytest.mark.parametrize("words, status", [("", 500), (POISON, 429), (POISON, 503)])
@pytest.mark.only_on("sqlite")
def test_an_outage_or_a_busy_server_costs_no_try(backlog, failing, words, status):
    failing(words, status)
    for _ in range(10):
        backlog.extract("openai:m", episode_model="none")
    assert {trouble.tries for trouble in backlog.status(probe=False).troubles} == {0}


@pytest.mark.only_on("sqlite")
def test_a_timeout_before_any_answer_is_an_error(backlog, db, failing):
    failing("", "hang")
    done = cli("extract", "--db", db, "--model", "openai:m", "--timeout", 1, "--quiet")
    assert done.exit_code == 3
    assert "`timeout`" in done.stderr


@pytest.mark.only_on("sqlite")
def test_a_window_that_took_a_whole_run_goes_last_in_the_next(backlog, failing):
    failing(POISON, "hang")
    backlog.extract("openai:m", timeout=1)
    report = backlog.extract("openai:m", timeout=3)
    assert report.added > 0
    assert report.errors == []
