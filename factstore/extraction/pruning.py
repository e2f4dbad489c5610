"""Archives facts until a section is back at its ceiling. A model picks them, among those that may go."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from factstore.actions import Action, Archive
from factstore.errors import BadInputError
from factstore.extraction.parsing import read_actions
from factstore.jobs import prompts
from factstore.jobs.call import Call
from factstore.jobs.labels import labelled, with_ids
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError
from factstore.models.specs import Spec
from factstore.records import Fact, Report, in_words
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import bookmarks, events, facts
from factstore.text.budget import fit
from factstore.text.normalise import shorten
from factstore.verify.checks import Ruling

_AROUND_FACTS = 50  # tokens of a request's tags and its closing sentence
_ONE_ACTION = 25  # tokens of a reply
_LONGEST_FACT = 300  # characters


def _overflow(tx: Tx, section: str, ceiling: int) -> tuple[int, list[Fact]]:
    """Return how many facts must go, and those that may, weakest first."""
    active = facts.listed(tx.on(None), ["active"], section)  # what it archives goes from every branch
    unpinned = sorted(
        (f for f in active if not f.pinned), key=lambda f: (f.confidence, f.reinforcements, f.said_at)
    )
    return max(0, min(len(active) - ceiling, len(unpinned))), unpinned


def _prune_section(context: RunContext, section: str, ceiling: int) -> None:
    """Ask a model what to archive, again and again as long as each reply archives something or is overtaken."""
    while True:
        with context.db.read() as tx:
            excess, unpinned = _overflow(tx, section, ceiling)
        if not excess:
            return
        call = Call(context.chain, prompts.instructions("prune"))
        if not context.chain.live:
            return
        line = partial(_line, context.runtime.clock())
        shown = fit(unpinned, call.room - _AROUND_FACTS, line) or unpinned[:1]
        wanted = min(
            excess, len(shown) if shown == unpinned else len(shown) // 2 + 1, call.reply_tokens // _ONE_ACTION
        )
        data = [
            prompts.block("facts", (line(fact, label) for label, fact in labelled(shown).items())),
            f"The section is {section}. Choose {wanted} to archive.",
        ]
        try:
            parsed, author = call.ask(data, read_actions)
        except ModelError as error:
            context.errors.append(f"{section} was not pruned. {error}")
            return
        with context.applying(author, None) as applier:
            # Look again, since others may have written meanwhile.
            excess, unpinned = _overflow(applier.ledger.tx, section, ceiling)
            allowed = {fact.id for fact in shown} & {fact.id for fact in unpinned}
            checked = _check(with_ids(parsed.actions, shown), allowed, excess)
            applier.apply(checked)
        is_overtaken = len(allowed) < len(shown)
        if excess and not is_overtaken and all(ruling.verdict == "rejected" for _, ruling in checked):
            context.errors.append(
                f"{section} is still {excess} over its ceiling: the model picked none that may go."
            )
            return


def _line(now: datetime, fact: Fact, label: str = "F100") -> str:
    return f"{label} | {(now - fact.said_at).days} days | {fact.reinforcements} sessions | {shorten(in_words(fact), _LONGEST_FACT)}"


def _check(actions: list[Action], allowed: set[str], excess: int) -> list[tuple[Action, Ruling]]:
    checked = []
    for action in actions:
        if not (isinstance(action, Archive) and action.id in allowed):
            ruling = Ruling("rejected", "pruning may only archive the unpinned facts that it was shown")
        elif excess <= 0:
            ruling = Ruling("rejected", "the section is back at its ceiling")
        else:
            allowed, excess, ruling = allowed - {action.id}, excess - 1, Ruling("applied")
        checked.append((action, ruling))
    return checked


def prune(runtime: Runtime, models: Sequence[Spec], section: str | None, ceiling: int | None) -> Report:
    """Prune in a run of its own. The report suggests the facts that are still over a ceiling afterwards."""
    settings = runtime.settings
    ceilings = {settings.section(name): limit for name, limit in settings.ceilings.items()}
    if ceiling is not None:
        ceilings = dict.fromkeys(settings.sections, max(0, ceiling))
    if section:
        ceilings = {name: limit for name, limit in ceilings.items() if name == settings.section(section)}
    if not ceilings:
        raise BadInputError("No ceiling is set. Give one, or put it under [ceilings] in the config file.")
    context = RunContext(runtime, None)
    with context.running("prune"), context.stoppable():
        context.chain = context.chain_of(models)
        for section, ceiling in ceilings.items():
            _prune_section(context, section, ceiling)
    with context.db.read() as tx:
        left = [_overflow(tx, section, ceiling) for section, ceiling in ceilings.items()]
    return replace(
        context.report(), suggested=[fact for excess, unpinned in left for fact in unpinned[:excess]]
    )


def pruning_waits(context: RunContext, tx: Tx) -> bool:
    """Whether a section is over its ceiling, and the facts or ceilings have changed since the last pruning."""
    ceilings = context.settings.ceilings
    if not ceilings or bookmarks.get(tx).pruned == [events.last_id(tx), ceilings]:
        return False
    return any(_overflow(tx, context.settings.section(name), n)[0] for name, n in ceilings.items())


def prune_to_ceilings(context: RunContext) -> None:
    ceilings = context.settings.ceilings
    for name, ceiling in ceilings.items():
        _prune_section(context, context.settings.section(name), ceiling)
    if context.chain.live:
        with context.db.write() as tx:
            bookmarks.change(tx, pruned=[events.last_id(tx), ceilings])
