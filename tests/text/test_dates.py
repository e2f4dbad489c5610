import subprocess
import sys
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factstore.text.dates import meant_dates, stated_dates, underived, without_dates

MONDAY = date(2026, 3, 2)


def shown(periods):
    return {str(p.first) if p.first == p.last else f"{p.first}/{p.last}" for p in periods}


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("The freeze starts on 2026-03-04.", "en", "2026-03-04"),
        ("It broke at 2026-03-04T10:00:00Z", "en", "2026-03-04"),
        ("Starts on 23 March.", "en", "2026-03-23"),
        ("Left on the 28th of December", "en", "2025-12-28"),
        ("Due August 15, 2025, at noon", "en", "2025-08-15"),
        ("Since 29 Sep 2025", "en", "2025-09-29"),
        ("Since October 2025.", "en", "2025-10-01/2025-10-31"),
        ("Since 21.05.2025", "en", "2025-05-21"),
        ("Due 03/04/2026", "en", "2026-03-04"),
        ("Pour le 03/04/2026", "fr", "2026-04-03"),
        ("締切は2025年5月21日です", "en", "2025-05-21"),
        ("Moved in 2019.", "en", "2019-01-01/2019-12-31"),
        ("Seit dem 3. Oktober 2025", "de", "2025-10-03"),
        ("Desde el 3 de mayo de 2025", "es", "2025-05-03"),
        ("Due 3 October 2025", "de", "2025-10-03"),
        ("Due 3 October 2025", "no such language", "2025-10-03"),
    ],
)
def test_a_spelled_out_date_is_found(text, language, expected):
    assert shown(stated_dates(text, MONDAY, language)) == {expected}


@pytest.mark.parametrize(
    "text",
    [
        "Pin regex to 2024.4.16 and Python to 3.12.1",
        "It listens on port 2019 and costs $2000",
        "Worker 3 may fail, and 12 sat idle",
        "Logs are kept for 30 days on Android 12",
        "It times out in 2000 ms",
        "Use the model small-2024-08-06 and logs/2025-01-02.txt",
        "We deploy on Tuesdays and audit every March",
        "31 February and 2025-13-01",
    ],
)
def test_other_numbers_are_no_dates(text):
    assert stated_dates(text, MONDAY) == []


@pytest.mark.parametrize(
    ("words", "language", "expected"),
    [
        ("it ships tomorrow", "en", "2026-03-03"),
        ("the day after tomorrow", "en", "2026-03-04"),
        ("it broke last night", "en", "2026-03-01"),
        ("I start in three weeks", "en", "2026-03-23"),
        ("a week from tomorrow", "en", "2026-03-10"),
        ("ten days from now", "en", "2026-03-12"),
        ("since 3 days ago", "en", "2026-02-27"),
        ("three years ago", "en", "2023-01-01/2023-12-31"),
        ("a year ago this month", "en", "2025-03-01/2025-03-31"),
        ("next week", "en", "2026-03-09/2026-03-15"),
        ("next month", "en", "2026-04-01/2026-04-30"),
        ("by the end of next month", "en", "2026-04-30"),
        ("the 2nd of next month", "en", "2026-04-02"),
        ("this friday", "en", "2026-03-06"),
        ("next fri", "en", "2026-03-06 2026-03-13"),
        ("on Thursday", "en", "2026-02-26 2026-03-05"),
        ("Thursday next week", "en", "2026-03-12"),
        ("last october", "en", "2025-10-01/2025-10-31"),
        ("in June", "en", "2025-06-01/2025-06-30 2026-06-01/2026-06-30"),
        ("June last year", "en", "2025-06-01/2025-06-30"),
        ("on the 14th", "en", "2026-02-14 2026-03-14"),
        ("wir ziehen in drei Wochen um", "de", "2026-03-23"),
        ("c'était il y a 3 jours", "fr", "2026-02-27"),
        ("se rompió hace tres días", "es", "2026-02-27"),
        ("我们后天发布", "zh", "2026-03-04"),
        ("it may be that she sat there for 30 days", "en", ""),
    ],
)
def test_words_give_each_period_that_they_can_mean(words, language, expected):
    assert shown(meant_dates(words, MONDAY, language)) == set(expected.split())


@pytest.mark.parametrize(
    ("claim", "words", "follows"),
    [
        ("Starts on 23 March", "I start in three weeks", True),
        ("Starts on 24 March", "I start in three weeks", False),
        ("Starts in March 2026", "I start in three weeks", True),
        ("Starts in 2026", "I start next month", True),
        ("Starts on 1 April 2026", "I start next month", False),
        ("Due on 20 December", "it is due on 2026-12-20", True),
        ("Due on 3 April 2026", "it is due on 03/04/2026", True),
        ("Chose Postgres on 2026-03-02", "we go with Postgres", True),
        ("Ships on 2026-03-02", "it ships tomorrow", False),
        ("Ships on 2026-03-09", "it ships soon", False),
    ],
)
def test_a_date_follows_only_from_a_period_within_it(claim, words, follows):
    assert (underived(claim, words, MONDAY) == []) == follows


def test_only_the_dates_are_blanked():
    assert without_dates("Run 3 jobs on 23 March 2026.", MONDAY) == "Run 3 jobs on              ."


def test_a_text_without_dates_does_not_import_the_library():
    code = (
        "import sys, datetime; from factstore.text.dates import underived;"
        "underived('Use 4 workers on port 8080', 'use 4 tomorrow', datetime.date(2026, 3, 2));"
        "print('dateparser' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


PARTS = (
    "in|999|0|31|2026|years|weeks|ago|from|today|next|month|May|friday|the|1st|of|年|2月|ſep|İ|٣|\0".split(
        "|"
    )
)


@settings(deadline=None)
@given(st.lists(st.sampled_from(PARTS)).map(" ".join), st.dates(), st.sampled_from(["en", "de", "ja"]))
def test_odd_text_on_any_day_gives_periods_within_it(text, said, language):
    for period in stated_dates(text, said, language) + meant_dates(text, said, language):
        assert period.first <= period.last
        assert 0 <= period.start < period.end <= len(text)
