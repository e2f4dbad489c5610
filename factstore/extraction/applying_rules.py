"""Stores what the built-in rules (`rules.py`) find in pending messages, when no model can be reached."""

from factstore.apply.applier import Applier
from factstore.extraction import rules
from factstore.extraction.cutting import pieces_of
from factstore.jobs import claims
from factstore.jobs.run import RunContext
from factstore.recall.facts import by_words
from factstore.records import RULES
from factstore.storage.tables import work
from factstore.verify.checks import Ruling, check
from factstore.verify.window import Piece, Window


def learn_by_rules(context: RunContext) -> None:
    """Go oldest first, so that a correction finds its fact. The messages stay pending, for a model."""
    with context.db.read() as tx:
        order = {session: n for n, (session, _) in enumerate(work.waiting(tx, "window"))}
        jobs = sorted(work.uncovered(tx, "window"), key=lambda job: order.get(job.session, 0))
    for job in jobs:
        with context.applying(RULES, job.session) as applier:
            tx = applier.ledger.tx
            if work.get(tx, job.id) != job or claims.is_held(tx, job):
                continue
            for piece in pieces_of(tx, job):
                if piece.message.role == "user" and piece.message.id > job.covered:
                    _apply_rules(applier, piece)
            work.change(tx, job.id, covered=job.last)


def _apply_rules(applier: Applier, piece: Piece) -> None:
    tx, session, personal = applier.ledger.tx, piece.message.session, applier.settings.personal
    for statement in rules.statements(piece.text, personal=personal):
        window = Window(session, [], [piece], by_words(tx, statement.content, 20), personal)
        action = rules.as_correction(statement, window.facts)
        ruling = check(action, window)
        if ruling.text_holds:  # the statement names what it replaces
            ruling = Ruling("applied", evidence=ruling.evidence)
        if ruling.verdict == "applied":
            # An Applier replaces a fact once only, and each statement stands alone.
            Applier(applier.ledger, applier.settings, applier.counts).apply([(action, ruling)])
