"""The judge's part in a run: whether it has work, who it is, and its turn."""

from collections.abc import Sequence

from factstore.extraction.judging.comparing import compare_new_facts, comparing_waits
from factstore.extraction.judging.judge import Judge
from factstore.extraction.judging.proposals import settle_held
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError
from factstore.models.specs import Spec, is_named
from factstore.storage.database import Tx
from factstore.storage.tables import proposals


def judging_waits(tx: Tx, specs: Sequence[Spec]) -> bool:
    return "none" not in specs and (proposals.any_held(tx) or comparing_waits(tx))


def choose_judge(context: RunContext, specs: Sequence[Spec]) -> Judge | None:
    """Return the first of `specs` that can be set up. With no specs, the model that extracts is the judge."""
    models = context.chain_of(specs).models if specs else context.chain.live
    return Judge(context, models[0], is_named=any(map(is_named, specs))) if models else None


def take_turn(context: RunContext, specs: Sequence[Spec], judge: Judge | None) -> None:
    """Call this after all windows. Between them, a local server would have to read the long prompt anew each time."""
    if judge and not specs and judge.model not in context.chain.live:  # a fallback has taken over
        judge = choose_judge(context, specs)
    if judge and not context.stopped:
        try:
            settle_held(context, judge)
            compare_new_facts(context, judge)
        except ModelError as error:
            judge.report(error)
