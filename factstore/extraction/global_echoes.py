"""Keeps a global fact out of the project's facts, and so out of the team's files, when the assistant repeats it."""

from factstore.actions import Action, Observe, Supersede
from factstore.apply.applier import Checked
from factstore.recall.shared import global_twin
from factstore.runtime import Runtime
from factstore.verify.checks import Ruling


def reject_global_echoes(runtime: Runtime, checked: Checked) -> Checked:
    return [(action, _checked(runtime, action, ruling)) for action, ruling in checked]


def _checked(runtime: Runtime, action: Action, ruling: Ruling) -> Ruling:
    evidence = ruling.evidence
    if not (isinstance(action, Observe | Supersede) and evidence and evidence.role == "assistant"):
        return ruling
    if fact := global_twin(runtime, action.content, ("same", "similar")):
        return Ruling("rejected", f"the assistant only repeated the global fact {fact.id}", evidence)
    return ruling
