"""One job from the work queue: claim it, ask a model, then commit the answer or record the failure.

To add a kind of job, name it in `storage/tables/work.py`, subclass `JobKind` in a file of `extraction/`, and
call `do_next_job` from `extraction/run.py`. `extraction/episodes.py` is the shortest example.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from tenacity import retry, retry_if_exception_type, stop_after_attempt

from factstore.errors import Interrupted
from factstore.jobs import claims
from factstore.jobs.outages import rule_out_outage
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError, Stopped
from factstore.models.chain import Chain
from factstore.storage.database import Tx
from factstore.storage.tables.work import Job

Input = TypeVar("Input")  # what `pick` read from the store
Answer = TypeVar("Answer")  # what `ask` made of the model's reply

_COMMIT_TRIES = 3


@dataclass(frozen=True, slots=True)
class Changed:
    """What a job changed. It counts only once its transaction has committed."""

    counts: Mapping[str, int] = field(default_factory=dict)  # by their names in the report


class JobKind(ABC, Generic[Input, Answer]):
    """What is particular to one kind of job. `do_next_job` sees to claims, transactions and counting."""

    def __init__(self, context: RunContext, chain: Chain) -> None:
        self.context, self.chain = context, chain

    @abstractmethod
    def pick(self, tx: Tx) -> tuple[Job, Input] | None:
        """Choose a job that no run holds, and read its input. Return None if there is nothing to do."""

    @abstractmethod
    def ask(self, job: Job, given: Input) -> Answer:
        """Make the `Call`, or raise ModelError. No lock is held, so slow checks belong here too."""

    @abstractmethod
    def apply(self, tx: Tx, job: Job, given: Input, answer: Answer) -> Changed:
        """Write the answer, and take the job off the queue if it is done.

        `job` is as the queue has it now: it may have grown since it was picked. If the server breaks the
        transaction off, this is called again.
        """

    @abstractmethod
    def record_failure(self, tx: Tx, job: Job, given: Input, error: ModelError) -> None:
        """Decide whether the job waits, is split or is parked, and tell the user."""

    def note_lost_claim(self, job: Job) -> None:
        """Tell the user, if it matters to them, that an answer was dropped because its claim was gone."""


def do_next_job(kind: JobKind[Input, Answer]) -> tuple[Input, Changed] | None:
    """Take one job as far as it goes. Return its input and what it changed, or None if none could be started."""
    context = kind.context
    if not kind.chain.live:
        return None
    with context.db.write() as tx:
        if (picked := kind.pick(tx)) is None:
            return None
        job, given = picked
        claims.hold(tx, job, context.run, kind.chain.longest_wait)
    try:
        return given, _ask_and_commit(kind, job, given)
    except BaseException:  # give the job back, so that the next run can take it at once
        with context.db.write() as tx:
            claims.release(tx, job, context.run)
        raise


def _ask_and_commit(kind: JobKind[Input, Answer], job: Job, given: Input) -> Changed:
    context, asked = kind.context, kind.chain.live
    try:
        answer = kind.ask(job, given)
    except ModelError as error:
        failed_again = job.error and not error.is_of_the_request
        own_fault = rule_out_outage(context, kind.chain, asked) if failed_again else None
        _fail(kind, job, given, own_fault or error)
        return Changed()
    except Stopped as stop:
        # A job that took all of the run's time must not go first in the next run too.
        if isinstance(stop.__cause__, ModelError) and context.meter.timed_out_unanswered:
            _fail(kind, job, given, stop.__cause__)
        raise
    changed = _commit(kind, job, given, answer)
    context.count(changed.counts)
    return changed


def _fail(kind: JobKind[Input, Answer], job: Job, given: Input, error: ModelError) -> None:
    with kind.context.db.write() as tx:
        if current := claims.release(tx, job, kind.context.run):
            kind.record_failure(tx, current, given, error)


@retry(retry=retry_if_exception_type(Interrupted), stop=stop_after_attempt(_COMMIT_TRIES), reraise=True)
def _commit(kind: JobKind[Input, Answer], job: Job, given: Input, answer: Answer) -> Changed:
    """Give up the claim and apply the answer, in one transaction.

    That is what applies an answer at most once. The claim is gone if an earlier try did commit, if another
    run took the job over, or if `forget` or `undo` revoked it.
    """
    with kind.context.db.write() as tx:
        if current := claims.release(tx, job, kind.context.run):
            return kind.apply(tx, current, given, answer)
    kind.note_lost_claim(job)
    return Changed()
