"""Parses the dates that users give as filters and as expiries, and writes a day for a reader."""

import re
from datetime import UTC, date, datetime, time, timedelta

from factstore.errors import BadInputError

BEGINNING = datetime.min.replace(tzinfo=UTC)
Expiry = str | date | timedelta
_HOURS = {"h": 1, "d": 24, "w": 7 * 24}
_DAYS_BACK = {"today": 0, "yesterday": 1}


def parse_since(when: str | date) -> datetime:
    """A moment, or `all` for no limit."""
    return BEGINNING if isinstance(when, str) and when.strip().lower() == "all" else _moment(when)


def _named_day(when: object) -> date | None:
    """`today` and `yesterday` are the user's own days, which begin at midnight on this machine."""
    back = _DAYS_BACK.get(when.strip().lower()) if isinstance(when, str) else None
    return None if back is None else datetime.now(UTC).astimezone().date() - timedelta(days=back)


def _moment(when: str | date) -> datetime:
    """An ISO date or time (UTC unless it says otherwise), a named day, or a span back, such as `30d` and `2w`."""
    if named := _named_day(when):
        return datetime.combine(named, time()).astimezone(UTC)
    try:
        day = _parsed(when.strip()) if isinstance(when, str) else when
        moment = day if isinstance(day, datetime) else datetime.combine(day, time())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, TypeError, OverflowError) as error:
        raise BadInputError(
            f"{when!r:.80} is not a date. Write it as 2026-03-01, 30d, today or yesterday."
        ) from error


def _parsed(text: str) -> date:
    if back := re.fullmatch(r"(\d{1,4}) ?([dw])[a-z]*", text):
        # A whole day, so that files are not read again merely because the limit has moved on.
        return datetime.now(UTC).date() - timedelta(days=int(back[1]) * (7 if back[2] == "w" else 1))
    return datetime.fromisoformat(text)


def parse_until(when: str | date) -> datetime:
    """A moment, where a day counts whole."""
    if named := _named_day(when):
        return datetime.combine(named, time.max).astimezone(UTC)
    whole_day = not isinstance(when, datetime) and ":" not in str(when)
    return _moment(when) + (timedelta(days=1, microseconds=-1) if whole_day else timedelta())


def parse_expiry(when: Expiry, now: datetime) -> datetime | None:
    """A moment, a day that counts whole, a time from now such as `12h`, `30d` or `2w`, or `never`."""
    text = when.strip().lower() if isinstance(when, str) else ""
    if text == "never":
        return None
    if ahead := re.fullmatch(r"(\d{1,4}) ?(h|hours?|d|days?|w|weeks?)", text):
        when = timedelta(hours=int(ahead[1]) * _HOURS[ahead[2][0]])
    try:
        if isinstance(when, timedelta):
            return now + when
        if isinstance(when, str):
            datetime.fromisoformat(when.strip())  # or it could be read as days back
        return parse_until(when)
    except (ValueError, OverflowError, BadInputError) as error:
        raise BadInputError(
            f"{when!r:.80} cannot be an expiry. Write it as 2027-01-31, as 12h, 30d or 2w from now, or as never."
        ) from error


def parse_range(
    since: str | date | None, until: str | date | None
) -> tuple[datetime | None, datetime | None]:
    return parse_since(since) if since else None, parse_until(until) if until else None


def with_weekday(day: date) -> str:
    return f"{day:%A} {day}"
