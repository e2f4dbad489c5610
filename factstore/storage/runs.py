from dataclasses import asdict, fields

from factstore.records import Proposal, Results, Run, new_id, now
from factstore.storage.database import Tx
from factstore.storage.schema import proposals, runs


def start(tx: Tx, kind: str) -> str:
    """Begin a run that spans transactions, and must be finished."""
    id = new_id()
    tx.insert(runs, id=id, kind=kind, started_at=now(), errors=[])
    return id


def single(tx: Tx, kind: str) -> str:
    """A run that is all in this transaction."""
    id, time = new_id(), now()
    tx.insert(runs, id=id, kind=kind, started_at=time, finished_at=time, errors=[])
    return id


def finish(tx: Tx, id: str, model: str, errors: list[str]) -> None:
    tx.update(runs, runs.c.id == id, model=model, errors=errors, finished_at=now())


def latest(tx: Tx, kind: str) -> Run | None:
    query = tx.select(runs, *(runs.c[field.name] for field in fields(Run))).where(runs.c.kind == kind)
    row = tx.first(query.order_by(runs.c.started_at.desc()).limit(1))
    return Run(*row) if row else None


def record(tx: Tx, run: str, proposal: Proposal) -> None:
    texts = {name: tx.redact(getattr(proposal, name)) for name in ("content", "quote", "reason")}
    tx.insert(proposals, run=run, **{**asdict(proposal), **texts})


def proposals_of(tx: Tx, run: str) -> Results[Proposal]:
    query = tx.select(proposals, *(proposals.c[field.name] for field in fields(Proposal)))
    return Results(
        Proposal(*row) for row in tx.all(query.where(proposals.c.run == run).order_by(proposals.c.id))
    )
