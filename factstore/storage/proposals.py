from dataclasses import asdict, fields
from datetime import datetime
from typing import Any

from factstore.records import Evidence, Proposal, Results
from factstore.storage.database import Condition, Tx
from factstore.storage.schema import proposals

_COLUMNS = [proposals.c[field.name] for field in fields(Proposal)]


def _where(tx: Tx, *conditions: Condition) -> Results[Proposal]:
    rows = tx.all(tx.select(proposals, *_COLUMNS).where(*conditions))
    return Results(sorted((Proposal(*row) for row in rows), key=lambda proposal: proposal.id))


def add(tx: Tx, proposal: Proposal, evidence: Evidence | None) -> None:
    values = asdict(proposal) | {
        name: tx.redact(getattr(proposal, name)) for name in ("content", "quote", "reason")
    }
    del values["id"]
    place = evidence and [
        evidence.role,
        evidence.said_at.isoformat(),
        evidence.branch,
        evidence.message,
        evidence.start,
    ]
    tx.insert(proposals, **values, place=place)


def evidence_of(tx: Tx, proposal: Proposal) -> Evidence | None:
    if not (
        place := tx.first(tx.select(proposals, proposals.c.place).where(proposals.c.id == proposal.id)).place
    ):
        return None
    role, said_at, *rest = place
    return Evidence(proposal.quote, role, proposal.session or "", datetime.fromisoformat(said_at), *rest)


def of_run(tx: Tx, run: str) -> Results[Proposal]:
    return _where(tx, proposals.c.run == run)


def of_session(tx: Tx, session: str) -> Results[Proposal]:
    return _where(tx, proposals.c.session == session)


def about(tx: Tx, fact: str) -> Results[Proposal]:
    return _where(tx, (proposals.c.fact == fact) | (proposals.c.target == fact))


def held(tx: Tx) -> Results[Proposal]:
    return _where(tx, proposals.c.verdict == "held")


def change(tx: Tx, id: int, **values: Any) -> None:
    tx.update(proposals, proposals.c.id == id, **values)
