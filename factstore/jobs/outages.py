"""Tells a request that a model cannot answer from a model that is down.

Both show as a timeout or a server's error. So when a job fails like that again, the model is asked something
trivial. If it answers, the fault was the job's.
"""

from collections.abc import Sequence
from dataclasses import replace

from factstore.jobs import prompts
from factstore.jobs.call import Call
from factstore.jobs.run import RunContext
from factstore.models.base import Model, ModelError
from factstore.models.chain import Chain

_SECONDS = 60  # for the trivial request; the job's claim lasts that much longer
_MOST_RULED_OUT = 5  # in a run; with more, the model is more likely at fault than the jobs
_NEVER_OF_THE_REQUEST = (401, 402, 403, 404, 429, 503, 529)  # the account, the name, or a busy server


def rule_out_outage(context: RunContext, chain: Chain, asked: Sequence[Model]) -> ModelError | None:
    """Put back into the chain a model that one request brought down, and return an error that blames the request.

    Return None if each of the models that were `asked` is really down.
    """
    for model in asked:
        error = chain.down.get(model)
        if (
            error
            and context.outages_ruled_out < _MOST_RULED_OUT
            and _may_be_of_request(error)
            and _answers(context, model)
        ):
            chain.down.pop(model, None)
            context.outages_ruled_out += 1
            return ModelError(f"{error} The model does answer other requests.", "refused")
    return None


def _may_be_of_request(error: ModelError) -> bool:
    return error.fault in ("late", "transient", "fatal") and error.status not in _NEVER_OF_THE_REQUEST


def _answers(context: RunContext, model: Model) -> bool:
    seconds = min(context.settings.call_timeout, _SECONDS)
    alone = Chain([model], replace(context.settings, chain_timeout=seconds), context.meter)
    try:
        text, _ = Call(alone, prompts.instructions("probe")).ask(["Reply now."], lambda reply: reply.text)
    except ModelError:
        return False
    return bool(text.strip())
