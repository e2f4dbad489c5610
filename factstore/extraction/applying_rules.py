"""Stores what the built-in rules (`rules/`) find in pending messages, when no model can be reached."""

from collections import defaultdict

from factstore.actions import Action, Observe, Supersede
from factstore.apply import belonging
from factstore.apply.applier import Applier
from factstore.extraction.cutting import pieces_of
from factstore.extraction.rules import commands
from factstore.extraction.rules.statements import statements
from factstore.jobs import claims
from factstore.jobs.run import RunContext
from factstore.recall.facts import ON_ANY_BRANCH, by_words
from factstore.recall.other_branches import OtherBranches
from factstore.records import LISTED, RULES
from factstore.storage.database import Tx
from factstore.storage.tables import activity, events, facts, turns, work
from factstore.storage.tables.branches import Branch
from factstore.text.corrections import rivals
from factstore.text.shell import last_folder
from factstore.verify.checks import Ruling
from factstore.verify.quotes import Span
from factstore.verify.window import Piece

_NEAREST = 20  # stored facts among which a correction looks for its fact


def learn_by_rules(context: RunContext) -> None:
    """Go oldest first, so that a correction finds its fact. The messages stay pending, for a model."""
    with context.db.read() as tx:
        order = {session: n for n, (session, _) in enumerate(work.waiting(tx, "window"))}
        jobs = [job for job in work.uncovered(tx, "window") if context.works_on(job.session)]
    for job in sorted(jobs, key=lambda job: order.get(job.session, 0)):
        with context.applying(RULES, job.session) as applier:
            tx = applier.ledger.tx
            if work.get(tx, job.id) != job or claims.is_held(tx, job):
                continue
            for piece in pieces_of(tx, job):
                if piece.message.role == "user" and piece.message.id > job.covered:
                    _apply_rules(applier, piece)
                elif piece.succeeded and piece.message.id > job.covered and not context.settings.personal:
                    _apply_commands(applier, piece)
            work.change(tx, job.id, covered=job.last)


def _view_of(applier: Applier, piece: Piece) -> Tx:
    return applier.ledger.on(belonging.said_on(applier.ledger.tx, piece.message)).tx


def _rivals(tx: Tx, content: str) -> list[str]:
    """Look among the facts of each branch apart, since two branches may each correct the same thing."""
    others, by_branch = OtherBranches(tx), defaultdict[Branch | None, dict[str, list[str]]](dict)
    for fact in by_words(tx, content, _NEAREST, ON_ANY_BRANCH):
        stated = [e for e in events.about(tx, [fact.id]) if e.verb == "state" and not e.undone_by]
        versions = [version.content for version in facts.family(tx, fact.id) if version.status in LISTED]
        by_branch[others.of(stated[-1].evidence)][fact.id] = versions
    return [id for found in by_branch.values() for id in rivals(content, found)]


def _apply_rules(applier: Applier, piece: Piece) -> None:
    """Each fact is the user's own sentence, so there is nothing for the checks to compare."""
    tx = _view_of(applier, piece)
    found = statements(piece.text, personal=applier.settings.personal, speaker=piece.message.name)
    for content, section, start, end in found:
        evidence = Span(piece, start, end).evidence()
        actions: list[Action] = [
            Supersede(id, content, section, evidence.quote) for id in _rivals(tx, content)
        ]
        for action in actions or [Observe(content, section, evidence.quote)]:
            # An Applier replaces a fact once only, and each statement stands alone.
            Applier(applier.ledger, applier.settings, applier.changes.project, applier.counts).apply(
                [(action, Ruling("applied", evidence=evidence))]
            )


def _apply_commands(applier: Applier, call: Piece) -> None:
    """Add each command that no fact speaks of yet, and reinforce the fact that was made from the same command."""
    tx, session = _view_of(applier, call), call.message.session
    moved_to = last_folder(activity.last_move(tx, session, call.message.id))
    for how_to in commands.how_tos(call, turns.folder(tx, session), moved_to, applier.changes.project):
        nearest = by_words(tx, f"{how_to.folder} {how_to.span.text}", _NEAREST)
        known = [fact.content for fact in nearest if commands.speaks_of(fact.content, how_to)]
        if not known or how_to.content in known:
            action = Observe(how_to.content, commands.SECTION, how_to.span.text)
            applier.apply([(action, Ruling("applied", evidence=how_to.span.evidence()))])
