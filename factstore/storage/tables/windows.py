"""The windows that runs have finished, so that an undone run's can be read again."""

from factstore.storage.database import Tx
from factstore.storage.schema import windows
from factstore.storage.tables import work


def finish(tx: Tx, job: work.Job, run: str) -> None:
    work.remove(tx, job.id)
    tx.insert(
        windows, run=run, session=job.session, first=job.first, start=job.start, last=job.last, stop=job.stop
    )


def requeue(tx: Tx, *, run: str | None, session: str | None) -> int:
    chosen = windows.c.run == run if run else windows.c.session == session
    done = tx.all(tx.select(windows).where(chosen))
    for window in done:
        work.add(tx, "window", window.session, window.first, window.last, window.start, window.stop)
        work.unpark(tx, window.session)  # its episode may have defeated the same model
    tx.delete(windows, chosen)
    return len(done)
