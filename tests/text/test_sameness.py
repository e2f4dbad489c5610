"""Which texts are one fact."""

import pytest

from helpers import Model, contents, observe, user

pytestmark = pytest.mark.only_on("sqlite")

DIFFERENT = [
    ("The flag is -r.", "The flag is -R."),
    ("Uploads are limited to 10 MB", "Uploads are limited to 10 Mb"),
    ("The laser gives 5mW", "The laser gives 5MW"),
    ("The entry point is src/App.tsx", "The entry point is src/app.tsx"),
    ("Read the key from userId", "Read the key from userID"),
    ("Read the key from API_URL", "Read the key from api_url"),
    ("Set DEBUG=1", "Set debug=1"),
    ("Sizes are in MB", "Sizes are in Mb"),
    ("The branch is `Main`", "The branch is `main`"),
]


@pytest.mark.parametrize(("first", "second"), DIFFERENT)
def test_case_counts_in_code_and_units(store, first, second):
    assert store.remember(first).id != store.remember(second).id


@pytest.mark.parametrize(("first", "second"), DIFFERENT)
def test_an_extracted_fact_does_not_reinforce_its_other_spelling(store, first, second):
    store.remember(first)
    store.ingest([user(second)], "s")
    store.extract(Model(observe(second)))
    assert contents(store.facts()) == [first, second]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("We use PostgreSQL on GitHub.", "we use postgresql on github"),
        ("NEVER deploy after 5 PM", "Never deploy after 5 pm!"),
        ("Pass -R to Chmod", "pass -R to chmod."),
    ],
)
def test_case_counts_nowhere_else(store, first, second):
    assert store.remember(first).id == store.remember(second).id


@pytest.mark.parametrize("new", ["The flag is -R.", "the flag is -r", "The flag is -r!"])
def test_supersede_with_any_other_text_takes_effect_and_travels(store, new):
    store.supersede(store.remember("The flag is -r.").id, new)
    assert contents(store.facts()) == [new]
    assert store.remember(new).reinforcements == 2
    store.exchange.export("memory.jsonl")
    clone = store.scoped("clone")
    clone.exchange.import_("memory.jsonl")
    assert contents(clone.facts()) == [new]
    assert contents(clone.facts(status="superseded")) == ["The flag is -r."]


def test_forget_is_blind_to_case(store):
    store.ingest([user("THE FLAG IS -R")], "s")
    store.forget(store.remember("The flag is -r.").id)
    assert store.search("flag") == []
