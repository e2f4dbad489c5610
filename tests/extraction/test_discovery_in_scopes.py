"""The developer's coding sessions stay out of the scopes of an app's users."""

from pathlib import Path

import pytest

from helpers import claude_session, cli_json, user


@pytest.fixture(autouse=True)
def coding_session(scratch_home):
    claude_session("first", Path.cwd(), "Never deploy on Fridays")


def test_a_scope_of_an_apps_conversations_gets_no_coding_session(store, db):
    alice = store.scoped("alice")
    alice.ingest([user("I like tea")], "chat")
    report = cli_json("extract", "--db", db, "--scope", "alice")
    assert [session.id for session in alice.sessions()] == ["chat"]
    assert any("'alice' holds an app's conversations" in note for note in report["notes"])


def test_the_default_scope_gets_them_beside_its_lists(store):
    store.ingest([user("I like tea")], "chat")
    store.extract("none", discover=True)
    assert {session.id for session in store.sessions()} == {"chat", "first"}


def test_a_scope_that_has_coding_sessions_goes_on_getting_them(store):
    team = store.scoped("team")
    team.extract("none", discover=True)
    team.ingest([user("I like tea")], "chat")
    claude_session("second", Path.cwd(), "Use tabs")
    team.extract("none", discover=True)
    assert {session.id for session in team.sessions()} == {"chat", "first", "second"}
