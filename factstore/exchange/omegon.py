"""Converts the records of omegon's facts.jsonl. Our ids are digests of its ids, so a second import adds nothing."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

from factstore.text.ids import as_id

Record = dict[str, Any]

_FACT_TYPES = ("fact", "applicable_fact")
_LISTED_CONDITIONS = ("platforms", "workspaces", "revisions", "components")


def fact_times(records: Iterable[Record]) -> dict[str, str]:
    """Return when each of the file's facts was created, by omegon's id."""
    return {str(r.get("id")): r.get("created_at", "") for r in records if r.get("_type") in _FACT_TYPES}


def converted(record: Record, facts: dict[str, str]) -> Iterator[Record]:
    """Yield the export lines for a record. Its links to facts that are not among `facts` are left out."""
    if record["_type"] in _FACT_TYPES:
        yield from _fact(record)
    elif record["_type"] == "episode":
        yield from _episode(record, facts)
    elif record["_type"] == "edge":
        yield from _edge(record, facts)


def _event(record: Record, verb: str, subject: str, at: str, **more: Any) -> Record:
    return {
        "type": "event",
        "id": as_id(record["id"], verb, at, more),
        "verb": verb,
        "subject": as_id(subject),
        "session": "omegon",
        "said_at": at,
        "recorded_at": at,
        **more,
    }


def _conditions(record: Record) -> str:
    """Return the words to put after a fact that does not always apply, which would be wrong without them."""
    applicability: Record = record.get("applicability") or {}
    given: Record = applicability.get("constraints") or applicability
    parts = [f"{key}: {', '.join(given[key])}" for key in _LISTED_CONDITIONS if given.get(key)]
    parts += [f"{end} {when}" for end in ("from", "until") if (when := given.get(f"valid_{end}"))]
    return f" (applies only: {'; '.join(parts)})" if parts else ""


def _fact(record: Record) -> Iterator[Record]:
    id, created = record["id"], record["created_at"]
    usage = record.get("operational") or record
    last = usage.get("last_reinforced") or created
    yield {
        "type": "fact",
        "id": as_id(id),
        "section": record["section"],
        "content": record["content"] + _conditions(record),
        "created_at": created,
    }
    yield _event(record, "state", id, created)
    yield _event(record, "state", id, last, weight=usage.get("reinforcement_count") or 1)
    if record.get("status", "active") != "active":
        just_after = datetime.fromisoformat(last) + timedelta(microseconds=1)  # a tie could go either way
        yield _event(record, "archive", id, last) | {"said_at": just_after, "recorded_at": just_after}


def _episode(record: Record, facts: dict[str, str]) -> Iterator[Record]:
    session = f"omegon-{record['id']}"
    yield {
        "type": "episode",
        "session": session,
        "agent": "omegon",
        "author": "omegon",
        "title": record["title"],
        "narrative": record["narrative"],
        "started_at": record["created_at"],
        "ended_at": record["created_at"],
    }
    for id in record.get("fact_ids") or ():
        if id in facts:  # it has no weight, since omegon's count takes in this session already
            link = _event(record, "state", id, facts[id], session=session, weight=0)
            yield link | {"id": as_id(session, id)}


def _edge(record: Record, facts: dict[str, str]) -> Iterator[Record]:
    source, target = (record.get(f"{end}_fact_id") or record[f"{end}_id"] for end in ("source", "target"))
    if source in facts and target in facts:
        relation = record["relation"]
        yield {
            "type": "edge",
            "source": as_id(source),
            "target": as_id(target),
            "relation": relation,
            "description": record.get("description") or "",
        }
        yield _event(record, "connect", source, record["created_at"], object=as_id(target), relation=relation)
