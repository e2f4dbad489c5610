"""Merges another store's events into this one. Any order and any number of merges give the same result."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any

from factstore.ledger.writer import link_between, refold
from factstore.records import Event, Fact
from factstore.storage.database import Tx
from factstore.storage.tables import branches, edges, events, facts
from factstore.storage.tables.branches import Branch
from factstore.text.normalise import one_line
from factstore.text.sameness import sameness


class Merge:
    """One import. Give it the facts, then the edges and events, and call `finish`."""

    def __init__(self, tx: Tx, run: str) -> None:
        self.tx, self.run = tx, run
        self.new_facts = self.new_events = 0
        self.known = {event.uid: event for event in events.listed(tx)}
        self._shared = facts.as_shared(tx)
        self._by_shared_id = {line["id"]: id for id, line in self._shared.items()}
        self._touched: set[str] = set()

    def fact(
        self,
        id: str,
        content: str | None,
        section: str,
        created_at: datetime,
        *,
        stated_by: Iterable[str],
        path: str | None,
        apart: bool,
    ) -> str:
        """Add a fact unless this store has it, and return its id here.

        It is looked up by the events that state it, then by its id, then by its text and given `path`
        unless `apart` is true.
        """
        content = content and one_line(self.tx.redact(content))
        line: dict[str, Any] = {
            "id": id,
            "section": one_line(self.tx.redact(section)),
            "content": content,
            "created_at": created_at,
        }
        by_event = next(
            (self.known[uid].subject for uid in stated_by if uid in self.known and self.known[uid].subject),
            None,
        )
        key = sameness(content, path) if content and not apart else id
        by_text = facts.with_key(self.tx, key) if key != id else None
        local = (
            by_event or self._by_shared_id.get(id) or (id if id in self._shared else by_text and by_text.id)
        )
        if not local:
            local = id
            fact = Fact(
                id, content or "", line["section"], "undone", 0, created_at, created_at, imported=True
            )
            facts.add(self.tx, fact, key)
            self._shared[id] = line
            if content:
                self.new_facts += 1
            self._touched.add(id)
        elif _age(line) < _age(ours := self._shared[local]) or (line != ours and self._is_withdrawn(local)):
            # Every store exports the id and spelling of the one that learned it first, and keeps its own id.
            same_text = content and ours["content"] and sameness(content) == sameness(ours["content"])
            self._shared[local] = line | {"content": content if same_text else ours["content"]}
            facts.share_as(self.tx, local, self._shared[local])
        if content is None:  # if its text is said again, that is a new fact here as it is there
            facts.change(self.tx, local, key=local)
        self._by_shared_id[id] = local
        return local

    def _is_withdrawn(self, id: str) -> bool:
        return id not in self._touched and facts.get(self.tx, id, hidden=True).status == "undone"

    def edge(self, source: str, target: str, relation: str, description: str) -> str:
        readable = all(self._shared[end]["content"] for end in (source, target))
        link = link_between(self.tx, source, target, relation, description if readable else "")
        edges.add(self.tx, link, fullest=True)
        return link.id

    def event(self, event: Event) -> None:
        """Add an event unless this store has it. It must name its facts by their ids in this store."""
        readable = all(
            self._shared.get(id, {}).get("content") for id in filter(None, (event.subject, event.object))
        )
        proof = (
            event.evidence and replace(event.evidence, quote=self.tx.redact(event.evidence.quote))
            if readable
            else None
        )
        if known := self.known.get(event.uid):
            if proof and not known.evidence and known.imported:
                events.add_evidence(self.tx, known.id, proof)
                self.known[event.uid] = replace(known, evidence=proof)
                self._touched |= {known.subject} & self._shared.keys()  # it tells who said the fact
            return
        if event.object and event.verb != "connect":
            facts.join_families(self.tx, event.subject, event.object)
        if event.branch_id and event.branch and not branches.get(self.tx, event.branch_id):
            time = self.tx.clock()
            branches.put(self.tx, Branch(event.branch_id, event.branch, since=time, gone_at=time))
        event = replace(event, run=self.run, evidence=proof)
        if not self._shared.get(event.subject, {}).get("content"):
            event = replace(event, path=None, path_inferred=False, metadata={})
        self.known[event.uid] = replace(event, id=events.append(self.tx, event))
        self.new_events += 1
        self._touched |= {event.subject} & self._shared.keys()

    def take_back(self, uid: str) -> None:
        """Undo an event. One that has not arrived yet is noted, so that it stays undone when it does."""
        if uid not in self.known:
            time = self.tx.clock()
            self.event(
                Event(
                    run=self.run,
                    verb="state",
                    subject="",
                    said_at=time,
                    recorded_at=time,
                    undone_by=self.run,
                    uid=uid,
                    imported=True,
                )
            )
        elif not (known := self.known[uid]).undone_by and known.verb != "forget":
            events.void(self.tx, [known.id], self.run)
            self.known[uid] = replace(known, undone_by=self.run)
            self.new_events += 1
            self._touched |= {known.subject} & self._shared.keys()

    def finish(self) -> None:
        """Bring the standing of each changed fact up to date."""
        for id in self._touched:
            refold(self.tx, id)


def _age(line: dict[str, Any]) -> tuple[datetime, str]:
    return line["created_at"], line["id"]
