"""Appends events, and keeps each fact's cached standing equal to their fold."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any

from factstore.clock import EARLIEST, just_after
from factstore.errors import BadInputError
from factstore.ledger import disputes, moves, shortcuts, views
from factstore.ledger.fold import Standing
from factstore.ledger.reading import current_versions, histories, live_edges, versions
from factstore.records import AGENT, GIT, Edge, Event, Evidence, Fact, Verb
from factstore.storage.database import Tx
from factstore.storage.tables import branches, edges, events, facts, messages
from factstore.storage.tables.branches import Branch
from factstore.text.ids import new_id
from factstore.text.metadata import Metadata
from factstore.text.normalise import digest, one_line
from factstore.text.sameness import sameness

LONGEST_FACT = 10_000  # characters
_LONGEST_RELATION = 80
_WITHDRAWN: dict[str, Any] = {
    "status": "undone",
    "reinforcements": 0,
    "superseded_by": None,
    "pinned": False,
    "conflicts": (),
    "disputed": False,
    "branch": None,
}


@dataclass(frozen=True, slots=True)
class Details:
    """What a statement says about its fact, beside the text. Each field is one of its event's."""

    path: str | None = None
    path_inferred: bool = False
    expires_at: datetime | None = None
    metadata: Metadata = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, holder: Fact | Event) -> "Details":
        return cls(holder.path, holder.path_inferred, holder.expires_at, holder.metadata)

    def key(self, content: str) -> str:
        """Return the sameness key of a text that is stated with these details."""
        return sameness(content, None if self.path_inferred else self.path)


@dataclass(frozen=True, slots=True)
class Ledger:
    """Writes the changes of one run. A change without evidence is a direct call, such as `remember`, dated now."""

    tx: Tx
    run: str
    author: str | None = None
    session: str | None = None
    added: list[int] = field(default_factory=list)  # the numbers of the new facts
    not_before: datetime = EARLIEST  # the earliest date that a direct call may get
    details: Details = Details()  # of the facts that it states
    branch: Branch | None = None  # to which its changes are confined

    def on(self, branch: Branch | None) -> "Ledger":
        """Return a ledger of the same run that reads and changes a branch, or with None the default branch."""
        return replace(self, tx=self.tx.on(branch.id or None if branch else None), branch=branch)

    def stating(self, details: Details) -> "Ledger":
        """Return a ledger of the same run, whose statements have these details."""
        return replace(self, details=details)

    def state(self, content: str, section: str, evidence: Evidence | None = None) -> Fact:
        """Add a fact, or reinforce the one with this text."""
        content = self._as_fact_text(content)
        key = self.details.key(content)
        if known := facts.with_key(self.tx, key):
            if known.status == "undone":
                facts.change(self.tx, known.id, section=section)
            return self._restate(known, evidence)
        return self._add(content, section, evidence, key)

    def _as_fact_text(self, content: str) -> str:
        content = one_line(self.tx.redact(content)) if isinstance(content, str) else ""
        if not content.strip(" .") or len(content) > LONGEST_FACT:
            raise BadInputError(f"A fact is one line of 1 to {LONGEST_FACT:,} characters of text.")
        return content

    def _add(self, content: str, section: str, evidence: Evidence | None, key: str | None) -> Fact:
        time = self.tx.clock()
        said_at = evidence.said_at if evidence else max(time, self.not_before)
        details = self._details("state", "", None, evidence)
        fact = Fact(
            new_id(),
            content,
            section,
            "active",
            1,
            said_at,
            time,
            by_agent=self.author == AGENT,
            **asdict(details),
        )
        self.added.append(facts.add(self.tx, fact, key or fact.id))
        self._write("state", fact.id, None, evidence, fact.said_at)
        return refold(self.tx, fact.id) if self.branch or details.expires_at else fact

    def reinforce(self, id: str, evidence: Evidence | None = None) -> Fact:
        return self._restate(facts.get(self.tx, id), evidence)

    def _restate(self, fact: Fact, evidence: Evidence | None) -> Fact:
        if self.author == AGENT and disputes.is_retired_by_a_person(self.tx, fact):
            raise BadInputError(
                f"That is {fact.id}, which the user archived. If it holds again, ask them to run `factstore unarchive {fact.id}`."
            )
        if fact.superseded_by:  # an old version, said again, contests the current ones
            for version in current_versions(self.tx, fact):
                if self._may_only_dispute(version):
                    raise BadInputError(
                        f"That is an earlier version of {version.id}, which the user stands by: "
                        f"{version.content} Ask them before you bring it back."
                    )
                self._append("supersede", fact.id, version.id, evidence)
        event = self._append("state", fact.id, None, evidence)
        self._settle_for(fact, evidence)
        return (event and shortcuts.after_repeat(self.tx, fact, event)) or refold(self.tx, fact.id)

    def _may_only_dispute(self, fact: Fact) -> bool:
        return self.author == AGENT and disputes.is_protected(self.tx, fact)

    def _settled_by(self, fact: Fact, evidence: Evidence | None) -> list[Event]:
        """Return the fact's open disputes, if a person is speaking, and does so after they were raised."""
        if self.author == AGENT or (evidence and evidence.role != "user"):
            return []
        raised = disputes.open_about(self.tx, fact)
        return [event for event in raised if evidence is None or evidence.said_at > event.said_at]

    def _settle_for(self, fact: Fact, evidence: Evidence | None) -> None:
        """Let a fact that a person has just said win its disputes."""
        for dispute in self._settled_by(fact, evidence):
            if dispute.object is None:
                self._append("uphold", fact.id, None, evidence)
                continue
            is_upheld = dispute.object == fact.id
            other = facts.get(self.tx, dispute.subject if is_upheld else dispute.object)
            if is_upheld and (other.pinned or not other.by_agent):  # a person stands by both
                self._append("reconcile", fact.id, other.id, evidence)
            elif not (other.pinned and evidence):  # no model retires a pinned fact
                self._append("supersede", fact.id, other.id, evidence)
                if other.pinned:
                    self._append("pin", fact.id, None, None)

    def supersede(self, id: str, content: str, section: str, evidence: Evidence | None = None) -> Fact:
        """Replace a fact, and return the one with the new text. If its evidence is older, it is the one superseded."""
        named, content = facts.get(self.tx, id), self._as_fact_text(content)
        old = self._version_to_replace(named, content)
        later = replace(self, not_before=just_after(old.said_at))
        only_disputes = self._may_only_dispute(old)
        if (
            evidence is None
            and not only_disputes
            and content != old.content
            and self.details.key(content) == Details.of(old).key(old.content)
        ):
            new = later._add(content, section, None, key=None)  # the first spelling keeps the key
        else:
            new = later.state(content, section, evidence)
        if new.id == old.id:
            return new
        if only_disputes:
            return self.relate("dispute", new.id, old.id)
        self._pass_on_disputes(old, new, evidence)
        new = self.relate("supersede", new.id, old.id, evidence)
        return self.mark("pin", new.id) if old.pinned and evidence is None else new

    def _pass_on_disputes(self, old: Fact, new: Fact, evidence: Evidence | None) -> None:
        """The agent's rewording goes on disputing. A person's new rule replaces the agent's proposal too."""
        settled = self._settled_by(old, evidence)
        for dispute in disputes.open_about(self.tx, old):
            if dispute.object is None or new.id in (dispute.subject, dispute.object):
                continue
            if dispute.subject == old.id and dispute not in settled:
                self.relate("dispute", new.id, dispute.object, evidence)
            elif (
                dispute in settled
                and dispute.object == old.id
                and facts.get(self.tx, dispute.subject).by_agent
            ):
                self.relate("supersede", new.id, dispute.subject, evidence)

    def _version_to_replace(self, named: Fact, content: str) -> Fact:
        """Return the version that has taken the named fact's place, or else that fact."""
        current = current_versions(self.tx, named)
        returning = facts.with_key(self.tx, self.details.key(content)) if named.superseded_by else None
        if returning and returning.id in {version.id for version in versions(self.tx, named.id)}:
            # Of several facts that the named one had replaced, none replaces another by coming back.
            own = {version.id for version in versions(self.tx, returning.id)}
            current = [version for version in current if version.id in own]
        return current[0] if current else named

    def relate(self, verb: Verb, id: str, other: str, evidence: Evidence | None = None) -> Fact:
        """Record that a fact supersedes another, conflicts with it, or no longer does. Return the first."""
        family = facts.family(self.tx, id)
        facts.join_families(self.tx, id, other)
        event = self._append(verb, id, other, evidence)
        if event and verb == "supersede" and len(family) == 1:
            return shortcuts.after_supersession(self.tx, family[0], event) or refold(self.tx, id)
        return refold(self.tx, id)

    def mark(self, verb: Verb, id: str, evidence: Evidence | None = None) -> Fact:
        """Archive, unarchive, pin, unpin or forget. An agent that may not archive the fact disputes it."""
        fact = facts.get(self.tx, id, hidden=verb == "forget")
        if verb == "archive" and self._may_only_dispute(fact):
            verb = "dispute"
        event = self._append(verb, fact.id, None, evidence)
        return (event and shortcuts.after_mark(self.tx, fact, event)) or refold(self.tx, id)

    def move_to_section(self, fact: Fact, section: str) -> None:
        if section != fact.section:
            self._append("move", fact.id, None, None, section=section)
            refold(self.tx, fact.id)

    def move_to_path(self, fact: Fact, path: str | None) -> None:
        twin = facts.with_key(self.tx, sameness(fact.content, path))
        if twin and twin.id != fact.id and twin.status == "active":
            raise BadInputError(
                f"{twin.id} already says that for {path or 'the whole project'}. Archive one of the two."
            )
        if (path, False) != (fact.path, fact.path_inferred):
            self._append("move", fact.id, None, None, path=path)
            refold(self.tx, fact.id)

    def merge(self, id: str, into: str) -> Fact:
        """Move the evidence of a fact that only repeats another to that one, and withdraw it."""
        stated = [
            event for event in events.about(self.tx, [id]) if event.verb == "state" and not event.undone_by
        ]
        for event in stated:
            there = self.on(branches.get(self.tx, event.branch_id))
            there.stating(Details.of(event)).reinforce(into, event.evidence)
        events.void(self.tx, [event.id for event in stated], self.run)
        refold(self.tx, id)
        return facts.get(self.tx, into)

    def withdraw_stand_in(self, content: str, evidence: Evidence) -> None:
        """Take back a text that was added while its replacement of a fact was held, if it then got other details."""
        fact = facts.with_key(self.tx, sameness(self._as_fact_text(content)))
        details = self._details("state", "", None, evidence)
        stated = [
            event.id
            for event in events.about(self.tx, [fact.id] if fact else [])
            if (event.verb, event.author, event.undone_by) == ("state", self.author, None)
            if event.arrival == evidence.message and not event.imported and Details.of(event) != details
        ]
        if fact and stated:
            events.void(self.tx, stated, self.run)
            refold(self.tx, fact.id)

    def connect(self, source: str, target: str, relation: str, description: str = "") -> Edge:
        ends = [facts.current(self.tx, facts.get(self.tx, id)) for id in (source, target)]
        link = link_between(self.tx, ends[0].id, ends[1].id, relation, description)
        if len({end.id for end in ends if end.status == "active"}) < 2:
            raise BadInputError("An edge needs two different active facts. `facts` lists them.")
        edges.add(self.tx, link)
        self._write("connect", link.id, None, None, self.tx.clock())
        key = link.source, link.target, link.relation
        return next(e for e in live_edges(self.tx, key[0]) if (e.source, e.target, e.relation) == key)

    def _append(
        self, verb: Verb, subject: str, object: str | None, evidence: Evidence | None, **place: Any
    ) -> Event | None:
        """Write an event and return it, unless the same message has given it before."""
        if evidence is None:
            # A direct call always takes effect, even against evidence from a clock that ran ahead.
            after = just_after(events.last_said_of_family(self.tx, subject) or EARLIEST)
            said_at = max(self.tx.clock(), self.not_before, after)
            return self._write(verb, subject, object, None, said_at, **place)
        earlier = events.live(self.tx, subject, verb, evidence.session)
        if any(e.object == object and e.evidence and e.evidence.message == evidence.message for e in earlier):
            return None
        return self._write(verb, subject, object, evidence, evidence.said_at)

    def _details(self, verb: Verb, subject: str, object: str | None, evidence: Evidence | None) -> Details:
        """Return an event's details. A statement takes its message's metadata, and a new version the old one's."""
        if verb not in ("state", "supersede"):
            return Details()
        given = (messages.metadata_of(self.tx, evidence) if evidence else {}) | self.details.metadata
        if verb == "state":
            return replace(self.details, metadata=given)
        if not (old := facts.get(self.tx, str(object), hidden=True).metadata):
            return Details()
        return Details(metadata=old | facts.get(self.tx, subject, hidden=True).metadata | given)

    def _write(
        self,
        verb: Verb,
        subject: str,
        object: str | None,
        evidence: Evidence | None,
        said_at: datetime,
        **place: Any,
    ) -> Event:
        branch = None if verb in ("connect", "forget") else self.branch
        event = Event(
            run=self.run,
            verb=verb,
            subject=subject,
            object=object,
            author=self.author,
            session=evidence.session if evidence else self.session,
            said_at=said_at,
            recorded_at=self.tx.clock(),
            evidence=evidence,
            uid=new_id(),
            arrival=evidence.message if evidence else None,
            **asdict(self._details(verb, subject, object, evidence)) | place,
            branch=branch.name if branch else None,
            branch_id=branch.id or None if branch else None,
        )
        events.append(self.tx, event)
        if (
            verb != "merge"
            and branch
            and branch.merged_by
            and branch.merged_at
            and said_at <= branch.merged_at
        ):
            # It was said before the merge and is read after it. Undoing the merge must take it along.
            Ledger(self.tx, branch.merged_by, GIT).on(branch).merge_facts([subject], branch.merged_at)
        return event

    def merge_facts(self, ids: Iterable[str], until: datetime) -> None:
        """Make what the ledger's branch has said of these facts until a time count everywhere."""
        assert self.branch
        for id in dict.fromkeys(ids):
            waiting = views.unmerged(events.about(self.tx, [id]))
            if any(event.branch_id == self.branch.id and event.said_at <= until for event in waiting):
                self._write("merge", id, None, None, until)
                refold(self.tx, id)


def link_between(tx: Tx, source: str, target: str, relation: str, description: str) -> edges.Link:
    """Return an edge's row, with its texts redacted and its relation in the form depends_on."""
    relation = "_".join(tx.redact(relation).casefold().split())
    if not 0 < len(relation) <= _LONGEST_RELATION:
        raise BadInputError(
            f"An edge needs a short relation, such as depends_on: at most {_LONGEST_RELATION} characters."
        )
    description = one_line(tx.redact(description))[:LONGEST_FACT]
    return edges.Link(digest(source, target, relation), source, target, relation, description)


def refold(tx: Tx, id: str) -> Fact:
    """Compute the cached standing of a fact and its versions from their events, and return the fact."""
    family = facts.family(_as_stored(tx), id)
    history = events.about(tx, ids := [fact.id for fact in family])
    known = branches.listed(tx) if any(event.branch_id for event in history) else {}
    usual = views.standings(history, None, known)
    for member, standing in _corrections(family, usual).items():
        facts.change(tx, member, **standing)
    if any(event.metadata for event in history):
        facts.index_metadata(tx, ids, history)
    moves.follow(tx, history)
    if known:
        waiting = {event.branch_id for event in views.unmerged(history)}
        there = {b.id: views.standings(history, b, known) for b in known.values() if b.view & waiting}
        readable = {fact.id for fact in family if fact.content}
        differences = {
            branch: {id: each._asdict() for id, each in found.items() if each != usual[id] and id in readable}
            for branch, found in there.items()
        }
        branches.set_standings(tx, ids, differences)
    return facts.get(tx, id, hidden=True)


def out_of_step(tx: Tx) -> list[str]:
    """Return the ids of the facts whose cached standing is not the fold of their events."""
    known = branches.listed(tx)
    return [
        id
        for family, history in histories(_as_stored(tx))
        for id in _corrections(family, views.standings(history, None, known))
    ]


def _as_stored(tx: Tx) -> Tx:
    """Read facts as their rows have them: on the default branch, and before any has expired."""
    return replace(tx, branch=None, decays=False, clock=lambda: EARLIEST)


def _corrections(family: list[Fact], standings: dict[str, Standing]) -> dict[str, dict[str, Any]]:
    found = {}
    for fact in family:
        standing = standings[fact.id]._asdict() if fact.id in standings else dict(_WITHDRAWN)
        if not fact.content:
            standing |= asdict(Details())
        standing["status"] = standing["status"] if fact.content else "forgotten"
        # Python takes 1 and True for equal, and JSON does not.
        differs = repr(fact.metadata) != repr(standing.get("metadata", fact.metadata))
        if differs or any(getattr(fact, name) != value for name, value in standing.items()):
            found[fact.id] = standing
    return found
