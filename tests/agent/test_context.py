"""What `context` quotes from the conversations."""

import json

import pytest

from factstore import FactStore
from helpers import Model, assistant, observe, user

SAID = "Our warehouse is in Oslo. Spring is late there."


def learn(store):
    store.ingest([user(SAID, 1)], "s")
    store.extract(
        Model(observe("The warehouse is in Oslo", "Our warehouse is in Oslo")), episode_model="none"
    )
    return store.facts()[0]


def test_a_passage_has_its_speakers_name(store):
    store.ingest([user("I bring the tent", 3, name="Ada"), assistant("A tent it is", 3, name="Bot")], "s")
    assert "- 2026-03-03 Ada: I bring the tent\n- 2026-03-03 Bot (assistant): A" in str(store.context("tent"))


def test_the_sentence_that_a_shown_fact_came_from_is_not_repeated(store):
    learn(store)
    text = str(store.context("Oslo"))
    assert text.count("Oslo") == 1
    assert "user: … Spring is late there." in text


@pytest.mark.parametrize("query", ["spring", ""])
@pytest.mark.parametrize("replacement", [None, "The depot is in Bergen"])
def test_the_words_of_a_retired_fact_are_marked(store, query, replacement):
    fact = learn(store)
    if replacement:
        store.supersede(fact.id, replacement)
    else:
        store.archive(fact.id)
    text = str(store.context(query))
    (line,) = [line for line in text.splitlines() if "Oslo" in line]
    assert "out of date" in line
    assert ("Bergen" in text) == bool(replacement)


def test_a_query_for_an_early_version_gives_the_last_one_once(store):
    fact = store.remember("Zebra limit 0")
    for n in range(1, 6):
        fact = store.supersede(fact.id, f"{'Zebra' if n < 5 else 'Okapi'} limit {n}")
    assert store.context("zebra").facts == [fact.id]


def test_a_decision_is_shown_whole_with_its_amendment(store):
    asides = [assistant(f"Step {n} is done. " + "Nothing else has changed. " * 30, 1) for n in range(8)]
    settled = "Settled. " + " ".join(f"Size {n} gets {n * 7} pixels of padding all round." for n in range(15))
    store.ingest(
        [user("Thumbnails look blurry", 1), *asides, user("PNG only", 1), assistant(settled, 1)], "a"
    )
    store.ingest([user("About thumbnails again", 8), assistant("Yes?", 8), user("WebP from now on", 8)], "b")
    text = str(store.context("the thumbnails are blurry", 600))
    assert text.index("PNG only") < text.index(settled) < text.index("WebP from now on")


def test_a_models_episode_comes_last_and_the_session_in_hand_can_be_left_out(store):
    store.ingest([user("The importer hangs on big files", 1), assistant("It streams now", 1)], "s")
    episode = json.dumps({"title": "Importer", "narrative": "Made the importer stream."})
    store.extract(Model('{"type":"none"}'), episode_model=lambda _: episode)
    assert (
        str(store.context("importer")).splitlines()[-2] == "- 2026-03-01 Importer: Made the importer stream."
    )
    assert not store.context("importer", exclude_session="s")
    assert not store.context(exclude_session="s")


def test_with_nothing_relevant_there_are_only_the_standing_facts(db):
    def faintly_alike(texts):
        return [[1, 0] if "zebra" in text else [0.25, 0.97] for text in texts]

    with FactStore(db, embedder=faintly_alike) as store:
        rule = store.remember("Invoices stay", "Constraints")
        learn(store)
        context = store.context("zebra stripes")
    assert context.facts == [rule.id]
    assert "Oslo" not in str(context)
