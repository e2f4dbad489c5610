"""Compares each new fact with the nearest stored ones, so that a changed rule replaces the old one.

The model that read the window may not have been shown the old rule, or may have overlooked it. It is never shown the
facts of other branches. A link to one of those changes nothing until both facts count on one branch.
"""

from factstore.apply import belonging, branching
from factstore.apply.folders import Statement
from factstore.extraction.judging.judge import Judge
from factstore.jobs.run import RunContext
from factstore.ledger.disputes import is_protected, is_stated_by_a_person
from factstore.ledger.writer import Ledger
from factstore.recall.facts import ON_ANY_BRANCH, Filter, rank
from factstore.records import Event, Fact, in_words
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import branches, events, facts, judges, proposals
from factstore.text.claims import share, stems
from factstore.text.likeness import differ_in_a_value
from factstore.text.paths import overlap
from factstore.verify.asking import on_replacing
from factstore.verify.questions import REPEATS, Item

_CANDIDATES, _MOST_COMPARED = 8, 2  # stored facts
_CLOSE_IN_MEANING = 0.6  # cosine
_CLOSE_IN_WORDS = 0.5  # share of the shorter fact's words


def comparing_waits(tx: Tx) -> bool:
    """Whether a run that had a judge ended before it had compared all its facts."""
    return bool(_uncompared(tx))


def _uncompared(tx: Tx) -> list[Event]:
    """Return the events in which a model first stated a fact, and that no judge has got to."""
    return [
        event
        for event in events.first_stated_by_models(tx, after=judges.compared_until(tx))
        if event.evidence and event.evidence.role != "tool"  # that a command works ends no other fact
    ]


def compare_new_facts(context: RunContext, judge: Judge) -> None:
    with context.db.read() as tx:
        stated = _uncompared(tx)
    for event, in_order in context.to_judge(stated):
        with context.db.read() as tx:
            runtime = branching.on_branch(context.runtime, branches.get(tx, event.branch_id))
        for old in _nearest(runtime, event):
            with judge.passing_over_a_failure():
                _settle(context, judge, event, old)
        if in_order:
            with context.db.write() as tx:
                judges.save(tx, judge.identity, event=event.id)


def _nearest(runtime: Runtime, event: Event) -> list[Fact]:
    """Return the closest facts that were there before. Those of one message are meant to stand side by side.

    So are those that one run took from one session, unless their words conflict: the model has seen them together.
    """
    with runtime.db.read() as tx:
        new = facts.get(tx, event.subject, hidden=True)
    hits = (
        rank(runtime, new.content, _CANDIDATES, wanted=Filter(ON_ANY_BRANCH))
        if new.status == "active"
        else []
    )
    with runtime.db.read() as tx:
        said = {fact.id: events.about(tx, [fact.id]) for fact in hits}
        words = Statement(tx, runtime.working_tree, new.content, event.evidence)
        hits = [fact for fact in hits if overlap(new.path, fact.path) and not words.is_apart_from(fact)]
    older = [
        fact
        for fact in hits
        if said[fact.id][0].id < event.id and all(other.arrival != event.arrival for other in said[fact.id])
        if fact.id in new.conflicts
        or (said[fact.id][0].run, said[fact.id][0].session) != (event.run, event.session)
    ]
    texts = [runtime.db.redact(fact.content) for fact in (new, *older)]
    vectors = runtime.vectors.embed(texts) if older else None
    cosines = [0.0] * len(older) if vectors is None else (vectors[1:] @ vectors[0]).tolist()
    close = [
        fact
        for fact, cosine in zip(older, cosines, strict=True)
        if cosine >= _CLOSE_IN_MEANING or fact.id in new.conflicts or _shared(new, fact) >= _CLOSE_IN_WORDS
    ]
    by_status = ([fact for fact in close if fact.status == status] for status in ON_ANY_BRANCH)
    return [fact for found in by_status for fact in found[:_MOST_COMPARED]]


def _shared(a: Fact, b: Fact) -> float:
    return share(*sorted((stems(a.content), stems(b.content)), key=len))


def _open_pair(tx: Tx, new: str, old: str) -> Fact | None:
    """Return the new fact, if both hold and neither is pinned."""
    both = [facts.get(tx, id, hidden=True) for id in (new, old)]
    return both[0] if all(fact.status in ON_ANY_BRANCH and not fact.pinned for fact in both) else None


def _would_end_a_persons_rule(tx: Tx, old: Fact, new: Fact) -> bool:
    """Whether only the assistant said the later of the two. It may have found the rule broken, and not changed."""
    earlier, later = sorted((old, new), key=lambda fact: fact.said_at)
    return is_protected(tx, earlier) and not is_stated_by_a_person(tx, later)


def _settle(context: RunContext, judge: Judge, event: Event, old: Fact) -> None:
    with context.db.read() as tx:
        if (new := _open_pair(tx.on(event.branch_id), event.subject, old.id)) is None:
            return
    item = Item("", in_words(new), in_words(old))
    repeats = (
        not differ_in_a_value(new.content, old.content)
        and judge.ask(REPEATS, item, retires=True) == "supports"
    )
    answers = (judge.ask(question, item, retires=True) for question in on_replacing(new.content, old.content))
    replaces = "unsure" if repeats else next((each for each in answers if each != "supports"), "supports")
    # "Start names with a_" ends "with b_", and "supports Polish" does not end "French". A person can tell.
    in_doubt = replaces == "unsure" and not repeats and judge.finds_one_value_changed(item)
    with context.applying(judge.name, event.session) as applier:
        ledger = applier.ledger.on(branches.get(applier.ledger.tx, event.branch_id))
        added_now = "added" if event.run == context.run else None
        if (new := _open_pair(ledger.tx, new.id, old.id)) is None:
            return
        if repeats:
            belonging.confine_rules(ledger, new.id, event.said_at, *belonging.sections_of(ledger.tx, old.id))
            ledger.merge(new.id, into=old.id)
            applier.count("reinforced", instead_of=added_now)
            for proposal in proposals.of_run(ledger.tx, event.run):
                if proposal.fact == new.id:
                    proposals.change(ledger.tx, proposal.id, fact=old.id, reason="said again in other words")
        elif in_doubt or (replaces == "supports" and _would_end_a_persons_rule(ledger.tx, old, new)):
            if old.id not in new.conflicts:
                ledger.relate("conflict", new.id, old.id, event.evidence)
        elif replaces == "supports":
            _supersede(ledger, event, new, old)
            applier.count("superseded" if old.status == "active" else None)
        elif replaces == "refutes" and old.id in new.conflicts:
            ledger.relate("reconcile", new.id, old.id)


def _supersede(ledger: Ledger, event: Event, new: Fact, old: Fact) -> None:
    """Link the two on the branch where the later one was said."""
    earlier, later = sorted((old, new), key=lambda fact: fact.said_at)
    sections = belonging.sections_of(ledger.tx, earlier.id)
    if belonging.confine_rules(ledger, later.id, earlier.said_at, *sections) and later is new:
        ledger = ledger.on(belonging.said_on(ledger.tx, event.evidence))
    if word := belonging.later_word(ledger, old.id, event.evidence):
        belonging.supersede_as_said(ledger, word, new.id)
    else:
        ledger.relate("supersede", new.id, old.id, event.evidence)
