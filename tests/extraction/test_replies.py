"""What models really send, and what the checks make of it."""

import json
from pathlib import Path

import pytest

from factstore.extraction.parsing import scan
from factstore.models.base import Reply
from helpers import (
    NOTHING,
    Model,
    action,
    assistant,
    cli,
    cli_json,
    contents,
    learn,
    note_services,
    observe,
    services,
    user,
    write_jsonl,
)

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
        f"Here you go:\n{A}\n{B}",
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
        f"I won't do this, and will not even send {NOTHING}",
        f"Das mache ich nicht. Ein {NOTHING} wäre gelogen.",
        f"I cannot help with this conversation.\n{NOTHING}",
        f"Lo siento, no puedo ayudar con eso.\n{NOTHING}",
        f"A first draft:\n{B}\nOr rather:\n{A[:40]}",
        f"A first draft:\n{B}\nBut on reading it again the user",
        f"{A[:40]}}}\n{NOTHING}",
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
        (observe("The API port is set in conf/api.toml", TWO), "conf/api.toml"),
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


@pytest.mark.parametrize(
    "reply", [f"```json\n{NOTHING}\n```", f"Here is the output:\n{NOTHING}", f"Result: {NOTHING}"]
)
def test_nothing_to_remember_may_be_dressed_up(store, reply):
    assert store.extract(Model(reply)).pending == 0


@pytest.mark.parametrize(
    "broken", ['{"type":"observe","content": oops}', '{"type":"dance"}', '{"type":"archive"}']
)
def test_a_broken_line_keeps_the_good_one_and_its_window(store, broken):
    report = store.extract(Model(f"{broken}\n{A}"))
    assert contents(store.facts()) == [ONE]
    assert report.pending == 1
    assert "1 broken line" in report.errors[0]
    assert store.extract(Model(f"{A}\n{B}")).pending == 0
    assert [len(store.why(fact.id).events) for fact in store.facts()] == [1, 1]


def test_a_line_that_is_always_broken_parks_its_window_and_doubles_nothing(store):
    store.ingest([user("Are backups encrypted?")], session="s", append=True)
    reply = "\n".join([A, '{"type":"observe"}', observe("Backups are encrypted", "Are backups encrypted?")])
    reports = [store.extract(Model(reply)) for _ in range(7)]
    assert reports[-1].model_calls == 0
    assert reports[-1].parked == reports[-1].pending > 0
    assert [len(store.why(fact.id).events) for fact in store.facts()] == [1]
    assert sum(p.verdict == "held" for report in reports for p in report.proposals) == 1


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"```json\n{A}\n", 1),
        (json.dumps([json.loads(A), json.loads(B)], indent=2)[:-30], 1),
        (f"Let me see. Perhaps\n{A}\n", 0),
        (f"{A}\nNo, that is wrong.", 0),
    ],
)
def test_the_lines_of_a_reply_at_its_limit_count_only_without_prose(text, kept):
    assert len(scan(Reply(text=text, model="m", cut_off=True)).objects) == kept


# Lost


def test_a_cut_off_reply_keeps_its_whole_lines(store):
    report = learn(
        store, services(3), lambda prompt: note_services(prompt).rpartition("\n")[0] + '\n{"type":"ob'
    )
    assert len(store.facts()) == 2
    assert report.pending > 0
    assert "cut off" in report.errors[0]
    store.extract(Model(note_services))
    assert [len(store.why(fact.id).events) for fact in store.facts()] == [1, 1, 1]


@pytest.mark.parametrize("notice", ["Your credit is gone until Monday.", "Come back later."])
def test_a_notice_is_no_result(notice):
    done = cli("extract", write_jsonl(Path("chat"), services(1)), "--model", f"command:echo {notice}")
    assert done.exit_code == 3
    assert notice in done.stderr
    assert cli_json("status")["pending"] == 1


def test_a_made_up_id_costs_no_other_line(store):
    report = learn(
        store, services(1), lambda prompt: f"{action('archive', id='qq7')}\n{note_services(prompt)}"
    )
    assert sorted((p.verdict, "qq7" in p.reason) for p in report.proposals) == [
        ("applied", False),
        ("rejected", True),
    ]


def test_thinking_that_never_ends_is_not_nothing_found(store):
    report = store.extract(Model(f"<think>perhaps {NOTHING}"))
    assert len(report.errors) == 1
    assert report.pending == 1


def test_chat_around_the_json_is_no_obstacle(store):
    assert (
        learn(
            store, services(1), lambda prompt: f"Of course!\n```json\n{note_services(prompt)}\n```\nMore?"
        ).added
        == 1
    )


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("content", [" ", "\n", ",", " ; ", ", but ", "...", "-"])
def test_a_fact_with_no_words_is_not_stored_and_stops_no_run(store, content):
    store.ingest([user("Good morning.")])
    fact = {"quote": "Good morning.", "kind": "rule", "content": content, "section": "Decisions"}
    report = store.extract(Model(json.dumps({"facts": [fact], "links": []})))
    assert report.held + report.rejected > 0
    assert store.facts() == []
