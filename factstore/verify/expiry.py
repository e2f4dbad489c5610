"""Reads the expiry that a model gives a fact, and doubts one that the words do not give."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, timezone

from factstore.actions import Action
from factstore.records import Evidence, Message
from factstore.text.dates import meant_dates
from factstore.text.language import ENGLISH
from factstore.verify import questions
from factstore.verify.grounds import Doubt, Grounds

_DURATION = re.compile(r"\bfor (?:another |the next )?", re.I)  # "for two weeks" ends "in two weeks"


def local_time(message: Message) -> datetime:
    """Return when it was said, on the speaker's own clock."""
    with suppress(OverflowError):  # a placeholder at the calendar's end
        return message.said_at.astimezone(timezone(timedelta(minutes=message.utc_offset or 0)))
    return message.said_at


def ends_at(expires: str, said: datetime) -> datetime | None:
    """Read an ISO date or time, or words such as "Friday". A day counts whole, in the zone of `said`."""
    try:
        given = datetime.fromisoformat(expires.strip())
    except ValueError:
        days = [period.last for period in meant_dates(expires, said.date()) if period.last >= said.date()]
        return datetime.combine(days[0], time.max, said.tzinfo) if days else None
    if ":" not in expires:
        given = datetime.combine(given, time.max)
    with suppress(OverflowError):  # the last day of the calendar stands for never
        return given.replace(tzinfo=given.tzinfo or said.tzinfo).astimezone(said.tzinfo)
    return None


def expiry_of(action: Action, evidence: Evidence | None) -> datetime | None:
    """Return when the action's fact expires, in UTC."""
    expires = getattr(action, "expires", "")
    return ends_at(expires, evidence.said_at.astimezone(UTC)) if expires and evidence else None


def underived_expiry(grounds: Grounds) -> Doubt | None:
    """A wrong expiry makes a fact vanish unnoticed."""
    if not grounds.expires:
        return None
    said = local_time(grounds.anchor.piece.message)
    end, words = ends_at(grounds.expires, said), _DURATION.sub("in ", grounds.lead_up)
    meant = meant_dates(words, grounds.said_on, grounds.language or ENGLISH)
    if end and end >= said and any(period.first <= end.date() <= period.last for period in meant):
        return None
    return Doubt(f"the expiry {grounds.expires:.40} does not follow from the words", questions.DATE)
