"""What the built-in rules learn when there is no model."""

from itertools import permutations

import pytest

from factstore import FactStore
from helpers import Model, contents, observe, user


def learned(store, said):
    store.ingest([user(said)], session="s")
    store.extract("none")
    return sorted(contents(store.facts()))


@pytest.mark.parametrize(
    ("said", "section"),
    [
        ("Never edit a released migration.", "Constraints"),
        ("Whenever you add a route, document it in the changelog.", "Constraints"),
        ("Refunds are always paid to the original card.", "Constraints"),
        ("Every table needs a primary key.", "Constraints"),
        ("The installer must work offline.", "Constraints"),
        ("Error messages should name the remedy.", "Constraints"),
        ("Wildcard imports are not allowed.", "Constraints"),
        ("House rule: one assertion in each test.", "Constraints"),
        ("Two people approve a release, no exceptions.", "Constraints"),
        ('The footer must read "Could this be any cheaper? We think not."', "Constraints"),
        ("We decided to keep the monolith.", "Decisions"),
        ("We don't support Internet Explorer.", "Decisions"),
        ("Fixtures live in spec/data.", "Decisions"),
        ("Distances are metres everywhere.", "Decisions"),
    ],
)
def test_a_lasting_statement_becomes_a_fact(store, said, section):
    assert learned(store, said) == [said]
    assert store.facts()[0].section == section


@pytest.mark.parametrize(
    "said",
    [
        "Add a retry to the uploader, errors must be logged.",
        "We should rename the helper.",
        "The button should be blue.",
        "This must be merged before lunch.",
        "List the largest files in this repo.",
        "Never mind the tests. Never do that. It always crashes on start.",
        "Uploads always fail on the second try.",
        "The callback is never called.",
        "should migrations always be reversible",
        "Migrations must be reversible?",
        "Maybe every table needs a primary key.",
        "Always skip the linter for now.",
        "At my last job, we never wrote tests.",
        "The file says:\n```\nAlways wash your hands\n```",
        "> Remember that cookies expire.",
        'A blog had this: "Tests are slow. Never write any. Ship often."',
        "Never log the request body. " + "Then build the next screen. " * 100,
        "Remember that ████ is shared with QA.",
        "remember that bug from yesterday?",
        "Remember:\n```\nmake lint\n```\nNow go on.",
        "remember to run the tests after this",
        "I remember that the build was slow.",
        "The form should remember that the box was ticked.",
    ],
    ids=lambda said: said[:40],
)
def test_other_talk_gives_no_fact(store, said):
    assert learned(store, said) == []


def test_the_evidence_is_the_sentence_without_its_lead_in(store):
    said = "```\nmake lint\n```\nThat failed. ok, always run the linter first"
    assert learned(store, said) == ["Always run the linter first"]
    (event,) = store.why(store.facts()[0].id).events
    assert event.evidence.quote == "always run the linter first"
    assert event.evidence.start == said.index("always")


@pytest.mark.parametrize("profile", ["project", "person"])
@pytest.mark.parametrize(
    ("said", "facts"),
    [
        ("Remember that QA shares staging.", ["QA shares staging."]),
        ("remember: UTC", ["UTC"]),
        ("One thing to remember:\n* VAT is included", ["VAT is included"]),
        ("Please remember that I might be away today", ["I might be away today"]),
        ("please remember I work nights", ["I work nights"]),
        ("Fix the cart, and remember that VAT is included.", ["VAT is included."]),
        ("Could you remember that QA shares staging?", ["QA shares staging"]),
        ("Remember that QA shares staging, ok?", ["QA shares staging"]),
        ("Remember that EU shops, e.g. Lyon, close early.", ["EU shops, e.g. Lyon, close early."]),
        ("Remember that Dr. Ito signs in the U.S. East office.", ["Dr. Ito signs in the U.S. East office."]),
        ("Remember that QA shares staging, can you fix the job?", ["QA shares staging"]),
        ("Remember that URLs with ? must be escaped.", ["URLs with ? must be escaped."]),
        ("QA shares staging. Remember that.", ["QA shares staging."]),
        ("QA shares staging, remember that", ["QA shares staging"]),
        (
            "Remember:\n- QA shares staging\n- VAT is included\nNow go on.",
            ["QA shares staging", "VAT is included"],
        ),
        ("Remember:\n1. QA shares staging\n2. VAT is included", ["QA shares staging", "VAT is included"]),
        ("Build the next screen. " * 120 + "Remember that VAT is included.", ["VAT is included."]),
    ],
    ids=lambda value: value[-40:] if isinstance(value, str) else "",
)
def test_what_the_user_asks_to_remember_always_becomes_a_fact(db, profile, said, facts):
    prefix = "The user said: " if profile == "person" else ""
    with FactStore(db, profile=profile) as store:
        assert learned(store, said) == [prefix + fact for fact in facts]


def test_of_a_person_only_what_lasts_is_kept(db):
    with FactStore(db, profile="person") as store:
        said = "I live in Porto. I prefer tea today. Never mind the weather."
        assert learned(store, said) == ["The user said: I live in Porto."]


@pytest.mark.parametrize("after_each", [True, False])
@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("last", ["pnpm", "npm"])
def test_a_chain_of_corrections_ends_alike_in_any_order(store, order, after_each, last):
    said = [
        "Always use npm for installs.",
        "Always use yarn instead of npm for installs.",
        f"Always use {last} instead of yarn for installs.",
    ]
    for n in order:
        store.ingest([user(said[n], day=n + 1)], session=f"s{n}")
        if after_each:
            store.extract("none")
    store.extract("none")
    assert contents(store.facts()) == [said[2]]
    assert sorted(contents(store.facts(status="superseded"))) == said[:2]


def test_a_correction_for_one_purpose_leaves_another_alone(store):
    store.remember("We use Redis for sessions.")
    assert len(learned(store, "Always use Memcached instead of Redis for page caching.")) == 2


def test_what_a_named_speaker_says_of_themselves_has_their_name(store):
    store.ingest([user("Remember that I own billing.", name=name) for name in ("Ivo", "Mira")])
    store.extract("none")
    assert sorted(contents(store.facts())) == ["Ivo said: I own billing.", "Mira said: I own billing."]


def test_a_correction_that_fits_several_facts_retires_none(store):
    store.remember("The docs are built with yarn")
    store.remember("The app is built with yarn")
    assert len(learned(store, "Always use pnpm instead of yarn.")) == 3


@pytest.mark.parametrize("order", [1, -1])
def test_a_rule_corrects_an_earlier_one_in_either_order(store, order):
    said = [
        user("Always install packages with yarn.", day=1),
        user("Use pnpm instead of yarn from now on.", day=2),
    ]
    for message in said[::order]:
        store.ingest([message])
        store.extract("none")
    assert contents(store.facts()) == ["Use pnpm instead of yarn from now on."]


@pytest.mark.parametrize("correction", ["Deploy on Fridays", None])
def test_a_rule_that_the_user_retired_does_not_come_back_in_a_models_words(store, correction):
    store.ingest([user("Always deploy the shop on Mondays.", day=1)])
    id = store.extract("none").proposals[0].fact
    store.supersede(id, correction) if correction else store.archive(id)
    store.extract(Model(observe("Shop deploys happen on Mondays", "Always deploy the shop on Mondays")))
    assert contents(store.facts()) == [correction] * bool(correction)
