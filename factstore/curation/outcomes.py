"""`set_outcome`: a person or a program says how a session ended."""

from datetime import timedelta

from factstore.errors import NotFoundError
from factstore.extraction.episodes import bring_up_to_date
from factstore.records import Episode, Outcome
from factstore.records.messages import check_outcome
from factstore.runtime import Runtime
from factstore.storage.tables import episodes, outcomes, runs
from factstore.text.normalise import session_name


def set_outcome(runtime: Runtime, session: str, outcome: Outcome) -> Episode:
    check_outcome(outcome)
    session = session_name(session)
    with runtime.db.write() as tx:
        bring_up_to_date(tx, session)
        if not episodes.of_session(tx, session):
            raise NotFoundError(f"There is no session {session!r}. Ingest it first. `sessions` lists them.")
        # It must come after the last one, even if another machine's clock set that.
        now, last = tx.clock(), outcomes.last_set(tx, session)
        set_at = max(now, last + timedelta(microseconds=1)) if last else now
        outcomes.add(tx, runs.single(tx, "outcome"), session, outcome, set_at)
        return episodes.listed(tx, session)[0]
