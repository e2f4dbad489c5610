import json
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from unittest.mock import patch

import numpy
import pytest

from factstore import FactStore, FactStoreError
from helpers import (
    Model,
    action,
    assistant,
    claude,
    contents,
    conversation,
    learn,
    observe,
    store_bytes,
    stored_messages,
    tool_result,
    tool_use,
    user,
    write_jsonl,
)

REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def shown(store):
    model = Model()
    store.extract(model)
    return "\n".join(model.prompts)


def test_claude_code_tells_people_from_the_harness(store, tmp_path):
    queued = {"type": "queue-operation", "sessionId": "s1", "timestamp": "2026-03-01T10:00:09Z"}
    records = [
        {"type": "file-history-snapshot"},
        claude(1, "user", "<system-reminder>HARNESS one</system-reminder>Fix the cart"),
        claude(2, "user", "HARNESS two", isMeta=True),
        claude(3, "user", "<command-name>/go</command-name><command-args>keep commits small</command-args>"),
        claude(
            4, "assistant", [{"type": "thinking", "thinking": "HARNESS"}, {"type": "text", "text": "On it"}]
        ),
        claude(5, "assistant", tool_use("a", "Edit", file_path="/code/shop/cart.py")),
        claude(6, "user", tool_result("a", "HARNESS three")),
        claude(7, "assistant", tool_use("b", "Write", file_path="/code/shop/refused.py")),
        claude(8, "user", tool_result("b", REFUSAL + "No new files", failed=True)),
        {**queued, "operation": "enqueue", "content": "And be quick"},
        {**queued, "operation": "remove"},
        claude(10, "user", "HARNESS four", isCompactSummary=True),
        claude(11, "user", "HARNESS five", isSidechain=True),
        claude(12, "assistant", "HARNESS six", isSidechain=True),
        {"type": "hologram"},
    ]
    ingested = store.ingest(write_jsonl(tmp_path / "s.jsonl", records))
    assert ingested.unknown_records == {"hologram": 1}
    (session,) = store.sessions()
    assert session.id == "s1"
    assert session.agent == "claude-code"
    assert session.cwd == "/code/shop"
    assert session.user_messages == 1
    assert session.tool_calls == 2
    assert session.files_changed == ["cart.py"]
    prompt = shown(store)
    assert "HARNESS" not in prompt
    for words in ("Fix the cart", "keep commits small", "No new files", "And be quick"):
        assert f"[user, Sunday 2026-03-01]\n{words}" in prompt
    assert "[tool call] Edit: /code/shop/cart.py" in prompt


def test_moved_grown_and_forked_transcripts_add_only_what_is_new(store, tmp_path):
    records = [claude(1, "user", "yes"), claude(2, "assistant", "ok"), claude(3, "user", "yes")]
    fork = [{**record, "sessionId": "fork"} for record in [*records, claude(4, "user", "other")]]
    states = [records[:2], records[:2], records, fork]
    assert [store.ingest(write_jsonl(tmp_path / f"{n}", r)).messages for n, r in enumerate(states)] == [
        2,
        0,
        1,
        1,
    ]


HISTORY = [user("one"), assistant("ok"), user("yes"), assistant("two"), user("three"), assistant("four")]


@pytest.mark.parametrize(
    ("resent", "new"),
    [
        (HISTORY, 0),
        (HISTORY[:3], 0),
        (HISTORY[2:5], 0),
        ([*HISTORY, user("yes"), assistant("ok")], 2),
        ([*HISTORY[-1:], user("five")], 1),
        ([user("Summary so far"), *HISTORY[4:], user("five")], 2),
        ([{"role": "system", "content": "It is Tuesday"}, *HISTORY[2:], user("five")], 2),
        ([*HISTORY[:5], assistant("regenerated")], 1),
        ([user("yes"), assistant("five")], 2),
    ],
)
def test_a_resent_list_adds_only_its_new_part(store, resent, new):
    store.ingest(HISTORY, session="s")
    assert store.ingest(resent, session="s").messages == new
    assert store.ingest(resent, session="s").messages == 0


def test_append_takes_all_as_new(store):
    assert [store.ingest([user("yes")], session="s", append=True).messages for _ in range(2)] == [1, 1]


def test_list_files_are_known_by_their_content(store, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"messages": HISTORY[:4]}, indent=2))
    assert store.ingest(tmp_path / "a.json").messages == 4
    assert store.ingest(write_jsonl(tmp_path / "b.jsonl", HISTORY[1:])).messages == 2
    assert len(store.sessions()) == 1
    assert store.ingest([HISTORY[0], assistant("another chat")]).messages == 2
    assert len(store.sessions()) == 2


def test_a_list_with_something_else_in_it_is_refused_whole(store):
    with pytest.raises(FactStoreError, match="Message 2"):
        store.ingest([user("fine"), "not a message"], session="s")
    assert store.sessions() == []


@pytest.mark.parametrize("histories", [["ABC", "ABCDE", "ABCxE"], ["ABC", "ABxD", "ABxy", "ABxyE"]])
def test_an_edited_history_doubles_nothing(store, db, histories):
    for history in histories:
        store.ingest(map(user, history), "s")
    assert sorted(text for _, text in stored_messages(db)) == sorted(set("".join(histories)))


def test_a_backfilled_list_doubles_nothing_when_it_grows(store, db):
    days = [user(f"Day {day}", day) for day in range(1, 7)]
    for history in (days[2:4], days[:4], days[:5], days):
        store.ingest(history, "s")
    assert sorted(text for _, text in stored_messages(db)) == [day["content"] for day in days]


def test_text_of_a_kind_of_str_is_text(store, db):
    store.ingest([{"role": StrEnum("Role", ["USER"]).USER, "content": numpy.str_("Hello")}])
    assert stored_messages(db) == [("prompt", "Hello")]


def test_a_message_that_grows_is_whole_after_a_failed_write_and_the_rules_see_its_end(store, db):
    begun = [user("Hello"), user("About the billing.")]
    grown = [begun[0], user("About the billing. Never delete an invoice.")]
    store.ingest(begun, "s")
    store.extract("none")
    with (
        patch("factstore.storage.tables.messages.rewrite", side_effect=KeyboardInterrupt),
        suppress(KeyboardInterrupt),
    ):
        store.ingest(grown, "s")
    store.ingest(grown, "s")
    assert stored_messages(db)[1:] == [("prompt", grown[1]["content"])]
    assert store.extract("none").added == 1


def texts(db):
    return [text for _, text in stored_messages(db)]


def added(store, calls, session="s"):
    return [store.ingest(call, session).messages for call in calls]


def chat(*said):
    """The user and the assistant take turns."""
    return [(assistant if n % 2 else user)(text) for n, text in enumerate(said)]


DOSES = [[user("I take 10 mg.")], [user("I take 20 mg.")], [user("I take 10 mg.")]]


@pytest.mark.parametrize(
    ("calls", "new"),
    [
        (DOSES, [1, 1, 1]),
        ([*DOSES, DOSES[-1]], [1, 1, 1, 0]),
        ([chat("a", "ok"), chat("b", "ok"), chat("a", "ok"), chat("a", "fine")], [2, 2, 2, 2]),
        ([chat("a", "1"), chat("b", "2"), chat("a", "1", "b", "2", "c")], [2, 2, 1]),
        ([chat("a", "1"), chat("a", "1", "b", "2"), chat("a", "1")], [2, 2, 0]),
        ([chat("a", "1"), chat("a", "2"), chat("a", "2", "b")], [2, 1, 1]),
        ([[user("a", 1)], [user("b", 2)], [user("a", 1)], [user("a", 3)]], [1, 1, 0, 1]),
        ([[user("a", id="1")], [user("a", id="2")], [user("a", id="1")]], [1, 1, 0]),
        ([[user("a", 1, id="1")], [user("a", 2, id="1")]], [1, 0]),
        ([chat("a", "Let"), chat("a", "Let me see"), chat("a", "Let")], [2, 0, 0]),
    ],
)
def test_words_said_again_are_told_from_a_resend(store, calls, new):
    assert added(store, calls) == new


def test_turns_sent_at_once_all_arrive(store, db):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: store.ingest(chat(f"Question {n}", "ok"), "s"), range(12)))
    assert texts(db).count("ok") == 12


def test_a_file_is_not_doubled_in_a_session_that_is_fed_turn_by_turn(store, tmp_path):
    first, second = (write_jsonl(tmp_path / name, chat(name, "ok")) for name in "ab")
    assert added(store, [first, second, first, second]) == [2, 2, 0, 0]


def test_a_forgotten_turn_does_not_return(store):
    added(store, DOSES[:2])
    store.forget(session="s")
    assert added(store, [DOSES[0], [user("Hello")], DOSES[1]]) == [0, 1, 0]


def test_unnamed_lists_that_begin_alike_each_continue_their_own_session(store):
    talks = [["hi", "Hello! How can I help?", f"I am {name}", "ok"] for name in ("Ann", "Bo", "Cy")]
    assert added(store, [chat(*talk) for talk in talks], None) == [4, 4, 4]
    assert added(store, [chat(*talk, "thanks", "bye") for talk in talks], None) == [2, 2, 2]
    assert added(store, [chat(*talk, "thanks", "Bye now") for talk in talks], None) == [1, 1, 1]
    assert added(store, [chat(*talk) for talk in talks], None) == [0, 0, 0]
    assert [session.user_messages for session in store.sessions()] == [3, 3, 3]


def test_an_unnamed_list_continues_after_a_summary(store):
    assert added(store, [HISTORY, [user("Summary"), *HISTORY[4:], user("five")]], None) == [6, 2]


PEANUTS, WALNUTS = "I am allergic to peanuts.", "I am allergic to walnuts."


def note_allergies(prompt):
    found = [observe(text) for text in (PEANUTS, WALNUTS) if text in conversation(prompt)]
    return "\n".join(found) or '{"type":"none"}'


@pytest.mark.parametrize("session", ["s", None])
@pytest.mark.parametrize("learned", [True, False])
def test_an_edit_under_the_same_id_replaces_the_earlier_text(store, session, learned):
    old, new = ([user("Hello", id="1"), user(text, id="2")] for text in (PEANUTS, WALNUTS))
    store.ingest(old, session)
    if learned:
        store.extract(Model(note_allergies))
    assert added(store, [new, new], session) == [1, 0]
    assert store.facts() == []
    store.extract(Model(note_allergies))
    assert contents(store.facts()) == [WALNUTS]
    assert store.search("peanuts") == []
    assert store.status(probe=False, verify=True).faults == []


def test_an_edit_keeps_a_fact_that_has_other_evidence(store):
    for session in ("s", "other"):
        store.ingest([user(PEANUTS, id="1")], session)
    store.extract(Model(note_allergies))
    store.ingest([user("Hello", id="1")], "s")
    assert [(fact.content, fact.reinforcements) for fact in store.facts()] == [(PEANUTS, 1)]


def test_an_edit_drops_what_is_held_from_the_earlier_text(store):
    store.ingest([user(PEANUTS, id="1")], "s")
    assert store.extract(Model(observe("The user is not allergic to peanuts.", PEANUTS))).held == 1
    store.ingest([user(WALNUTS, id="1")], "s")
    assert store.status(probe=False).held == 0


def test_a_reply_about_text_that_was_edited_meanwhile_is_not_applied(store):
    def edit_and_reply(prompt):
        store.ingest([user(WALNUTS, id="1")], "s")
        return note_allergies(prompt)

    store.ingest([user(PEANUTS, id="1")], "s")
    store.extract(Model(edit_and_reply))
    assert contents(store.facts(status="all")) == [WALNUTS]


def test_a_message_that_grows_under_its_id_keeps_what_it_taught(store, db):
    begun, grown = ([user(text, id="1"), assistant("ok", id="2")] for text in (PEANUTS, f"{PEANUTS} Badly."))
    store.ingest(begun, "s")
    store.extract(Model(note_allergies))
    assert added(store, [grown, grown]) == [0, 0]
    assert texts(db) == [f"{PEANUTS} Badly.", "ok"]
    assert contents(store.facts()) == [PEANUTS]


def test_an_edit_does_not_bring_back_a_forgotten_message(store):
    store.ingest([user(PEANUTS, id="1")], "s")
    store.forget(session="s")
    assert store.ingest([user(f"Note: {PEANUTS}", id="1")], "s").messages == 0


def test_a_list_file_too_large_to_hold_is_read_whole(store, db, tmp_path, monkeypatch):
    monkeypatch.setattr("factstore.ingest.fingerprints._KEPT_TEXT", 8)
    files = [write_jsonl(tmp_path / f"{n}.jsonl", HISTORY[:n]) for n in (4, 6)]
    assert added(store, files, None) == [4, 2]
    assert texts(db) == [message["content"] for message in HISTORY]


def test_a_history_resent_to_a_store_of_release_1_adds_nothing():
    shutil.copy(Path(__file__).parents[1] / "formats/1/store.db", "old.db")
    march = [user("Invoices are never deleted. Would Redis help?", 2), assistant("Noted.", 2)]
    with FactStore("old.db") as store:
        assert added(store, [march, [*march, user("Thanks")]], "march") == [0, 1]


def sliding_window(history):
    return history[-8:]


def opening_and_window(history):
    return history[:2] + history[2:][-8:]


def last_turn(history):
    return history[-2:]


@pytest.mark.parametrize("send", [list, sliding_window, opening_and_window, last_turn])
@pytest.mark.parametrize("seed", range(6))
def test_a_client_that_retries_and_regenerates_loses_and_doubles_nothing(store, db, send, seed):
    chance, history, said = random.Random(seed), [], []
    for turn in range(30):
        # Every third turn is one of a kind. A window of nothing but repeats could not be told from a retry.
        words = [chance.choice(["yes", "go on"]), chance.choice(["ok", "done"])]
        if turn % 3 == 0 or (send is last_turn and words == said[-2:]):
            words[0] = f"Question {turn}."
        history += chat(*words)
        said += words
        added(store, [send(history)] * chance.choice([1, 1, 2]))
        if send is not last_turn and chance.random() < 0.2:
            history[-1] = assistant(f"Another answer {turn}.")
            said.append(history[-1]["content"])
            added(store, [send(history)] * chance.choice([1, 2]))
    assert texts(db) == said
    assert store.ingest(history, "s").messages == 0


@pytest.mark.parametrize("session", [None, "s"])
def test_a_string_never_opens_a_file(store, tmp_path, session):
    path = write_jsonl(tmp_path / "private.jsonl", [user("Hello")])
    with pytest.raises(FactStoreError, match=r"Path\(") as refusal:
        store.ingest(str(path), session)
    assert "private" not in str(refusal.value)
    assert store.sessions() == []


# Junk


def test_the_system_prompt_is_not_stored(store):
    report = learn(
        store,
        [{"role": "system", "content": "Keep answers short."}, user("Hi")],
        observe("Keep answers short"),
    )
    assert report.rejected == 1
    assert store.facts() == []


def test_injected_memory_is_not_learned_again(store):
    fact = store.remember("Invoices are never deleted")
    learn(
        store,
        [user(f"{store.context('invoices')}\ncontinue")],
        action("reinforce", id=fact.id, quote=fact.content),
    )
    assert store.facts() == [fact]


def test_a_token_is_in_no_byte_and_no_request(store, db):
    token = "ghp_" + "x7Yz" * 9
    records = [
        claude(1, "user", f"Use {token}"),
        claude(2, "assistant", tool_use("t", "Bash", command=f"login {token}")),
    ]
    store.ingest(
        write_jsonl(
            Path("chat"),
            [*records, claude(3, "user", tool_result("t", token), toolUseResult={"stdout": token})],
        )
    )
    store.extract(model := Model())
    assert b"x7yzx7yz" not in (store_bytes(db) + repr(model.prompts + model.episode_prompts).encode()).lower()


def test_a_second_import_adds_nothing(store):
    facts = [store.remember(f"Rule {n} holds") for n in range(3)]
    store.exchange.export("facts.jsonl")
    for target in (store, store.scoped("other")) * 2:
        target.exchange.import_("facts.jsonl")
        assert target.facts() == facts
