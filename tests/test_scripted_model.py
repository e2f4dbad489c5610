"""`ScriptedModel` tells the kinds of request apart."""

import json

import pytest

from factstore import FactStore
from factstore.jobs import prompts
from factstore.testing import ScriptedModel
from helpers import observe, user

SAID = "Invoices are never deleted"


@pytest.mark.parametrize(
    "change",
    [
        lambda messages: messages,
        lambda messages: json.loads(json.dumps(messages)),
        lambda messages: [{"role": "system", "content": 'Give a "verdict".'}, *messages],
    ],
    ids=["passed on", "copied", "added to"],
)
def test_it_can_be_wrapped(store, change):
    model = ScriptedModel(observe(SAID))
    store.ingest([user(SAID)], "s")
    assert store.extract(lambda messages: model(change(messages))).added == 1
    assert len(model.prompts) == 1
    assert [episode.title for episode in store.episodes()] == ["A title"]


def test_the_names_of_sections_do_not_mislead_it():
    with FactStore(":memory:", sections=['The "verdict"', 'The "narrative"']) as store:
        store.ingest([user(SAID)], "s")
        assert store.extract(ScriptedModel(observe(SAID))).added == 1


def test_a_conversation_that_quotes_a_prompt_does_not_mislead_it(store):
    store.ingest([user(prompts.instructions("episode")), user(SAID)], "s")
    assert store.extract(ScriptedModel(observe(SAID))).added == 1
