"""What commands print at a terminal, and in a pipe."""

import os
import pty
import sys
import threading
import tty
from contextlib import suppress

import pytest
from wcwidth import width

from factstore import FactStore
from factstore.cli import main
from factstore.text.escaping import without_colours
from helpers import ASKED, cli, say

WIDE = "請求書は絶対に削除しないでください。監査のために十年間保存します"
LONG = "Deploys are on Friday after the stand-up, and never later than three in the afternoon"
LISTS = [
    "facts",
    "changes",
    "runs",
    "sessions",
    "edges",
    "review list",
    "recall deploys",
    "sql SELECT*FROM(facts)",
]


@pytest.fixture
def screen(monkeypatch):
    """Runs a command whose output is a pseudo-terminal, and gives what arrives there."""

    def run(line, columns=80):
        monkeypatch.setenv("COLUMNS", str(columns))
        ours, theirs = pty.openpty()
        tty.setraw(theirs)
        arrived = bytearray()

        def read():
            with suppress(OSError):  # how Linux tells that the other end is closed
                while chunk := os.read(ours, 65536):
                    arrived.extend(chunk)

        (reader := threading.Thread(target=read)).start()
        with open(theirs, "w", encoding="utf-8") as terminal, monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", terminal)
            main(line.split(), standalone_mode=False)
        reader.join()
        os.close(ours)
        return arrived.decode()

    return run


@pytest.fixture
def filled():
    with FactStore() as store:
        new = store.supersede(store.remember("Deploys are on Monday").id, LONG)
        wide = store.remember(f"{WIDE} \x1b]0;title\x07 {'x' * 90}", "Constraints")
        store.connect(new.id, wide.id, "depends_on", "\x1b[2J")
        say(store, *ASKED, session="asked")
    return new


def test_lists_fit_any_width_and_pass_on_no_control_character(filled, screen):
    for line in LISTS:
        for columns in (20, 50, 100):
            shown = without_colours(screen(line, columns))
            assert 0 < max(map(width, shown.splitlines())) <= columns, line
            assert shown.replace("\n", "").isprintable(), line


def test_a_table_is_aligned_and_cuts_nothing(filled, screen):
    header, *rows = without_colours(screen("facts", 60)).splitlines()
    margin = header.index("FACT")
    assert rows[0][:margin].split() == [filled.id, "Architecture"]
    texts = "".join(row[margin:] for row in rows).replace(" ", "")
    assert texts.startswith(LONG.replace(" ", "") + WIDE)


def test_a_path_that_fits_on_a_line_is_not_broken(screen):
    cli("remember", "The totals are worked out in apps/web/cart/totals.ts")
    assert "apps/web/cart/totals.ts" in screen("facts", 66)


def test_old_and_new_text_are_side_by_side(filled, screen):
    assert "Deploys are on Monday  →  Deploys are on Friday" in without_colours(screen("changes", 100))


def test_colour_is_only_for_a_terminal_that_wants_it(filled, screen, monkeypatch):
    coloured = screen("facts")
    assert "\x1b[" in coloured
    assert cli("facts").stdout.splitlines()[0] == f"{filled.id}  [Architecture] {LONG}"
    monkeypatch.setenv("NO_COLOR", "1")
    assert screen("facts") == without_colours(coloured)


def test_text_for_a_prompt_is_the_same_at_a_terminal(filled, screen):
    assert screen("context", 30) == cli("context").stdout


def test_an_empty_result_says_what_to_try():
    FactStore().close()
    for line in ("facts", "changes", "sessions", "episodes", "edges", "recall x", "search x", "handoff"):
        done = cli(*line.split())
        assert done.stdout == ""
        assert "`factstore " in done.stderr, line
