"""`status --check`."""

import os
import time
from pathlib import Path

import pytest

from factstore import FactStore
from helpers import Model, claude_session, cli, cli_json, run_sql, services

TWO_DAYS = 2 * 86400


@pytest.fixture
def own():
    with FactStore() as store:
        store.ingest(services(1), session="s")
        yield store


def earlier(table, *columns):
    shifts = ", ".join(f"{column} = {column} - {TWO_DAYS}e6" for column in columns)
    run_sql(".factstore/memory.db", f"UPDATE {table} SET {shifts}")


def problems():
    done = cli("status", "--check")
    assert done.exit_code == bool(done.stderr)
    return done.stderr


def test_no_store_is_not_healthy():
    assert "no store" in problems()
    assert cli("status", "--check", "--all-projects").exit_code == 1


def test_a_failed_run_shows_until_its_work_is_done(own):
    assert not problems()
    own.extract(Model("Out of credit."))
    assert "last run failed" in problems()
    assert cli("status").exit_code == 0
    assert cli("status", "--check", "--all-projects").exit_code == 1
    assert cli_json("projects")[0]["problems"]
    own.extract("none")
    assert "failed on 1 stretch" in problems()
    own.extract(Model())
    assert not problems()


def test_waiting_is_a_problem_only_if_a_model_is_expected_and_does_nothing(own, monkeypatch):
    own.ingest(services(1, start=1), session="another")
    earlier("work", "queued_at")
    assert not problems()
    monkeypatch.setenv("FACTSTORE_MODEL", "ollama:m")
    assert "waited for a model" in problems()
    assert own.extract(Model(), max_calls=1).pending
    assert not problems()


def test_a_cron_that_has_stopped_is_noticed(own):
    own.extract("none")
    earlier("runs", "started_at", "finished_at")
    transcript = claude_session("new", Path.cwd())
    assert not problems()
    os.utime(transcript, (time.time() - TWO_DAYS * 0.75,) * 2)
    assert "No run has read 1 session" in problems()
    cli("extract")
    assert not problems()
