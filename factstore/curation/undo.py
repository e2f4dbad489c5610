"""`undo`: reverts a run, or all that a session taught."""

from factstore.errors import BadInputError
from factstore.extraction.episodes import retell
from factstore.jobs import claims
from factstore.ledger.undoing import undo_events
from factstore.ledger.writer import refold
from factstore.recall import ids
from factstore.records import Undone
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, events, proposals, reviews, runs, sessions, windows, work
from factstore.text.normalise import session_name


def undo(runtime: Runtime, run: str | None, session: str | None, *, redo: bool) -> Undone:
    if (run is None) == (session is None):
        raise BadInputError("Name either a run or a session to undo.")
    with runtime.db.write() as tx:
        if run is not None:
            _check_can_undo(tx, run := ids.run_id(tx, run))
            chosen, proposed = events.of_run(tx, run), proposals.of_run(tx, run)
            narrated = episodes.written_by(tx, run)
        else:
            session = session_name(session)
            chosen, proposed = events.of_session(tx, session), proposals.of_session(tx, session)
            narrated = []
            if not chosen and not sessions.listed(tx, session):
                raise sessions.not_found(session)
        undoing = runs.single(tx, "undo")
        reverted, kept = undo_events(tx, chosen, undoing)
        if reverted:  # a model that is answering now may have been shown these facts
            claims.revoke_all(tx)
        is_import = run is not None and runs.get(tx, run).kind == "import"
        if is_import:  # bring back the events that the import took back
            for event in events.restore(tx, str(run)):
                if event.verb != "connect" and event.subject:
                    refold(tx, event.subject)
        if run is not None and runs.get(tx, run).kind == "review":
            reverted += reviews.take_back(tx, run)
        for proposal in proposed:
            reviews.make_final(tx, proposal)
            if proposal.verdict == "held":
                proposals.change(tx, proposal.id, verdict="rejected", reason="undone while it was held")
        for narrated_session in narrated:
            if is_import:
                episodes.decline(tx, narrated_session)
            retell(tx, narrated_session, again=redo)
        if run is not None:
            runs.mark_undone(tx, run, undoing)
        requeued = windows.requeue(tx, run=run, session=session) if redo else 0
        if requeued:
            work.remove_empty(tx)
        return Undone(undoing, reverted, requeued, kept)


def _check_can_undo(tx: Tx, run: str) -> None:
    if runs.get(tx, run).kind in ("undo", "forget"):
        raise BadInputError(
            f"Run {run} cannot be undone. Say the facts again, or extract with `undo --redo`."
        )
    if claims.is_running(tx, run):
        raise BadInputError(f"Run {run} is still running. Stop it or wait for its end, and undo it then.")
