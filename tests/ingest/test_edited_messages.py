"""A message that is edited under the same id."""

import re

import pytest

from helpers import (
    NOTHING,
    Model,
    assistant,
    claude,
    contents,
    conversation,
    observe,
    store_bytes,
    stored_messages,
    user,
    write_jsonl,
)

PEANUTS, WALNUTS = "I am allergic to peanuts.", "I am allergic to walnuts."
ELM, OAK = "Always ship to 12 Elm Street.", "Always ship to 9 Oak Road."


def note_statements(prompt):
    found = re.findall(r"(?:I am allergic|Always) [^.?\n]*+(?!\?)\.?", conversation(prompt))
    return "\n".join(map(observe, found)) or NOTHING


def learn(store, *calls, session="a"):
    """Ingest and extract each call in turn. Return the active facts."""
    for call in calls:
        store.ingest(call, session)
        store.extract(Model(note_statements))
    return sorted(contents(store.facts()))


def edits(*texts, then=()):
    return [[user(text, id="1"), *then] for text in texts]


@pytest.mark.parametrize("then", [[], [assistant("Noted.", id="2"), user("Thanks", id="3")]])
def test_the_latest_edit_wins_however_often_it_goes_back(store, then):
    for text in (PEANUTS, WALNUTS, PEANUTS, WALNUTS, PEANUTS):
        assert learn(store, *edits(text, then=then)) == [text]
    assert store.ingest([user(PEANUTS, id="1"), *then], "a").messages == 0
    assert store.search("walnuts") == []
    assert store.status(probe=False, verify=True).faults == []


def test_an_edit_back_with_a_new_reply_wins(store):
    texts = (PEANUTS, WALNUTS, PEANUTS)
    calls = [[user(text, id="1"), assistant("Noted.", id=f"r{n}")] for n, text in enumerate(texts)]
    assert learn(store, *calls) == [PEANUTS]


def test_an_edit_back_wins_in_a_session_that_is_fed_turn_by_turn(store):
    assert learn(store, *edits(PEANUTS, WALNUTS), [assistant("Noted.", id="2")], *edits(PEANUTS)) == [PEANUTS]


@pytest.mark.parametrize("at_once", [True, False])
def test_an_older_history_does_not_flip_an_edit_back(store, at_once):
    old, new = edits(PEANUTS, WALNUTS)
    longer = [*new, assistant("Noted.", id="2")]
    assert learn(store, old, longer if at_once else new, longer, old) == [WALNUTS]


def test_an_older_timestamp_does_not_flip_an_edit_back(store):
    old, new = [user(PEANUTS, 1, id="1")], [user(WALNUTS, 2, id="1")]
    assert learn(store, old, new, old) == [WALNUTS]


def test_a_file_that_is_read_again_does_not_flip_an_edit_back(store, tmp_path):
    old, new = edits(PEANUTS, WALNUTS)
    file, copy = (write_jsonl(tmp_path / name, old) for name in ("chat.jsonl", "copy.jsonl"))
    assert learn(store, file, new, file, copy) == [WALNUTS]


def test_a_file_that_is_edited_back_wins(store, tmp_path):
    for text in (PEANUTS, WALNUTS, PEANUTS):
        assert learn(store, write_jsonl(tmp_path / "chat.jsonl", [user(text, id="1")])) == [text]


def test_an_extension_can_be_edited_back(store):
    for text in ["Always use port 80", "Always use port 8080"] * 3:
        assert learn(store, *edits(text)) == [text]


@pytest.mark.parametrize(
    ("before", "added", "facts"),
    [
        ("Always use port 80", "80", ["Always use port 8080"]),
        ("I am allergic to nuts", "? No, I am not.", []),
        (f"{ELM} Always use port 80", "80", [ELM, "Always use port 8080"]),
    ],
)
def test_text_added_to_an_unfinished_sentence_takes_back_what_it_taught(store, before, added, facts):
    assert learn(store, *edits(before, before + added)) == facts


@pytest.mark.parametrize("added", [" Thanks.", "\nThanks."])
def test_text_added_after_a_finished_sentence_takes_nothing_back(store, added):
    learn(store, *edits(ELM))
    store.ingest([user(ELM + added, id="1")], "a")
    assert contents(store.facts()) == [ELM]


def test_only_the_last_sentence_is_taken_back(store):
    learn(store, *edits(f"{ELM} Always use port 80"))
    store.ingest([user(f"{ELM} Always use port 8080", id="1")], "a")
    assert contents(store.facts()) == [ELM]


def test_the_rules_read_an_extended_sentence_again(store):
    for text in ("Always use port 80", "Always use port 8080"):
        store.ingest([user(text, id="1")], "a")
        store.extract("none")
    assert [fact.content.rstrip(".") for fact in store.facts()] == ["Always use port 8080"]


def test_a_reply_about_a_sentence_that_was_extended_meanwhile_is_not_applied(store):
    def extend_and_reply(prompt):
        store.ingest([user("Always use port 8080", id="1")], "a")
        return note_statements(prompt)

    store.ingest([user("Always use port 80", id="1")], "a")
    store.extract(Model(extend_and_reply))
    assert learn(store, []) == ["Always use port 8080"]


def test_a_streamed_reply_is_stored_and_learned_once(store, db):
    calls = [[user("Hi", id="1"), assistant(ELM[:size], id="2")] for size in (3, 17, len(ELM), 17)]
    assert learn(store, *calls) == [ELM]
    assert stored_messages(db) == [("prompt", "Hi"), ("prose", ELM)]


def test_a_message_that_grows_in_a_transcript_is_stored_and_learned_once(store, db, tmp_path):
    text = "Some words first. " * 20 + ELM
    files = [write_jsonl(tmp_path / f"{n}.jsonl", [claude(1, "user", text[:n])]) for n in (-12, len(text))]
    assert learn(store, *files, files[0], session=None) == [ELM]
    assert stored_messages(db) == [("prompt", text)]


@pytest.mark.parametrize("more", [[], [user("Thanks", id="3")]])
def test_an_unnamed_list_whose_first_message_was_edited_stays_one_session(store, more):
    for text in (PEANUTS, WALNUTS, PEANUTS):
        assert learn(store, *edits(text, then=[assistant("Noted.", id="2"), *more]), session=None) == [text]
    assert len(store.sessions()) == 1


@pytest.mark.parametrize(
    "calls",
    [
        edits(PEANUTS, WALNUTS),
        edits(PEANUTS, ELM, then=[assistant("Noted.", id="2")]),
        [
            [user(PEANUTS, id="1"), assistant("Oh.", id="2")],
            [user(WALNUTS, id="1"), assistant("Ah.", id="2")],
        ],
    ],
)
def test_unnamed_lists_that_only_share_their_ids_stay_apart(store, calls):
    assert len(learn(store, *calls, session=None)) == 2


def test_forget_names_the_text_before_an_edit(store):
    learn(store, *edits(ELM, OAK))
    assert contents(store.forget(store.facts()[0].id).versions) == [ELM]


@pytest.mark.parametrize("named_first", [True, False])
@pytest.mark.parametrize("learned", [True, False])
def test_forget_with_versions_removes_the_text_before_an_edit(store, db, learned, named_first):
    if learned:
        learn(store, *edits(ELM))
    else:
        store.ingest([user(ELM, id="1")], "a")
    learn(store, *edits(OAK))
    (fact,) = store.facts()
    if named_first:
        assert "--versions" in str(store.forget(fact.id))
    assert "--versions" not in str(store.forget(fact.id, versions=True))
    assert learn(store, *edits(ELM)) == []
    assert b"elm street" not in store_bytes(db).lower()


def test_forget_with_versions_removes_what_was_held_from_the_text_before_an_edit(store, db):
    store.ingest([user(ELM, id="1")], "a")
    assert store.extract(Model(observe("Never ship to 12 Elm Street.", ELM))).held == 1
    learn(store, *edits(OAK))
    store.forget(store.facts()[0].id, versions=True)
    assert b"elm street" not in store_bytes(db).lower()


def test_forget_names_the_text_before_an_extension_and_spares_the_other_sentences(store):
    learn(store, *edits(f"{ELM} Always use port 80", f"{ELM} Always use port 8080"))
    (port,) = (fact for fact in store.facts() if "port" in fact.content)
    assert contents(store.forget(port.id).versions) == ["Always use port 80"]
    assert len(store.forget(port.id, versions=True).facts) == 2
    assert contents(store.facts()) == [ELM]
