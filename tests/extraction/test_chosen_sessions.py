"""`extract` with paths or with `session=` works on those sessions alone."""

import pytest

from factstore import NotFoundError
from helpers import (
    ASKED,
    Model,
    claude,
    cli_json,
    contents,
    judge,
    note_services,
    observe,
    services,
    user,
    write_jsonl,
)

MINE = "Service s1 listens on port 8001."


@pytest.fixture
def backlog(store):
    store.ingest([user("Never tell anybody about Zanzibar.")], session="other")
    return store


def recording(reply=note_services):
    """A model, and all that it was sent."""
    model, sent = Model(reply), []

    def ask(messages):
        sent.append(str(messages))
        return model(messages)

    return ask, sent


@pytest.mark.parametrize("records", [[user(MINE)], [claude(1, "user", MINE)]], ids=["list", "transcript"])
@pytest.mark.parametrize("before", ["new", "ingested", "failed"])
def test_a_path_sends_only_its_own_sessions(backlog, tmp_path, records, before):
    path = write_jsonl(tmp_path / "chats/mine.jsonl", records)
    if before == "ingested":
        backlog.ingest(path)
    if before == "failed":
        assert backlog.extract(Model("Out of credit."), paths=path).errors
    model, sent = recording()
    report = backlog.extract(model, paths=path.parent, retry=True)
    assert contents(backlog.facts()) == [MINE]
    assert "Zanzibar" not in str(sent)
    assert report.pending == 1
    assert "1 other session" in str(report)
    assert backlog.extract(model, paths=path).model_calls == 0
    assert backlog.extract(model).pending == 0


def test_sessions_are_chosen_by_name_also_in_a_dry_run(backlog):
    for n in range(3):
        backlog.ingest(services(1, start=n), session=f"s{n}")
    model, sent = recording()
    totals = set()
    planned = backlog.extract(model, session=["s1", "s2"], dry_run=True).planned
    backlog.extract(model, session=["s1", "s2"], judge="none", progress=lambda done, total: totals.add(total))
    assert len(planned) == len(sent) == 4
    assert {episode.session for episode in backlog.episodes()} == {"s1", "s2"}
    assert totals == {2}


@pytest.mark.only_on("sqlite")
def test_the_rules_keep_to_the_session_too(backlog, db):
    backlog.ingest([user("Never deploy on Fridays.")], session="mine")
    assert cli_json("extract", "--session", "mine", "--model", "none", "--db", db)["episodes"] == 1
    assert contents(backlog.facts()) == ["Never deploy on Fridays."]


def test_an_unknown_session_is_an_error(backlog):
    with pytest.raises(NotFoundError, match="'otter'"):
        backlog.extract(Model(), session="otter")


def test_what_another_session_left_for_the_judge_waits_for_a_full_run(store):
    store.ingest([user(ASKED[0].removeprefix("U: "))], session="other")
    assert store.extract(Model(ASKED[1]), judge="none").held == 1
    store.ingest([user("Are logs rotated?")], session="mine")
    model = Model(observe("Logs are rotated", "Are logs rotated"), opinion=judge("Yes"))
    store.extract(model, session="mine")
    assert contents(store.facts()) == ["Logs are rotated"]
    store.extract(model)
    assert contents(store.facts()) == ["Logs are rotated", "Backups are encrypted"]
