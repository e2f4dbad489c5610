"""Takes back what a message taught, when its text is edited, extended or taken back."""

from collections.abc import Callable, Collection

from factstore.ledger.undoing import undo_events
from factstore.records import Evidence
from factstore.storage.database import Tx
from factstore.storage.tables import events, messages, proposals, runs, work
from factstore.text.claims import sentences


def replace_messages(tx: Tx, session: str, ids: Collection[int]) -> None:
    """Set the messages aside, and undo what they taught. A fact with other evidence stays."""
    messages.mark_replaced(tx, ids)
    _take_back(tx, session, lambda evidence: evidence.message in ids)


def void_messages(tx: Tx, session: str, ids: Collection[int]) -> None:
    """Keep the messages searchable but no longer as speech, and undo what they taught."""
    for id in ids:
        messages.rewrite(tx, id, kind="injected")
    if ids:
        _take_back(tx, session, lambda evidence: evidence.message in ids)


def reopen_last_sentence(tx: Tx, session: str, id: int, longer: str) -> None:
    """Before a message becomes `longer`, undo what its last sentence taught, if the added text can change it."""
    start = _unfinished_sentence(messages.text_of(tx, id), longer)
    if start is None:
        return
    _take_back(tx, session, lambda proof: proof.message == id and proof.start + len(proof.quote) > start)
    for job in work.of_session(tx, session):
        if job.kind == "window" and job.first <= id <= job.last:
            # A model that is reading the shorter text now loses its claim, so that its reply is not applied.
            read_from = min(job.start, start) if job.first == id else job.start
            work.change(tx, job.id, start=read_from, run=None, holder=None, held_until=None)


def _unfinished_sentence(text: str, longer: str) -> int | None:
    """Return where the last sentence of `text` starts, or None if `longer` only adds to it after its end."""
    last = max(sentences(text), default=None)
    # "Use 80." is finished unless "5" follows. "Use 80" is unfinished even if a line break follows.
    if last is None or (last in sentences(f"{text} more") and last in sentences(longer)):
        return None
    return last[0]


def _take_back(tx: Tx, session: str, is_outdated: Callable[[Evidence], bool]) -> None:
    """Undo the events, and reject the held proposals, whose evidence is outdated."""
    taught = [
        event
        for event in events.of_session(tx, session)
        if event.evidence and is_outdated(event.evidence) and not event.undone_by
    ]
    if taught:
        undo_events(tx, taught, runs.single(tx, "undo"))
    for proposal in proposals.of_session(tx, session):
        evidence = proposals.evidence_of(tx, proposal) if proposal.verdict == "held" else None
        if evidence and is_outdated(evidence):
            proposals.change(
                tx, proposal.id, verdict="rejected", reason="its message was edited or taken back"
            )
