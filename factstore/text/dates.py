"""Finds the dates in a text, and works out which of a fact's dates follow from what was said.

dateparser supplies each language's words and reads phrases such as "in three weeks". Its own search takes
"may", "sat" and "8080" for dates, so the patterns here say where a date stands.
"""

import re
from calendar import monthrange
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache
from typing import Any

_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_UNITS = ("day", "week", "fortnight", "month", "year")
_SPELLED_NUMBERS = ("de", "en", "es", "fr", "it", "nl", "pt")  # text2num reads those that dateparser cannot
_YEARS = range(1000, 9000)  # any other day of speaking is a placeholder, and too near the calendar's ends
_MOST_DATES = 200  # read of one form in one text

# A date is no part of a word, a longer number, a path or a version. Some scripts put no space around it.
_LETTER = r"[^\W\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]"
_BEFORE = rf"(?<!{_LETTER})(?<![$€£#/])(?<!{_LETTER}[-.:])"
_AFTER = rf"(?!{_LETTER}|%|[-.:/]\d|\.[a-z])"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>[0-3]?\d)(?P<ordinal>st|nd|rd|th|er|º)?"
_MONTH_NUMBER = r"(?P<month>[01]?\d)"
_OF = r"(?:\s(?:of|de|del))?"
_WHICH = r"(?:(?P<which>last|this|next|coming)\s)?"
_ALSO_VERBS = ("may", "march")
# Tested before the library is imported, which takes half a second.
_MAY_STATE = re.compile(
    rf"(?:19|20)\d\d|\d\s?[月월]|\b(?:{'|'.join(f'{name[:3]}t?|{name}' for name in _MONTHS)})\b", re.I
)
_MAY_MEAN = re.compile(
    rf"{_MAY_STATE.pattern}|{'|'.join(_UNITS)}|tomorrow|night|\d(?:st|nd|rd|th)|(?:last|this|next)\s", re.I
)

_Days = tuple[date, date]


@dataclass(frozen=True, slots=True)
class Period:
    """A day, a week, a month or a year, and where its words stand in the text."""

    first: date
    last: date
    start: int
    end: int


def stated_dates(text: str, said: date, language: str = "en") -> list[Period]:
    """Return the calendar dates that the text spells out. One with no year is the nearest to `said`."""
    return [readings[0] for readings in _stated(text, said, language)]


def meant_dates(text: str, said: date, language: str = "en") -> list[Period]:
    """Return every period that the words can mean, said on that day. Ambiguous words give each reading."""
    if said.year not in _YEARS or (language == "en" and not _MAY_MEAN.search(text)):
        return []
    found = _read(text, said, _calendar_forms(language) + _relative_forms(language))
    return [period for readings in found for period in readings]


def underived(claim: str, words: str, said: date, language: str = "en") -> list[Period]:
    """Return the claim's dates that do not follow from the words.

    A date follows from a period that lies within it. Words that give no date give the day of speaking.
    """
    stated = _stated(claim, said, language)
    if not stated:
        return []
    meant = meant_dates(words, said, language) or [Period(said, said, 0, 0)]
    return [
        readings[0]
        for readings in stated
        if not any(a.first <= b.first and b.last <= a.last for a in readings for b in meant)
    ]


def underived_weekdays(claim: str, words: str, said: date) -> list[str]:
    """Return the claim's weekdays that the words neither name nor mean, if they speak of a day at all."""
    named = re.findall(rf"\b(?:{'|'.join(_WEEKDAYS)})", claim, re.I)
    unsaid = [name for name in named if not re.search(rf"\b{name[:3]}", words, re.I)]
    if not unsaid:
        return []
    meant = {_WEEKDAYS[day.first.weekday()] for day in meant_dates(words, said) if day.first == day.last}
    return [name for name in unsaid if meant and name.lower() not in meant]


def without_dates(claim: str, said: date, language: str = "en") -> str:
    """Return the claim with spaces in place of its stated dates."""
    for period in stated_dates(claim, said, language):
        claim = claim[: period.start] + " " * (period.end - period.start) + claim[period.end :]
    return claim


@dataclass(frozen=True, slots=True)
class _Form:
    """One way to write a date. `read` gives each reading, the likeliest first."""

    pattern: str
    read: Callable[[re.Match[str], date, str], list[_Days]]
    language: str = "en"


def _stated(text: str, said: date, language: str) -> list[list[Period]]:
    if not re.search(r"\d", text) or (language == "en" and not _MAY_STATE.search(text)):
        return []
    return _read(text, said, _calendar_forms(language))


def _read(text: str, said: date, forms: Iterable[_Form]) -> list[list[Period]]:
    """Return the readings of each date, in the order of the text. Where two overlap, the longer counts."""
    found = []
    for form in forms:
        matches = re.finditer(f"{_BEFORE}(?:{form.pattern}){_AFTER}", text, re.I)
        for _, match in zip(range(_MOST_DATES), matches, strict=False):
            if readings := form.read(match, said, form.language):
                found.append([Period(*days, *match.span()) for days in dict.fromkeys(readings)])
    kept: list[list[Period]] = []
    for periods in sorted(found, key=lambda periods: periods[0].start - periods[0].end):
        if all(periods[0].end <= other.start or other.end <= periods[0].start for other, *_ in kept):
            kept.append(periods)
    return sorted(kept, key=lambda periods: periods[0].start)


# The forms


@cache
def _calendar_forms(language: str) -> tuple[_Form, ...]:
    month = f"(?P<month>{_either(_names(language, _MONTHS))})"
    year = rf"(?:,?{_OF}\s{_YEAR})?"
    forms = (
        _Form(rf"{_YEAR}([-/]){_MONTH_NUMBER}\2{_DAY}(?:T[\d:.]{{5,15}}(?:Z|[-+][\d:]{{2,5}})?)?", _spelled),
        _Form(rf"{_YEAR}-(?P<month>[01]\d)", _spelled),
        _Form(rf"(?<!version )(?P<day>[0-3]?\d)([-/.])(?P<month>[0-3]?\d)\2{_YEAR}", _in_either_order),
        _Form(rf"(?:{_YEAR}\s?[年년]\s?)?{_MONTH_NUMBER}\s?[月월]\s?{_DAY}\s?[日号일]", _spelled),
        _Form(rf"{_YEAR}\s?[年년](?:\s?{_MONTH_NUMBER}\s?[月월])?", _spelled),
        _Form(rf"{_DAY}\.?{_OF}\s{month}{year}", _spelled),
        _Form(rf"{month}\.?\s(?:the\s)?{_DAY}{year}", _spelled),
        _Form(rf"{month}\.?,?{_OF}\s{_YEAR}", _spelled),
        _Form(
            rf"(?:in|since|until|during|early|late|{_either(_words(language, 'in'))})\s{_YEAR}"
            rf"(?!\s(?:ms|{_either(_units(language, *_UNITS, 'hour', 'minute', 'second'))}){_AFTER})",
            _spelled,
        ),
    )
    own = tuple(replace(form, language=language) for form in forms)
    return own if language == "en" else own + _calendar_forms("en")


@cache
def _relative_forms(language: str) -> tuple[_Form, ...]:
    month = f"(?P<month>{_either(_in_full(_names(language, _MONTHS)))})"
    weekday = f"(?P<weekday>{_either(_in_full(_names(language, _WEEKDAYS)))})"
    phrase = f"(?P<phrase>{_either(_phrases(language, 'relative-type'))})"
    count = r"(?:\d{1,3}|(?:\w{3,7}ty[- ])?[^\W\d]{1,12})"
    length = rf"{count}\s(?:{_either(_units(language, *_UNITS))})"
    counted = [
        *(re.sub(r"\(\\d[^)]*\)", lambda _: count, p) for p in _phrases(language, "relative-type-regex")),
        rf"(?:{_either(_words(language, 'in', 'ago'))})\s{length}",
        rf"{length}\s(?:{_either(_words(language, 'ago'))})",
    ]
    forms = [
        _Form(phrase, _relative),
        _Form(f"(?P<phrase>{'|'.join(counted)})", _relative),
        _Form(rf"{_WHICH}{weekday}", _weekday),
        _Form(rf"{weekday},?{_OF}\s{phrase}", _part),
        _Form(rf"{phrase},?\s?(?:on\s|の)?{weekday}", _part),
        _Form(rf"{_DAY}\.?{_OF}\s{phrase}", _part),
        _Form(rf"{phrase}の?{_DAY}[日号]", _part),
        _Form(rf"{month}{_OF}\s{phrase}", _part),
        _Form(rf"(?P<end>end\sof\s)?{phrase}(?(end)|[末底])", _end),
        _Form(rf"(?:(?P<lead>in|since|until|by|of)\s)?{_WHICH}{month}", _month),
    ]
    if language != "en":
        return (*(replace(form, language=language) for form in forms), *_relative_forms("en"))
    return (
        *forms,
        _Form(r"(?P<phrase>tonight|last night|this (?:morning|afternoon|evening))", _relative),
        _Form(rf"(?P<length>{length})\s(?:(?P<ago>ago)\s|from\s)(?:now|{phrase})", _counted_from),
        _Form(rf"(?P<which>last|this|next)\s(?P<weekday>{_either(_names('en', _WEEKDAYS), 3)})", _weekday),
        _Form(rf"the\s{_DAY}(?<=[a-z])", _day_of_month),
    )


# How each is read


def _spelled(match: re.Match[str], said: date, language: str) -> list[_Days]:
    parts = match.groupdict()
    year, name, day = parts["year"], parts.get("month"), parts.get("day")
    if not name:
        return [_around(date(int(year), 1, 1), "year")]
    if language == "en" and name in _ALSO_VERBS and not (year or parts["ordinal"]):
        return []
    month = int(name) if name.isdecimal() else _names(language, _MONTHS).get(name.lower(), 0)
    if not day:
        return [_around(first, "month") for first in _real([(int(year), month, 1)])]
    years = [int(year)] if year else [said.year - 1, said.year, said.year + 1]
    days = sorted(_real((n, month, int(day)) for n in years), key=lambda day: abs(day - said))
    return [(day, day) for day in days]


def _in_either_order(match: re.Match[str], said: date, language: str) -> list[_Days]:
    year, a, b = int(match["year"]), int(match["day"]), int(match["month"])
    orders = [(year, b, a), (year, a, b)]
    if match[2] == ".":
        orders.pop()
    elif _vocabulary(language).get("date_order") == "MDY":
        orders.reverse()
    return [(day, day) for day in _real(orders)]


def _relative(match: re.Match[str], said: date, language: str) -> list[_Days]:
    return _parse(match["phrase"].lower(), said, language)


def _counted_from(match: re.Match[str], said: date, language: str) -> list[_Days]:
    """Read "two weeks from tomorrow" and "a year ago this month", which are as exact as their last words."""
    length = f"{match['length']} ago" if match["ago"] else f"in {match['length']}"
    if not match["phrase"]:
        return _parse(length, said, language)
    return [
        _around(day, "day" if first == last else "month" if first.month == last.month else "year")
        for first, last in _relative(match, said, language)
        for day, _ in _parse(length, first, language, exact=True)
    ]


def _part(match: re.Match[str], said: date, language: str) -> list[_Days]:
    """Read "Friday next week", "the 9th of next month" and "March last year"."""
    parts = match.groupdict()
    for first, last in _relative(match, said, language):
        days = [first + timedelta(n) for n in range((last - first).days + 1)]
        if "weekday" in parts and len(days) == 7:
            return [(days[_names(language, _WEEKDAYS).get(match["weekday"].lower(), 1) - 1],) * 2]
        if "day" in parts and 28 <= len(days) <= 31:
            return [(day, day) for day in days if day.day == int(match["day"])]
        if "month" in parts and len(days) > 31:
            month = _names(language, _MONTHS).get(match["month"].lower(), 1)
            return [_around(first.replace(month=month), "month")]
    return []


def _end(match: re.Match[str], said: date, language: str) -> list[_Days]:
    return [(last, last) for _, last in _relative(match, said, language)]


def _weekday(match: re.Match[str], said: date, language: str) -> list[_Days]:
    number = _names(language, _WEEKDAYS).get(match["weekday"].lower(), 1)
    this = said + timedelta(number - said.isoweekday())
    return [
        (day, day) for day in _choose(match["which"], said, this - timedelta(7), this, this + timedelta(7))
    ]


def _month(match: re.Match[str], said: date, language: str) -> list[_Days]:
    name = match["month"].lower()
    if name in _ALSO_VERBS and not (match["lead"] or match["which"]):
        return []
    firsts = [date(said.year + n, _names(language, _MONTHS).get(name, 1), 1) for n in (-1, 0, 1)]
    return [_around(first, "month") for first in _choose(match["which"], said.replace(day=1), *firsts)]


def _day_of_month(match: re.Match[str], said: date, language: str) -> list[_Days]:
    months = (divmod(said.year * 12 + said.month - 1 + n, 12) for n in (-1, 0, 1))
    days = _real((year, month + 1, int(match["day"])) for year, month in months)
    before, after = [day for day in days if day <= said], [day for day in days if day >= said]
    return [(day, day) for day in after[:1] + before[-1:]]


def _choose(which: str | None, now: date, previous: date, this: date, following: date) -> list[date]:
    """Return what a weekday or a month can mean. "Next Friday" is the coming one, or that of next week."""
    past, coming = this if this < now else previous, this if this > now else following
    readings = {
        "last": [past, previous],
        "this": [this, coming] if this < now else [this],
        "next": [coming, following],
        "coming": [coming],
    }
    return readings.get((which or "").lower(), [this, coming, past])


def _real(dates: Iterable[tuple[int, int, int]]) -> list[date]:
    """Return those that are in the calendar."""
    return [
        date(y, m, d) for y, m, d in dates if 0 < y < 10000 and 1 <= m <= 12 and 1 <= d <= monthrange(y, m)[1]
    ]


def _around(day: date, unit: str) -> _Days:
    if unit == "year":
        return date(day.year, 1, 1), date(day.year, 12, 31)
    if unit == "month":
        return day.replace(day=1), day.replace(day=monthrange(day.year, day.month)[1])
    if unit == "week":
        return day - timedelta(day.weekday()), day + timedelta(6 - day.weekday())
    return day, day


# The library


@lru_cache(maxsize=1024)
def _parse(phrase: str, said: date, language: str, exact: bool = False) -> list[_Days]:
    """Read a phrase such as "next week", which is a week, or "in three weeks", which is a day."""
    from dateparser.date import DateDataParser

    settings = {
        "RELATIVE_BASE": datetime.combine(said, time(12)),
        "PARSERS": ["relative-time"],
        "TIMEZONE": "UTC",
    }
    parser = DateDataParser(languages=[language], settings=settings)
    found = parser.get_date_data(phrase)
    if found.date_obj is None and language in _SPELLED_NUMBERS:
        from text_to_num import alpha2digit

        found = parser.get_date_data(alpha2digit(phrase, language, threshold=0))
    if found.date_obj is None:
        return []
    is_counted_weeks = found.period == "week" and phrase not in _phrases(language, "relative-type")
    return [_around(found.date_obj.date(), "day" if exact or is_counted_weeks else found.period)]


@cache
def _vocabulary(language: str) -> dict[str, Any]:
    """Return the library's words of a language, or none if it does not know the language."""
    from dateparser.data import language_order
    from dateparser.languages.loader import default_loader

    return dict(default_loader.get_locale(language).info) if language in language_order else {}


def _words(language: str, *meanings: str) -> list[str]:
    return [word.lower() for meaning in meanings for word in _vocabulary(language).get(meaning, [])]


def _units(language: str, *units: str) -> list[str]:
    return [word for word in _words(language, *units) if len(word) > 1]


def _names(language: str, meanings: list[str]) -> dict[str, int]:
    """Return the number of each name of a month or a weekday, counted from 1."""
    return {name: n for n, meaning in enumerate(meanings, 1) for name in _units(language, meaning)}


def _in_full(names: dict[str, int]) -> Iterator[str]:
    """Leave out abbreviations, since many are words too."""
    return (a for a in names if len(a) > 4 or not any(b != a and b.startswith(a) for b in names))


def _phrases(language: str, table: str) -> list[str]:
    """Return the phrases that count days, weeks, months or years from now."""
    entries = _vocabulary(language).get(table, {}).items()
    return [
        phrase for meaning, phrases in entries if set(meaning.split()) & set(_UNITS) for phrase in phrases
    ]


def _either(words: Iterable[str], shortest: int = 1) -> str:
    chosen = sorted({word for word in words if len(word) >= shortest}, key=lambda word: (-len(word), word))
    return "|".join(map(re.escape, chosen)) or "(?!)"
