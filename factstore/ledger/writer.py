"""Appends events, and keeps each fact's cached standing equal to their fold."""

from dataclasses import dataclass
from datetime import datetime

from factstore.errors import Refusal
from factstore.ledger.fold import fold
from factstore.ledger.reading import current, live_edges
from factstore.records import Edge, Evidence, Fact, Verb, new_id, now
from factstore.storage import edges, events, facts
from factstore.storage.database import Tx
from factstore.text.normalise import digest, one_line, sameness

LONGEST_FACT = 10_000  # characters


@dataclass(frozen=True, slots=True)
class Ledger:
    """Writes the changes of one run. A change without evidence is a direct call, and holds from now."""

    tx: Tx
    run: str
    author: str | None = None
    session: str | None = None

    def state(self, content: str, section: str, evidence: Evidence | None = None) -> Fact:
        """Add a fact, or reinforce the one with this text."""
        content = one_line(self.tx.redact(content))
        if not content.strip(" .") or len(content) > LONGEST_FACT:
            raise Refusal(f"A fact is one line of 1 to {LONGEST_FACT:,} characters of text.")
        key = sameness(content)
        if known := facts.with_key(self.tx, key):
            return self.reinforce(known.id, evidence)
        time = now()
        fact = Fact(
            new_id(), content, section, "active", 1, evidence.said_at if evidence else time, time, None, 1
        )
        facts.add(self.tx, fact, key)
        self._write("state", fact.id, None, evidence, fact.said_at)
        return fact

    def reinforce(self, id: str, evidence: Evidence | None = None) -> Fact:
        fact = facts.get(self.tx, id)
        if fact.superseded_by:  # an old version, said again, contests the current one
            self._append("supersede", id, current(self.tx, fact).id, evidence)
        self._append("state", id, None, evidence)
        return self._refold(id)

    def supersede(self, id: str, content: str, section: str, evidence: Evidence | None = None) -> Fact:
        """Returns the fact with the new text, which is the superseded one if its evidence is older."""
        old = current(self.tx, facts.get(self.tx, id))
        new = self.state(content, section, evidence)
        if new.id == old.id:
            return new
        facts.join_families(self.tx, new.id, old.id)
        self._append("supersede", new.id, old.id, evidence)
        if evidence is None and old.said_at >= new.said_at:
            self._append("state", new.id, None, None)
        return self._refold(new.id)

    def archive(self, id: str, evidence: Evidence | None = None) -> Fact:
        self._append("archive", facts.get(self.tx, id).id, None, evidence)
        return self._refold(id)

    def connect(self, source: str, target: str, relation: str, description: str = "") -> Edge:
        ends = [current(self.tx, facts.get(self.tx, id)) for id in (source, target)]
        relation = "_".join(self.tx.redact(relation).casefold().split())
        if len({end.id for end in ends if end.status == "active"}) < 2 or not 0 < len(relation) <= 80:
            raise Refusal(
                "An edge needs two different active facts and a short relation, such as depends_on."
            )
        key = ends[0].id, ends[1].id, relation
        edges.add(self.tx, edges.Link(digest(*key), *key, one_line(self.tx.redact(description))))
        self._write("connect", digest(*key), None, None, now())
        return next(e for e in live_edges(self.tx, key[0]) if (e.source, e.target, e.relation) == key)

    def _append(self, verb: Verb, subject: str, object: str | None, evidence: Evidence | None) -> None:
        if evidence is None:
            # A direct call always takes effect, even against evidence from a clock that ran ahead.
            said_at = max(now(), *(fact.said_at for fact in facts.family(self.tx, subject)))
            self._write(verb, subject, object, None, said_at)
        elif not any(
            (event.verb, event.object) == (verb, object) and event.evidence.message == evidence.message
            for event in events.about(self.tx, [subject])
            if event.evidence
        ):
            self._write(verb, subject, object, evidence, evidence.said_at)

    def _write(
        self, verb: Verb, subject: str, object: str | None, evidence: Evidence | None, said_at: datetime
    ) -> None:
        session = evidence.session if evidence else self.session
        events.append(
            self.tx,
            evidence,
            said_at,
            run=self.run,
            verb=verb,
            subject=subject,
            object=object,
            author=self.author,
            session=session,
        )

    def _refold(self, id: str) -> Fact:
        family = {fact.id: fact for fact in facts.family(self.tx, id)}
        for member, standing in fold(events.about(self.tx, family.keys())).items():
            if standing != tuple(getattr(family[member], name) for name in standing._fields):
                facts.cache(self.tx, member, **standing._asdict())
        return facts.get(self.tx, id)
