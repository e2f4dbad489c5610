"""What models really send, and what the checks make of it."""

import json

import pytest

from helpers import NOTHING, Model, action, assistant, contents, observe, user

ONE, TWO = "Invoices are never deleted", "The API listens on port 8100"
A, B = observe(ONE), observe(TWO)


@pytest.fixture
def store(store):
    store.ingest([user(f"{ONE}. {TWO}.")], session="s")
    return store


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure! Here {{they}} are:\n```json\n{A}\n{B}\n```\nAnything else?",
        f"<think>maybe {observe('Invoices listen')}</think>\n{A}\n{B}",
        f"maybe {observe('Invoices listen')}</think>\n{A}\n{B}",
        f"[{A}, {B}]",
        f'{{"actions": [{A}, {B}]}}',
        json.dumps([json.loads(A), json.loads(B)], indent=2),
        f"1. {A}\n2. {B}\n{NOTHING}",
        f'{A}\n{{"type":"observe","content": oops}}\n{{"type":"dance"}}\n{{"type":"archive"}}\n{B}',
    ],
)
def test_actions_are_found(store, reply):
    report = store.extract(Model(reply))
    assert contents(store.facts()) == [ONE, TWO]
    assert report.pending == 0
    assert report.errors == []


@pytest.mark.parametrize(
    "reply",
    [
        "",
        None,
        7,
        "I found nothing.",
        "No credit left until Friday.",
        f"<think>maybe {NOTHING}",
        '{"a": 1}',
        A[:40],
    ],
)
def test_failure_is_never_nothing_to_remember(store, reply):
    report = store.extract(lambda _: reply)
    assert report.errors
    assert report.pending == 1
    assert store.facts() == []
    assert store.extract(Model(A)).pending == 0
    assert contents(store.facts()) == [ONE]


@pytest.mark.parametrize("reply", [f"{A}\n{B[:-9]}", f"[{A},", f'{{"actions": [{A}, {{', f"{A}\n<think>and"])
def test_a_cut_off_reply_keeps_its_good_lines_and_its_window(store, reply):
    report = store.extract(Model(reply))
    assert contents(store.facts()) == [ONE]
    assert report.pending == 1
    assert "cut off" in report.errors[0]
    store.extract(Model(f"{A}\n{B}"))
    assert [(fact.content, fact.reinforcements) for fact in store.facts()] == [(ONE, 1), (TWO, 1)]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (action("archive", id="zz9"), "zz9"),
        (observe("Tests run in Docker"), "quoted words"),
        (action("observe", content="Tests run in Docker"), "anything like it"),
        (observe("The API listens on port 8200", TWO), "8200"),
        (observe("The API port is set in conf/api.toml", TWO), "conf/api.toml"),
        (observe("Sessions are cached with a sliding expiry", ONE), "its words"),
        (observe("…"), "quoted words"),
        ('{"type":"observe"}', "content"),
    ],
)
def test_a_bad_proposal_is_recorded_with_its_reason(store, line, reason):
    report = store.extract(Model(f"{line}\n{A}"))
    (rejected,) = [proposal for proposal in report.proposals if proposal.verdict == "rejected"]
    assert reason in rejected.reason
    assert contents(store.facts()) == [ONE]
    assert report.added == 1
    assert report.rejected == 1


@pytest.mark.parametrize("role", ["system", "tool"])
def test_only_speech_is_evidence(store, role):
    store.ingest([{"role": role, "content": "Answers must be terse"}, assistant("Hello")], session="t")
    store.extract(Model(observe("Answers must be terse")))
    assert store.facts() == []


@pytest.mark.parametrize(
    "quote", ["the **API** listens on port 8100", "The API listen on port 8100", "", "API ... 8100"]
)
def test_the_evidence_is_the_words_as_they_were_said(store, quote):
    store.extract(Model(action("observe", content="The API uses port 8100", quote=quote)))
    (event,) = store.why(store.facts()[0].id).events
    assert event.evidence.quote.endswith("API listens on port 8100.")
    assert event.evidence.role == "user"
    assert event.evidence.session == "s"
