"""`review` in one sitting, as a real process on a real pseudo-terminal."""

import re
import signal
import sys
from pathlib import Path

import pexpect

from factstore import FactStore
from helpers import ASKED, cli, contents, git, observe, say


def hold(store, text):
    say(store, f"U: {text}?", observe(text, text), session=text)


def sit(columns=100):
    review = pexpect.spawn(
        sys.executable,
        ["-m", "factstore", "review"],
        dimensions=(50, columns),
        encoding="utf-8",
        timeout=60,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    review.delaybeforesend = None
    return review


def press(review, key):
    """Wait for the prompt, press the key, and return what was shown before."""
    review.expect_exact("\n> ")
    shown = review.before
    review.send(key)
    return shown


def end(review):
    last = review.read()
    review.close()
    return last


def test_a_sitting_is_one_run_that_undo_reverts():
    git("init", "-q", "--initial-branch", "main")
    git("commit", "-q", "--allow-empty", "-m", "Start")
    git("checkout", "-q", "-b", "spike")
    with FactStore() as store:
        for text in ("Queues use Kafka", "Jobs run on Celery"):
            store.remember(text, branch="spike")
        git("checkout", "-q", "main")
        git("branch", "-q", "-D", "spike")
        for session in ("one", "two"):
            say(store, *ASKED, session=session)
        for text in ("Is the cache \x1b[2J Redis", "Are logs kept", "Is staging public"):
            hold(store, text)
        Path("app").mkdir()
        for text in ("Routes are in app/urls.py", "Totals are in app/totals.py"):
            store.remember(text)
        before, runs = store.review.list(), len(store.runs.list())

        review = sit()
        first = press(review, "\x1b[A")
        assert first.count('user: "Are backups encrypted?"') == 2
        assert "the user only asked" in first
        press(review, "a")
        assert "\x1b[2J" not in press(review, "r")
        press(review, "e")
        review.expect("text: .*Are logs kept")
        review.send("\x15Logs are kept for a year\r")
        press(review, "s")
        assert "spike was deleted" in press(review, "o")
        for key in "arar":  # Kafka, Celery, the routes and the totals
            press(review, key)
        last = end(review)

        assert review.exitstatus == 0
        assert "3 accepted, 3 rejected, 1 edited, 1 skipped" in last
        assert set(contents(store.facts())) == {
            "Backups are encrypted",
            "Logs are kept for a year",
            "Queues use Kafka",
            "Routes are in app/urls.py",
        }
        assert [item.content for item in store.review.list()] == ["Is staging public"]
        assert len(store.runs.list()) == runs + 1

        assert cli("undo", re.search(r"undo\s+(\w+)", last)[1]).exit_code == 0
        assert store.review.list() == before
        assert store.status(probe=False, verify=True).faults == []


def test_ctrl_c_keeps_the_decisions_made_so_far():
    with FactStore() as store:
        for text in ("Are logs kept", "Is staging public", "Is the cache Redis"):
            hold(store, text)
        review = sit(columns=30)
        for key in "ar\x03":
            press(review, key)
        last = end(review)

        assert review.exitstatus == 3
        assert "1 accepted, 1 rejected" in last
        assert contents(store.facts()) == ["Are logs kept"]
        assert [item.content for item in store.review.list()] == ["Is the cache Redis"]
