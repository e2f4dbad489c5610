"""Proposals that share most words with what was said, and differ in the one that matters."""

import pytest

from helpers import action, contents, learn, observe, say, user

pytestmark = pytest.mark.only_on("sqlite")

CACHE = "We use Varnish for caching."
NO_PUSH = "Never push directly to trunk."


@pytest.mark.parametrize(
    ("fact", "talk", "status"),
    [
        (NO_PUSH, "U: I fixed the push to trunk.", "active"),
        (NO_PUSH, "A: The rule about pushing to trunk is gone.", "active"),
        (NO_PUSH, "U: The rule about pushing to trunk is gone.", "archived"),
        (
            "Never commit keys to the repo.",
            "U: I committed keys to the repo and have removed them.",
            "active",
        ),
        (CACHE, "U: I fixed the Varnish caching bug.", "active"),
        (CACHE, "U: We removed Varnish from the demo.", "active"),
        (CACHE, "U: We don't use Varnish anymore.", "archived"),
        (CACHE, "U: We removed Varnish.", "archived"),
        ("The cart test is flaky.", "U: The cart test is fixed.", "archived"),
        ("The mail service runs on Render.", "U: We shut down the chat service on Render.", "active"),
        ("The chat service runs on Render.", "U: We shut down the chat service on Render.", "archived"),
    ],
)
def test_a_fact_ends_only_on_words_that_end_it(store, fact, talk, status):
    id = store.remember(fact).id
    say(store, talk, action("archive", id=id, quote=talk[3:]))
    assert store.get(id).status == status


@pytest.mark.parametrize(
    ("old", "said"),
    [
        ("Carts expire after 20 minutes.", "We now run 20 workers."),
        ("The staging API listens on port 81.", "The production API listens on port 443."),
        ("The API uses MariaDB.", "The export job now uses MariaDB."),
        ("The mail service runs on Render.", "The mail job now runs on Render."),
        ("Use tabs for recipes.", "Use tabs for tables."),
        (NO_PUSH, "Never push directly to release."),
    ],
)
def test_a_fact_about_another_subject_is_not_replaced(store, old, said):
    id = store.remember(old).id
    say(store, f"U: {said}", action("supersede", id=id, content=said, quote=said))
    assert store.get(id).status == "active"


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("old", "said", "new"),
    [
        ("The default branch is master.", "The default branch is now trunk.", "The default branch is trunk."),
        ("The bundler is webpack.", "No, the bundler is vite.", "The bundler is vite."),
        (
            "Use tabs for indentation.",
            "From now on use spaces for indentation.",
            "Use spaces for indentation.",
        ),
        ("Tests run with mocha.", "Tests run with ava.", "Tests run with ava."),
        (
            "Table names start with x_.",
            "From now on start table names with c_.",
            "Table names start with c_.",
        ),
        (
            "Table names start with x_.",
            "From now on start table names with c_.",
            "Start table names with c_.",
        ),
        ("Table names start with t_.", "Table names start with m_.", "Table names start with m_."),
        ("We use MySQL.", "We switched to MariaDB.", "We use MariaDB."),
    ],
)
def test_a_plain_correction_wins_in_either_order(store, old, said, new, order):
    (first, content), (second, other) = [(user(old, day=1), old), (user(said, day=2), new)][::order]
    learn(store, [first], observe(content, first["content"]))
    (fact,) = store.facts()
    learn(store, [second], action("supersede", id=fact.id, content=other, quote=second["content"]))
    assert contents(store.facts()) == [new]


EITHER = "A: Should we use Kafka or Pulsar for the event log? | U: "


@pytest.mark.parametrize(
    ("talk", "content", "verdict"),
    [
        (EITHER + "Pulsar", "The event log uses Pulsar.", "applied"),
        (EITHER + "Pulsar", "The event log uses Kafka.", "held"),
        (EITHER + "yes", "The event log uses Kafka.", "held"),
        (EITHER + "the second", "The event log uses Kafka.", "held"),
        (EITHER + "not Kafka", "The event log uses Kafka.", "held"),
        ("A: Should I use tabs or spaces? | U: Use spaces.", "The project uses tabs.", "held"),
        ("A: Which port does the API listen on? | U: 8100", "The API listens on port 8100.", "applied"),
        ("A: Shall we log to Kafka? | U: yes but not yet", "We log to Kafka.", "held"),
        ("U: FYI the shop is hosted on Render.", "The shop is hosted on Render.", "applied"),
        ("U: Ivo is away. | U: Mira owns the mail service.", "Ivo owns the mail service.", "held"),
        ("U: Backups in Production niemals deaktivieren.", "Backups in Production deaktivieren.", "held"),
        ("U: We use MariaDB 11 in production.", "We use MariaDB 11.", "applied"),
        ("U: Errors go to Sentry.", "Errors are sent to Sentry.", "applied"),
        ("U: Emails go via SES.", "Emails are sent via SES.", "applied"),
        ("U: Our CI runs on GitHub Actions.", "CI runs on GitHub Actions.", "applied"),
        ("U: The API uses GraphQL, please add a resolver.", "The API uses GraphQL.", "applied"),
        ("U: Temporary files go in /var/tmp/app.", "Temporary files go in /var/tmp/app.", "applied"),
        ("U: The assistant service uses port 90.", "The assistant service uses port 90.", "applied"),
        ("U: Keep the readme up to date.", "Keep README.md up to date.", "held"),
        ("U: We host on Fly.", "The project is hosted on Fly.io.", "held"),
        ("U: Use lowercase with underscores for function names.", "Function names use snake_case.", "held"),
        ("U: We cap the retries.", "Retries are capped by RETRY_LIMIT.", "rejected"),
    ],
)
def test_a_new_fact_is_what_was_said(store, talk, content, verdict):
    (proposal,) = say(store, talk, observe(content, talk.rpartition("U: ")[2])).proposals
    assert proposal.verdict == verdict, proposal.reason


@pytest.mark.parametrize(
    ("said", "content", "verdict"),
    [
        ("Ivo, I own the mail service.", "Ivo owns the mail service.", "held"),
        ("Ivo, I own the mail service.", "Mira owns the mail service.", "applied"),
        ("Ivo owns the mail service.", "Mira owns the mail service.", "held"),
        ("Mail is owned by Ivo.", "Mira owns mail.", "held"),
        ("I report to Ivo.", "Ivo reports to Mira.", "held"),
        ("I report to Ivo.", "Mira reports to Ivo.", "applied"),
        ("I own mail and Ivo owns search.", "Mira owns search.", "held"),
        ("I own mail and Ivo owns search.", "Ivo owns search.", "applied"),
    ],
)
def test_in_a_group_a_fact_is_about_the_one_of_whom_it_was_said(store, said, content, verdict):
    talk = [user("Hi all.", name="Ivo"), user(said, name="Mira")]
    (proposal,) = learn(store, talk, observe(content, said)).proposals
    assert proposal.verdict == verdict, proposal.reason


@pytest.mark.parametrize(
    ("said", "content", "verdict"),
    [
        ("The audit starts tomorrow.", "The audit starts on Tuesday.", "applied"),
        ("The audit starts tomorrow.", "The audit starts on Wednesday.", "held"),
        ("The audit starts on Friday.", "The audit starts on 6 March 2026.", "applied"),
        ("The audit starts on Friday.", "The audit starts on 27 February 2026.", "held"),
        ("The audit began on Friday.", "The audit began on 27 February 2026.", "applied"),
    ],
)
def test_a_weekday_is_counted_from_the_day_of_speaking(store, said, content, verdict):
    monday = user(said, timestamp="2026-03-02T10:00Z")
    (proposal,) = learn(store, [monday], observe(content, said)).proposals
    assert proposal.verdict == verdict, proposal.reason
