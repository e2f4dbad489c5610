from datetime import UTC, datetime
from time import tzset

import pytest
import time_machine

from factstore import BadInputError, FactStore
from helpers import ASKED, cli, contents, say, teach, user


def told(changes):
    return [(change.kind, change.old, change.new) for change in changes]


def test_changes_are_grouped_by_session_with_their_old_and_new_text(store):
    teach(store, "Deploys are on Monday", 1, "one")
    teach(store, "Deploys are on Friday", 2, "two")
    teach(store, "Deploys are on Friday", 3, "only repeats")
    say(store, *ASKED, session="asked")
    store.unarchive(store.archive(store.facts()[0].id).id)
    teach(store, "Invoices are kept", 4, "one", replaces=False)

    found = store.changes()
    assert told(found) == [
        ("replaced", "Deploys are on Monday", "Deploys are on Friday"),
        ("held", None, "Backups are encrypted"),
        ("archived", "Deploys are on Friday", None),
        ("restored", None, "Deploys are on Friday"),
        ("added", None, "Deploys are on Monday"),
        ("added", None, "Invoices are kept"),
    ]
    assert [change.session for change in found] == ["two", "asked", None, None, "one", "one"]
    assert found[1].id == store.review.list()[0].id
    assert str(found).count("Session one") == 1


def test_the_new_text_is_the_one_that_won(store):
    teach(store, "Deploys are on Friday", 5)
    teach(store, "Deploys are on Monday", 1)
    teach(store, "Deploys are on Monday", 9, "again")
    assert told(store.changes())[1:] == [
        ("replaced", "Deploys are on Monday", "Deploys are on Friday"),
        ("replaced", "Deploys are on Friday", "Deploys are on Monday"),
    ]


def test_what_was_undone_or_forgotten_is_left_out(store):
    store.undo(teach(store, "Deploys are on Monday"))
    secret = store.remember("The door code is kept under the mat")
    store.supersede(secret.id, "Ask at the desk")
    store.forget(secret.id)
    assert told(store.changes()) == [("added", None, "Ask at the desk")]


def test_an_older_fact_is_not_new_when_repeated_and_its_moves_are_one_change(store):
    fact = store.remember("Deploys are on Monday")
    since = store.remember("Invoices are kept").created_at
    store.remember(fact.content)
    store.move(fact.id, section="Specs")
    store.move(fact.id, section="Decisions")
    assert told(store.changes(since)) == [("added", None, "Invoices are kept"), ("moved", None, fact.content)]


def test_a_sessions_title_shows_a_link_as_its_label(store):
    store.ingest([user("Fix [cart.ts](src/cart.ts) and `rows[0](x)`. Never delete an invoice.")], "s")
    store.extract("none")
    assert store.changes()[0].title.startswith("Fix cart.ts and `rows[0](x)`")


@pytest.fixture
def own_clock(monkeypatch):
    """The process's clock never runs back, so a test that travels in time needs its own."""
    monkeypatch.setattr("factstore.clock._latest", datetime.min.replace(tzinfo=UTC))


def test_today_and_yesterday_are_the_users_own_days(own_clock, monkeypatch, tmp_path):
    monkeypatch.setenv("TZ", "JST-9")
    tzset()
    with time_machine.travel(0) as clock, FactStore() as store, FactStore(":memory:") as other:
        for text, day, hour in (("Earlier", 1, 14), ("Yesterday", 1, 16), ("Today", 2, 16)):
            clock.move_to(datetime(2026, 3, day, hour, tzinfo=UTC).timestamp())
            store.remember(text)
            store.ingest([user(f"Said {text}")], session=text)
        assert [change.new for change in store.changes("Today")] == ["Today"]
        assert [change.new for change in store.changes("yesterday")] == ["Yesterday", "Today"]
        assert contents(store.facts(as_of="yesterday")) == ["Earlier", "Yesterday"]
        assert [hit.text for hit in store.search("said", since="yesterday", until="yesterday")] == [
            "Said Yesterday"
        ]
        assert cli("changes", "--since", "today").stdout.count("added") == 1

        store.exchange.export(tmp_path / "export.jsonl")
        other.exchange.import_(tmp_path / "export.jsonl")
        assert len(other.changes("today")) == 3
        with pytest.raises(BadInputError, match="yesterday"):
            store.changes("last tuesday")
