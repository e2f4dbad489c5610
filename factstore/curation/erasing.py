"""Blanks facts, their quotes and the copies of both in the rows of one store."""

from collections.abc import Iterable

from factstore.extraction.episodes import retell
from factstore.ledger.writer import Ledger, refold
from factstore.records import BLANK, PROMOTED_FROM, Event, Evidence
from factstore.storage.database import Tx
from factstore.storage.maintenance import traces
from factstore.storage.tables import edges, events, facts, messages, proposals
from factstore.text.claims import stems
from factstore.text.copies import blanker, copies_of

_FEWEST_WORDS = 3  # of a quote whose copies are looked for: "yes, do that" says too little


def texts_of(tx: Tx, ids: list[str]) -> list[str]:
    """Return the facts' texts, what models proposed for them, and the quotes that say enough to be looked for."""
    texts = []
    for id in ids:
        texts.append(facts.get(tx, id, hidden=True).content)
        texts += [proposal.content for proposal in proposals.about(tx, id) if proposal.fact == id]
        texts += [proof.quote for proof in _evidence(tx, id) if len(stems(proof.quote)) >= _FEWEST_WORDS]
    return texts


def _evidence(tx: Tx, id: str) -> list[Evidence]:
    proofs = [event.evidence for event in events.about(tx, [id])]
    proofs += [
        proposals.evidence_of(tx, proposal) for proposal in proposals.about(tx, id) if proposal.fact == id
    ]
    return [
        proof
        for proof in proofs
        if proof and not (tx.backend.is_global and proof.quote.startswith(PROMOTED_FROM))
    ]


def erase_facts(ledger: Ledger, ids: list[str], texts: list[str]) -> None:
    """Erase the facts, and blank every copy of `texts`."""
    tx = ledger.tx
    sessions: set[str] = set()
    for id in ids:
        for proof in _evidence(tx, id):
            traces.blank_quotes(tx, proof.message, proof.start, proof.start + len(proof.quote))
            sessions.add(proof.session)
        for proposal in proposals.about(tx, id):
            if proposal.fact == id:
                proposals.change(tx, proposal.id, content="", quote="")
            elif proposal.verdict == "held":
                proposals.change(tx, proposal.id, verdict="rejected", reason="its fact was forgotten")
        facts.erase(tx, id)
        events.erase_details(tx, id)
        facts.index_metadata(tx, [id], [])
        edges.blank(tx, id)
        ledger.mark("forget", id)
    if not any(texts):
        return
    blank = blanker(copies_of(texts))
    traces.rewrite_notes(tx, blank)
    traces.rewrite_items(tx, blank)
    sessions.update(traces.rewrite_messages(tx, blank, seal=True))
    for proposal in proposals.held(tx):
        if BLANK in proposal.content + proposal.quote:
            proposals.change(
                tx, proposal.id, verdict="rejected", reason="its words were forgotten", content=""
            )
    for session in sessions:
        _rewrite_accounts(tx, session)


def erase_inherited_metadata(tx: Tx, session: str) -> None:
    """Take out of later versions the metadata that they have only from what this session taught."""
    for id in {event.subject for event in events.of_session(tx, session) if event.metadata}:
        history = events.about(tx, [fact.id for fact in facts.family(tx, id)])
        links = {(event.run, event.subject) for event in history if event.verb == "supersede"}
        # A direct call puts the old keys on its statement too.
        heirs = [e for e in history if (e.run, e.subject) in links and not (e.verb == "state" and e.evidence)]
        sources = [event for event in history if event not in heirs]
        gone = _pairs(e for e in sources if e.session == session)
        gone -= _pairs(e for e in sources if e.session != session and not e.undone_by)
        for event in heirs:
            kept = {key: value for key, value in event.metadata.items() if (key, repr(value)) not in gone}
            events.set_metadata(tx, event.id, kept)
        refold(tx, id)


def _pairs(history: Iterable[Event]) -> set[tuple[str, str]]:
    return {(key, repr(value)) for event in history for key, value in event.metadata.items()}


def blank_replaced(tx: Tx, replaced: list[messages.Replaced]) -> None:
    """Blank messages that edits replaced, with all that was quoted or proposed from them."""
    for message in replaced:
        traces.blank_quotes(tx, message.id, 0, len(message.text))
    ids = {message.id for message in replaced}
    for session in {message.session for message in replaced}:
        for proposal in proposals.of_session(tx, session):
            if (evidence := proposals.evidence_of(tx, proposal)) and evidence.message in ids:
                proposals.change(tx, proposal.id, content="", quote="")
        _rewrite_accounts(tx, session)


def _rewrite_accounts(tx: Tx, session: str) -> None:
    """An error or an episode may hold the session's words cut short, or paraphrased."""
    traces.blank_errors(tx, session)
    retell(tx, session, again=True)


def same_words_elsewhere(tx: Tx, texts: list[str]) -> list[str]:
    """Return a line for each fact that still holds one of the texts."""
    copies = copies_of(texts)
    return [
        f"Fact {fact.id} holds the same words. Forget it too."
        for fact in facts.with_text(tx)
        if copies.search(fact.content)
    ]
