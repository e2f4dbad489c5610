"""What is held: what releases it, that it stays small, and that many facts are not retired at once."""

import pytest

from factstore.text.sameness import sameness
from helpers import ASKED, action, contents, judge, learn, observe, say, store_bytes, user


def remember_services(store, count):
    return [store.remember(f"Service s{n} listens on its port") for n in range(count)]


def archiving(facts, quote):
    return "\n".join(action("archive", id=fact.id, quote=quote) for fact in facts)


def ask_to_archive(store, facts, session="s"):
    question = "Are the services gone?"
    return say(store, f"U: {question}", archiving(facts, question), session)


def ending(store, facts, **model):
    """Each fact is replaced, in a sentence of its own."""
    said = [fact.content.replace("listens", "no longer listens") + "." for fact in facts]
    lines = [action("supersede", id=f.id, content=s, quote=s) for f, s in zip(facts, said, strict=True)]
    return say(store, " | ".join(f"U: {sentence}" for sentence in said), "\n".join(lines), **model)


def test_two_held_proposals_do_not_release_each_other(store):
    facts = remember_services(store, 2)
    for session in "st":
        ask_to_archive(store, facts, session)
    assert store.facts() == facts


@pytest.mark.parametrize("decision", ["accept", "reject"])
def test_what_is_held_again_is_one_item(store, decision):
    for session in "stu":
        say(store, *ASKED, session=session)
    (item,) = store.review.list()
    assert store.status(probe=False).held == 1
    getattr(store.review, decision)(item.id)
    assert store.review.list() == []


def test_what_two_sessions_held_outlives_one_of_them(store):
    for session in "st":
        say(store, *ASKED, session=session)
    store.forget(session="s")
    assert contents(store.review.list()) == ["Backups are encrypted"]


def test_a_later_question_does_not_make_a_statement_newer(store):
    monday, friday = "Deploys are on Monday.", "Deploys are on Friday."
    learn(store, [user("Are deploys on Monday?", 9)], observe(monday, "Are deploys on Monday?"), "asked")
    learn(store, [user(monday, 1)], observe(monday), "first")
    learn(store, [user(friday, 5)], action("supersede", id=store.facts()[0].id, content=friday), "second")
    assert contents(store.facts()) == [friday]


def test_a_held_text_that_became_a_fact_is_moot_for_good(store):
    say(store, *ASKED)
    fact = store.remember("Backups are encrypted.")
    assert store.review.list() == []
    store.archive(fact.id)
    assert store.status(probe=False).held == 0


def test_a_doubt_about_a_known_fact_is_not_counted(store):
    store.remember("Backups are encrypted.")
    assert say(store, *ASKED).held == 0


@pytest.mark.parametrize(
    "retire",
    [
        lambda store, id: store.archive(id),
        lambda store, id: store.supersede(id, "Service s0 is a cron job"),
        lambda store, id: store.forget(id),
        lambda store, id: store.undo(store.why(id).events[0].run),
    ],
)
def test_a_proposal_about_a_fact_that_is_gone_is_moot(store, retire):
    facts = remember_services(store, 1)
    assert ask_to_archive(store, facts).held == 1
    retire(store, facts[0].id)
    assert store.review.list() == []
    assert store.status(probe=False).held == 0


def test_a_few_facts_are_retired_at_once(store):
    assert ending(store, remember_services(store, 3)).superseded == 3


def test_a_window_that_would_retire_many_facts_is_held_whole(store):
    facts = remember_services(store, 6)
    report = ending(store, facts, opinion=judge("Yes"))
    assert store.facts() == facts
    assert report.held == 6
    assert all("retire many facts" in item.reason for item in store.review.list())


def test_no_judge_releases_many_doubted_archives(store):
    facts = remember_services(store, 6)
    say(store, "U: Are the services gone?", archiving(facts, "Are the services gone?"), opinion=judge("Yes"))
    assert store.facts() == facts


def test_forget_leaves_no_digest_of_a_held_text(store, db):
    say(store, *ASKED)
    key = sameness("Backups are encrypted").encode()
    assert key in store_bytes(db)
    store.forget(store.remember("Backups are encrypted").id)
    assert key not in store_bytes(db)
