"""What models and rules proposed, with the verdicts."""

from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from sqlalchemy import case

from factstore.records import Evidence, Proposal, Results
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import proposals
from factstore.text.sameness import sameness

# One that was settled in a review keeps its question, in case that is undone.
_QUESTION = case((proposals.c.verdict == "held", proposals.c.question), else_="")
_COLUMNS = [_QUESTION if field.name == "question" else proposals.c[field.name] for field in fields(Proposal)]
# These are for a held proposal. They go when it is settled or its text changes.
NOT_HELD = {"key": None, "question": ""}


def held_key(target: str | None, content: str) -> str:
    """Return what a held proposal is looked up by: the fact that it is about, or else a digest of its text."""
    return target or sameness(content)


def _where(tx: Tx, *conditions: Condition) -> Results[Proposal]:
    rows = tx.all(tx.select(proposals, *_COLUMNS).where(*conditions))
    return Results(sorted((Proposal(*row) for row in rows), key=lambda proposal: proposal.id))


def add(tx: Tx, proposal: Proposal, evidence: Evidence | None) -> None:
    """Store a proposal. Its quote is redacted again, since a pattern may be newer than its message."""
    place = evidence and {
        "role": evidence.role,
        "said_at": evidence.said_at.isoformat(),
        "branch": evidence.branch,
        "message": evidence.message,
        "start": evidence.start,
    }
    values = {name: value for name, value in asdict(proposal).items() if name != "id"}
    values |= {"key": held_key(proposal.target, proposal.content)} if proposal.verdict == "held" else NOT_HELD
    tx.insert(proposals, **values | {"quote": tx.redact(proposal.quote)}, place=place)


def evidence_of(tx: Tx, proposal: Proposal) -> Evidence | None:
    place = tx.first(tx.select(proposals, proposals.c.place).where(proposals.c.id == proposal.id)).place
    if place is None:
        return None
    place["said_at"] = datetime.fromisoformat(place["said_at"])
    return Evidence(quote=proposal.quote, session=proposal.session or "", **place)


def get(tx: Tx, id: int) -> Proposal | None:
    return next(iter(_where(tx, proposals.c.id == id)), None)


def of_run(tx: Tx, run: str) -> Results[Proposal]:
    return _where(tx, proposals.c.run == run)


def of_session(tx: Tx, session: str) -> Results[Proposal]:
    return _where(tx, proposals.c.session == session)


def about(tx: Tx, fact: str) -> Results[Proposal]:
    return _where(tx, (proposals.c.fact == fact) | (proposals.c.target == fact))


def held(tx: Tx) -> Results[Proposal]:
    return _where(tx, proposals.c.verdict == "held")


def held_after(tx: Tx, id: int) -> Results[Proposal]:
    return _where(tx, proposals.c.verdict == "held", proposals.c.id > id)


def any_held(tx: Tx) -> bool:
    return (
        tx.first(tx.select(proposals, proposals.c.id).where(proposals.c.verdict == "held").limit(1))
        is not None
    )


def rejected(tx: Tx) -> Results[Proposal]:
    return _where(tx, proposals.c.verdict == "rejected")


def held_like(tx: Tx, proposal: Proposal) -> Results[Proposal]:
    """Return the held proposals about the same fact, or if it names none, those with the same text."""
    return _where(
        tx, proposals.c.verdict == "held", proposals.c.key == held_key(proposal.target, proposal.content)
    )


def change(tx: Tx, id: int, **values: Any) -> None:
    is_settled = values.get("verdict", "held") != "held" or "content" in values
    tx.update(proposals, proposals.c.id == id, **values, **(NOT_HELD if is_settled else {}))
