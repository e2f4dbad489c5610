"""What a person's context has whatever the query, and what a shared scope adds to it."""

from pathlib import Path

import pytest

from factstore import FactStore
from helpers import cli, git, user

STANDING = {"The user is allergic to walnuts.": "Constraints", "Answer in Polish.": "Preferences"}
REFUNDS = "A refund takes 5 days."


@pytest.fixture
def ola(store, db):
    with FactStore(db, profile="person") as people:
        yield people.scoped("ola")


def start(context):
    """Return the lines of the first part."""
    lines = str(context).split("\n")[3:]
    return lines[: next(n for n, line in enumerate(lines) if not line.startswith("- "))]


def test_standing_facts_lead_every_context_and_stay_as_they_are(ola):
    for text, section in STANDING.items():
        ola.remember(text, section)
    for n in range(30):
        ola.remember(f"The user likes the films of director d{n}.", "Preferences")
    first = start(ola.context("Hello", 300))
    assert [line[2:].partition(" [")[0] for line in first[:2]] == list(STANDING)
    assert len("\n".join(first)) <= 300

    ola.ingest([user("Which films have walnuts in them?")], "s")
    ola.remember("The user likes the films of director d9.", "Preferences")
    ola.remember("The user likes tea.", "Preferences")
    for query in (None, "films", "walnuts", "the films of d29"):
        assert start(ola.context(query, 300)) == first
        assert str(ola.context(query, 300)).count("allergic") == 1
    assert "d29" in str(ola.context("the films of d29", 300))

    ola.remember("The user must not eat gluten.", "Constraints")
    assert "gluten" in start(ola.context("Hello", 300))[1]


def test_with_no_model_an_allergy_and_a_language_stand_before_older_facts(ola):
    for n in range(20):
        ola.remember(f"The user has visited city c{n}.")
    said = ["Answer me in Polish.", "I am allergic to walnuts."]
    ola.ingest([user(" ".join([*said, "Answer me in one word. I live in Gdańsk."]))], "s")
    ola.extract("none")
    assert [fact.content for fact in ola.facts("Constraints")] == [f"The user said: {text}" for text in said]
    assert all(text in line for text, line in zip(said, start(ola.context("Hello", 300))[:2], strict=True))


def test_a_shared_scope_gives_its_facts_only_when_it_is_named(ola):
    handbook = ola.scoped("handbook")
    rule, refunds = handbook.remember("Never promise a date.", "Constraints"), handbook.remember(REFUNDS)
    handbook.remember("Parcels go by rail.")
    handbook.ingest([user("A refund was discussed in private")], "s")
    ola.scoped("piotr").remember("The user waits for a refund.")

    assert not ola.context("my refund")
    found = ola.context("my refund", include_scope="handbook")
    assert found.facts == found.shared == [rule.id, refunds.id]
    assert f"{REFUNDS} [{refunds.id}; shared]" in str(found)
    assert "private" not in str(found)
    assert ola.context(include_scope="handbook").facts == [rule.id]
    assert str(handbook.context("refund", include_scope="handbook")).count(REFUNDS) == 1

    ola.remember("A refund takes 2 days.")
    assert REFUNDS not in str(ola.context("my refund", include_scope="handbook"))


def test_the_command_refuses_a_shared_scope_that_the_store_lacks():
    cli("remember", REFUNDS, "--scope", "handbook")
    assert REFUNDS in cli("context", "refund", "--include-scope", "handbook").stdout
    assert "Did you mean 'handbook'?" in cli("context", "refund", "--include-scope", "handbok").stderr


@pytest.mark.only_on("sqlite")
def test_a_persons_files_are_not_looked_for_on_the_server(ola):
    git("init", "-q")
    Path("Documents").mkdir()
    for person in (ola, ola.scoped("default")):
        person.remember("The user's CV is in Documents/cv.pdf")
        text = f"{person.context('my CV')} {person.context()} {person.recall('my CV')}"
        assert "cv.pdf" in text
        assert "is gone" not in text
