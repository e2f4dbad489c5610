"""Facts that hold only for a while."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from factstore import BadInputError, FactStore
from factstore.integrations.tools import Tools
from factstore.store import runtime_of
from helpers import Model, action, cli, cli_json, hook, judge, user

AWAY = "The user is away until Friday"
MONDAY = "2026-03-02T10:00:00-05:00"
END_OF_FRIDAY = datetime(2026, 3, 7, 4, 59, 59, 999_999, UTC)  # on the speaker's clock


def test_an_expired_fact_leaves_recall_and_context_and_stays_in_history(store):
    fact = store.pin(store.remember("No deploys during the audit", "Constraints", expires="2d").id)
    assert f"until {fact.expires_at:%Y-%m-%d}" in str(store.context())
    runtime = runtime_of(store)
    later = replace(runtime.db, clock=lambda: fact.expires_at + timedelta(seconds=1))
    store._opened = replace(runtime, db=later)
    assert store.facts() == store.recall("audit") == []
    assert str(store.context()) == str(store.context("audit")) == ""
    assert store.facts(status="expired") == store.facts(status="all") == [store.why(fact.id).fact]
    assert store.get(fact.id).status == "expired"
    assert store.facts(as_of=fact.expires_at) == [fact]
    assert store.status(probe=False, verify=True).faults == []
    again = store.remember("No deploys during the audit")
    assert (again.id, again.status, again.expires_at) == (fact.id, "active", None)


def test_sql_shows_that_a_fact_has_expired():
    with FactStore(":memory:") as store:
        store.remember("Over", expires="2020-01-01")
        store.remember("Still", expires="2d")
        rows = store.sql("SELECT content, status FROM facts ORDER BY content").rows
    assert list(map(tuple, rows)) == [("Over", "expired"), ("Still", "active")]


def test_a_day_counts_whole_and_a_new_version_keeps_it(store):
    fact = store.remember("The sale is on", expires="2999-01-31")
    assert fact.expires_at == datetime(2999, 1, 31, 23, 59, 59, 999_999, UTC)
    fixed = store.supersede(fact.id, "The winter sale is on")
    assert fixed.expires_at == fact.expires_at
    assert store.supersede(fixed.id, "Prices are low", expires="never").expires_at is None
    for wrong in ("soon", "", "3 months", 7, timedelta.max):
        with pytest.raises(BadInputError, match="cannot be an expiry"):
            store.remember("The sale is on", expires=wrong)


def test_an_agent_can_only_let_its_own_facts_expire(store):
    tools = Tools(lambda _: store)
    store.remember("Never drop a table", "Constraints")
    assert json.loads(tools.remember("Never drop a table", expires="2020-01-01"))["status"] == "active"
    assert json.loads(tools.remember("The mirror is down", expires="2020-01-01"))["status"] == "expired"


def test_a_hook_takes_back_a_fact_that_has_expired():
    fact = cli_json("remember", "No deploys during the audit", "--section=constraints", "--expires=1h")
    assert "audit" in str(hook("session-start", session_id="s"))
    cli("remember", fact["content"], "--expires=2020-01-01")
    assert fact["id"] in str(hook("prompt", session_id="s", prompt="Carry on with the page"))
    assert "audit" not in str(hook("session-start", session_id="t"))


def lines(said, content, expires):
    return action("observe", section="Plans", content=content, quote=said, expires=expires)


def form(said, content, expires):
    item = {"quote": said, "kind": "plan", "content": content, "section": "Plans", "expires": expires}
    return json.dumps({"facts": [item]})


@pytest.fixture
def people():
    with FactStore(":memory:", profile="person") as store:
        yield store


@pytest.mark.parametrize(
    ("reply", "said", "expires", "wanted"),
    [
        (lines, "I am away until Friday", "2026-03-06", END_OF_FRIDAY),
        (form, "I am away until Friday", "Friday", END_OF_FRIDAY),
        (form, "I am away for four days", "2026-03-06", END_OF_FRIDAY),
        (form, "I am away a lot", "", None),
        (lines, "I am away a lot", "none", None),
    ],
)
def test_the_model_gives_an_expiry(people, reply, said, expires, wanted):
    people.ingest([user(said, timestamp=MONDAY)], "s")
    report = people.extract(Model(reply(said, said.replace("I am", "The user is"), expires)), judge="none")
    assert [fact.expires_at for fact in people.facts(status="all")] == [wanted]
    assert (report.added, report.errors) == (1, [])
    assert ("(out of date)" in str(people.context("away"))) == bool(wanted)


@pytest.mark.parametrize("expires", ["2026-03-13", "2026-02-27", "at some point"])
def test_an_expiry_that_was_not_said_is_held(people, expires):
    people.ingest([user("I am away until Friday", timestamp=MONDAY)], "s")
    report = people.extract(Model(lines("I am away until Friday", AWAY, expires)), judge="none")
    assert (report.added, report.held) == (0, 1)
    people.extract(Model(opinion=judge("Yes")))
    (fact,) = people.facts(status="all")
    assert bool(fact.expires_at) == expires[0].isdigit()


def test_saying_it_again_keeps_the_expiry_until_it_has_passed(people):
    def say(said, day, expires):
        people.ingest([user(said, timestamp=f"2026-03-{day:02}T10:00:00-05:00")], f"day {day}")
        people.extract(Model(lines(said, "The user is away", expires)), judge="none")
        return people.facts(status="all")[0].expires_at

    assert say("I am away", 4, "") is None
    assert say("I am away until Friday", 2, "2026-03-06") == END_OF_FRIDAY
    assert say("I am away", 20, "") is None


def test_a_conflict_ends_when_one_side_expires(store):
    rule = store.remember("Deploys are on Monday", "Constraints")
    tools = Tools(lambda _: store)
    tools.supersede(rule.id, "Deploys are on Friday")
    assert len(store.review.list()) == 1
    tools.remember("Deploys are on Friday", expires="2020-01-01")
    assert store.review.list() == []
    assert store.get(rule.id).conflicts == ()
    status = store.status(probe=False, verify=True)
    assert (status.conflicts, status.faults) == (0, [])
