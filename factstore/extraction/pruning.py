"""Bringing a section back to its ceiling. The model picks, within what code allows."""

from collections.abc import Sequence
from dataclasses import replace

from factstore.actions import Action, Archive
from factstore.clock import now
from factstore.errors import FactStoreError
from factstore.extraction.parsing import read_actions
from factstore.jobs import prompts
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError
from factstore.models.specs import Spec
from factstore.records import Fact, Report
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import bookmarks, events, facts
from factstore.text.budget import fit
from factstore.text.normalise import shorten
from factstore.verify.checks import Ruling


def overflow(tx: Tx, section: str, ceiling: int) -> tuple[int, list[Fact]]:
    """How many facts must go, and those that may, weakest first."""
    active = facts.listed(tx, ["active"], section)
    loose = sorted(
        (f for f in active if not f.pinned), key=lambda f: (f.confidence, f.reinforcements, f.said_at)
    )
    return max(0, min(len(active) - ceiling, len(loose))), loose


def prune_section(context: RunContext, section: str, ceiling: int) -> None:
    """Asks again as long as each reply archives something."""
    while True:
        with context.db.read() as tx:
            excess, loose = overflow(tx, section, ceiling)
        if not excess:
            return
        free, reply_tokens = context.room(prompts.chat("prune", []))
        if not context.chain.live:
            return
        shown = fit(loose, free - 50, _line) or loose[:1]
        wanted = min(excess, len(shown) if shown == loose else len(shown) // 2 + 1, reply_tokens // 25)
        data = [
            prompts.block("facts", map(_line, shown)),
            f"The section is {section}. Choose {wanted} to archive.",
        ]
        try:
            parsed = context.chain.ask(prompts.chat("prune", data), reply_tokens, read_actions)
        except ModelError as error:
            context.errors.append(f"{section} was not pruned. {error}")
            return
        with context.applying(parsed.model, None) as applier:
            excess, loose = overflow(
                applier.ledger.tx, section, ceiling
            )  # again: others may have written meanwhile
            allowed = {fact.id for fact in shown} & {fact.id for fact in loose}
            checked = _check(parsed.actions, allowed, excess)
            applier.apply(checked)
        if excess and all(ruling.verdict == "rejected" for _, ruling in checked):
            context.errors.append(
                f"{section} is still {excess} over its ceiling: the model picked none that may go."
            )
            return


def _line(fact: Fact) -> str:
    return f"{fact.id} | {(now() - fact.said_at).days} days | {fact.reinforcements} sessions | {shorten(fact.content, 300)}"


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
    """What is still over a ceiling at the end, as it is with no model, is suggested."""
    settings = runtime.settings
    ceilings = {settings.section(name): limit for name, limit in settings.ceilings.items()}
    if ceiling is not None:
        ceilings = dict.fromkeys(settings.sections, max(0, ceiling))
    if section:
        ceilings = {name: limit for name, limit in ceilings.items() if name == settings.section(section)}
    if not ceilings:
        raise FactStoreError("No ceiling is set. Give one, or put it under [ceilings] in the config file.")
    context = RunContext(runtime, None)
    with context.running("prune"), context.stoppable():
        context.chain = context.chain_of(models)
        for section, ceiling in ceilings.items():
            prune_section(context, section, ceiling)
    with context.db.read() as tx:
        left = [overflow(tx, section, ceiling) for section, ceiling in ceilings.items()]
    return replace(context.report(), suggested=[fact for excess, loose in left for fact in loose[:excess]])


def pruning_waits(context: RunContext, tx: Tx) -> bool:
    """Once for each state of the ledger, since nothing new must mean no call."""
    ceilings = context.settings.ceilings
    if not ceilings or bookmarks.get(tx).pruned == [events.last_id(tx), ceilings]:
        return False
    return any(overflow(tx, context.settings.section(name), n)[0] for name, n in ceilings.items())


def prune_to_ceilings(context: RunContext) -> None:
    ceilings = context.settings.ceilings
    for name, ceiling in ceilings.items():
        prune_section(context, context.settings.section(name), ceiling)
    if context.chain.live:
        with context.db.write() as tx:
            bookmarks.change(tx, pruned=[events.last_id(tx), ceilings])
