"""Brings a store in step with a rule file, as one run: it states what is new, and retires what is gone.

The file is the session of its events, so it counts as one piece of evidence however often it is imported.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from rapidfuzz.fuzz import partial_ratio

from factstore.clock import EARLIEST, just_after
from factstore.exchange.rule_files import Rule, RuleFile
from factstore.ledger.fold import rank
from factstore.ledger.merging import Merge
from factstore.records import FROM_FILE, Event, Imported, Verb
from factstore.records.facts import is_from_a_file
from factstore.storage.database import Tx
from factstore.storage.tables import events, facts, runs
from factstore.text.ids import new_id
from factstore.text.metadata import redacted
from factstore.text.normalise import one_line
from factstore.text.sameness import sameness

_STILL_THERE = 85  # of 100: how much a bullet must resemble a place in the file to be that, or an edit of it


def import_rules(tx: Tx, file: RuleFile) -> Imported:
    run, session = _Import(tx, file.author), tx.redact(FROM_FILE + file.name)
    ids = {(rule.content, rule.path): run.state(rule, session) for rule in file.rules}
    said = set(ids.values())
    for link in file.links:
        source, target = (ids[end.content, end.path] for end in (link.source, link.target))
        if source != target:
            said.add(run.connect(source, target, link.relation, session))
    gone = [event for event in events.of_session(tx, session) if event.subject not in said]
    for event in gone:
        if event.verb == "connect":
            run.merge.take_back(event.uid)
    before = [event for event in gone if event.verb != "connect"]
    for id, by in dict.fromkeys((e.subject, e.session) for e in [*before, *_of_release_1(tx, file)]):
        run.withdraw(id, by)
    run.merge.finish()
    return Imported(run.merge.run, run.merge.new_facts, run.merge.new_events, 0, run.archived)


def has_imported(tx: Tx, file: RuleFile) -> bool:
    return bool(events.of_session(tx, tx.redact(FROM_FILE + file.name)))


class _Import:
    def __init__(self, tx: Tx, author: str | None) -> None:
        self.tx, self.merge, self.archived = tx, Merge(tx, runs.single(tx, "import")), 0
        self._author = author

    def state(self, rule: Rule, session: str) -> str:
        """Add the file's evidence for a rule, and return its fact's id."""
        path = rule.path and self.tx.redact(rule.path)
        if known := facts.with_key(self.tx, sameness(self.tx.redact(rule.content), path)):
            history = self._history(known.id)
            archivings = [event for event in history if event.verb == "archive" and not event.undone_by]
            # A file's words have no date, so they overrule only what a file did.
            is_overruled = known.superseded_by or (
                known.status == "archived" and not (archivings and is_from_a_file(archivings[-1].session))
            )
            if is_overruled or session in _supporters(history) or self._was_undone(history, session, "state"):
                return known.id
        id = self.merge.fact(
            known.id if known else new_id(),
            rule.content,
            rule.section,
            self.tx.clock(),
            stated_by=(),
            path=path,
            apart=False,
        )
        self._append("state", id, session, rule._replace(path=path))
        return id

    def connect(self, source: str, target: str, relation: str, session: str) -> str:
        """Add the file's evidence for an edge, and return the edge's id."""
        id = self.merge.edge(source, target, relation, "")
        history = self._history(id)
        is_drawn = any(event.session == session and not event.undone_by for event in history)
        if not (is_drawn or self._was_undone(history, session, "connect")):
            self._append("connect", id, session)
        return id

    def withdraw(self, id: str, session: str | None) -> None:
        """Archive a fact that only this session supports. Of one with other evidence, take back only its share."""
        history, fact = self._history(id), facts.get(self.tx, id, hidden=True)
        supporters = _supporters(history)
        if session not in supporters or self._was_undone(history, session, "archive"):
            return
        if supporters != {session}:
            for event in history:
                if event.session == session:
                    self.merge.take_back(event.uid)
        elif fact.content and not fact.pinned:
            self._append("archive", id, session)
            self.archived += fact.status == "active"

    def _history(self, id: str) -> list[Event]:
        return sorted(events.about(self.tx, [id]), key=rank)

    def _was_undone(self, history: Sequence[Event], session: str | None, verb: Verb) -> bool:
        """Whether the user undid the last thing that this file did to the fact. An undone import stays undone."""
        own = [event for event in history if event.session == session]
        if not own or own[-1].verb != verb or not own[-1].undone_by:
            return False
        return runs.get(self.tx, own[-1].undone_by).kind == "undo"

    def _append(self, verb: Verb, id: str, session: str | None, rule: Rule | None = None) -> None:
        now, last = self.tx.clock(), events.last_said_of_family(self.tx, id) or EARLIEST
        said_at = min(rule.said_at, now) if rule and rule.said_at else now
        self.merge.event(
            Event(
                run=self.merge.run,
                verb=verb,
                subject=id,
                author=self._author,
                session=session,
                said_at=max(said_at, just_after(last)),
                recorded_at=now,
                uid=new_id(),
                imported=True,
                path=rule.path if rule else None,
                metadata=redacted(rule.metadata, self.tx.redact) if rule and rule.metadata else {},
            )
        )


def _supporters(history: Sequence[Event]) -> set[str | None]:
    """Return the sessions that stated a fact, and have not archived it since. None stands for direct calls."""
    last = {e.session: e.verb for e in history if e.verb in ("state", "archive") and not e.undone_by}
    return {session for session, verb in last.items() if verb == "state"}


def _of_release_1(tx: Tx, file: RuleFile) -> Iterator[Event]:
    """Yield the events by which release 1 imported this file's bullets.

    It recorded no folder, so every CLAUDE.md was one session. A run is taken to be of this file if the file still
    has at least half of its bullets.
    """
    by_run = defaultdict(list)
    for event in events.of_session(tx, FROM_FILE + PurePosixPath(file.name).name):
        if event.verb == "state":
            by_run[event.run].append(event)
    text = one_line(tx.redact(file.text)) if by_run else ""
    for stated in by_run.values():
        bullets = [facts.get(tx, event.subject, hidden=True).content for event in stated]
        there = [b for b in bullets if b and (b in text or partial_ratio(b, text, score_cutoff=_STILL_THERE))]
        if 2 * len(there) >= len(bullets):
            yield from stated
