"""Removing text from the file itself: its rows, its index, its free pages and its WAL."""

import json
import re
from collections.abc import Iterable

from factstore.errors import Refusal
from factstore.extraction.narration import retell
from factstore.ids import as_id
from factstore.ledger.merging import Merge
from factstore.ledger.undoing import undo_events
from factstore.ledger.writer import Ledger
from factstore.records import BLANK, Forgotten
from factstore.storage import edges, episodes, events, facts, proposals, runs, sessions, traces
from factstore.storage.database import Database, Tx
from factstore.text.claims import stems
from factstore.text.normalise import session_name


def forget(db: Database, id: str | None, session: str | None) -> Forgotten:
    if (id is None) == (session is None):
        raise Refusal("Name either a fact or a session to forget.")
    session = None if session is None else session_name(session)
    with db.write() as tx:
        ledger = Ledger(tx, runs.single(tx, "forget"))
        ids = [facts.get(tx, id, hidden=True).id] if id is not None else _taught_only_by(tx, str(session))
        unfinished = _erase_facts(ledger, ids)
        if session is not None:
            undo_events(tx, [e for e in events.of_session(tx, session) if e.subject not in ids], ledger.run)
            traces.erase_session(tx, session)
            episodes.decline(tx, session)
            Merge(tx, ledger.run).take_back(
                as_id("episode", session)
            )  # so that other clones stop exporting it
    return purged(db, ledger.run, ids, unfinished)


def purged(db: Database, run: str, ids: list[str], unfinished: list[str]) -> Forgotten:
    return Forgotten(run, ids, unfinished + db.backend.purge(), list(db.backend.after_forgetting))


def _taught_only_by(tx: Tx, session: str) -> list[str]:
    stated = dict.fromkeys(event.subject for event in events.of_session(tx, session) if event.verb == "state")
    if not stated and not sessions.exists(tx, session):
        raise Refusal(f"There is no session {session!r}. `sessions` lists them.")
    return [
        id
        for id in stated
        if all(e.session == session or e.undone_by for e in events.about(tx, [id]) if e.verb == "state")
    ]


def _blank(text: str) -> str:
    """Of the same length, so that pending windows and other quotes keep their places."""
    return BLANK * len(text)


def _erase_facts(ledger: Ledger, ids: list[str]) -> list[str]:
    tx = ledger.tx
    texts: list[str] = []
    touched: set[str] = set()
    for id in ids:
        texts.append(facts.get(tx, id, hidden=True).content)
        related = proposals.about(tx, id)
        proofs = [event.evidence for event in events.about(tx, [id])]
        proofs += [proposals.evidence_of(tx, proposal) for proposal in related if proposal.fact == id]
        for proof in filter(None, proofs):
            traces.blank_quotes(tx, proof.message, proof.start, proof.start + len(proof.quote), _blank)
            texts += [proof.quote] if len(stems(proof.quote)) >= 3 else []  # not every other "yes, do that"
            touched.add(proof.session)
        for proposal in related:
            if proposal.fact == id:
                texts.append(proposal.content)
                proposals.change(tx, proposal.id, content="", quote="")
            elif proposal.verdict == "held":
                proposals.change(tx, proposal.id, verdict="rejected", reason="its fact was forgotten")
        facts.erase(tx, id)
        edges.blank(tx, id)
        ledger.mark("forget", id)
    if not (copies := _pattern(texts)):
        return []
    touched |= traces.blank_everywhere(tx, copies, _blank)
    for proposal in proposals.held(tx):
        if BLANK in proposal.content + proposal.quote:
            proposals.change(
                tx, proposal.id, verdict="rejected", reason="its words were forgotten", content=""
            )
    for session in touched:
        traces.blank_errors(tx, session)
        retell(tx, session, again=True)  # an episode may hold the words cut short, or paraphrased
    others = facts.listed(tx, ["active", "superseded", "archived", "undone"])
    return [
        f"Fact {fact.id} holds the same words. Forget it too."
        for fact in others
        if copies.search(fact.content)
    ]


def _pattern(texts: Iterable[str]) -> re.Pattern[str] | None:
    """Copies, apart from case, spacing and final punctuation."""
    texts = [form for text in texts for form in (text, json.dumps(text)[1:-1])]  # as tools print it
    trimmed = {tuple(text.strip(f" .!?;:,。！？{BLANK}").split()) for text in texts}
    ordered = sorted(filter(None, trimmed), key=lambda words: -len("".join(words)))
    copies = "|".join(r"\s+".join(map(re.escape, words)) for words in ordered)
    return re.compile(rf"(?<![A-Za-z0-9])(?:{copies})(?![A-Za-z0-9])", re.IGNORECASE) if copies else None
