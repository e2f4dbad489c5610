"""A dry run is a real one, on a copy of the store, with models that only note what they are sent."""

from dataclasses import replace
from typing import Any

from factstore.jobs.run import RunContext
from factstore.models.base import Model, ModelError, Reply, Request
from factstore.models.meter import size
from factstore.records import Planned, Report

_USUAL_REPLY = 300  # tokens
_NOTHING = '{"type":"none"}\n{"title":"None","narrative":"None"}'


class _Listener(Model):
    def __init__(self, model: Model, planned: list[Planned]) -> None:
        super().__init__(model.name, model.settings)
        self.paid, self._model, self._planned = model.paid, model, planned

    def context_tokens(self) -> int:
        try:
            return self._model.context_tokens()
        except ModelError:  # it need not be up yet, for an estimate
            return super().context_tokens()

    def complete(self, request: Request) -> Reply:
        self._planned.append(Planned(self.name, size(request.messages), request.messages))
        return Reply(_NOTHING, self.name, output_tokens=_USUAL_REPLY)


def listen(context: RunContext) -> list[Planned]:
    planned: list[Planned] = []
    context.stand_in = lambda model: _Listener(model, planned)
    context.settings = replace(context.settings, global_memory=False, ceilings={}, retention_days=None)
    return planned


def as_estimate(report: Report, planned: list[Planned], pending: int) -> Report:
    nothing: dict[str, Any] = dict.fromkeys(
        ("model_calls", "added", "reinforced", "superseded", "held", "rejected", "episodes"), 0
    )
    return replace(report, run="", planned=planned, pending=pending, proposals=[], **nothing)
