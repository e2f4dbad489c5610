import json
from contextlib import suppress
from enum import StrEnum
from unittest.mock import patch

import numpy
import pytest

from factstore import FactStoreError
from helpers import Model, assistant, claude, stored_messages, tool_result, tool_use, user, write_jsonl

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
    assert (session.id, session.agent, session.cwd) == ("s1", "claude-code", "/code/shop")
    assert (session.user_messages, session.tool_calls, session.files_changed) == (
        1,
        2,
        ["/code/shop/cart.py"],
    )
    prompt = shown(store)
    assert "HARNESS" not in prompt
    for words in ("Fix the cart", "keep commits small", "No new files", "And be quick"):
        assert f"[user, 2026-03-01]\n{words}" in prompt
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
    store.ingest(begun, "s"), store.extract("none")
    with (
        patch("factstore.storage.messages.rewrite", side_effect=KeyboardInterrupt),
        suppress(KeyboardInterrupt),
    ):
        store.ingest(grown, "s")
    store.ingest(grown, "s")
    assert (stored_messages(db)[1:], store.extract("none").added) == ([("prompt", grown[1]["content"])], 1)
