"""Copies the rows of one scope into another, under new numbers, so that the target's stay in order of commit."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, count
from typing import Any

from sqlalchemy import Table

from factstore.storage import schema as s
from factstore.storage.database import Tx
from factstore.storage.tables import facts, fulltext, items, messages, metadata_index
from factstore.text.ids import new_id
from factstore.text.normalise import LONGEST_NAME, digest

Row = dict[str, Any]

# What is made again when it is needed, or only tells how far the scope's own work has come.
LEFT_BEHIND = (
    *(
        s.vectors,
        s.embedded_until,
        s.metadata_index,
        s.branch_facts,
        s.given_facts,
        s.clones,
        s.instruction_files,
    ),
    *(s.bookmarks, s.judges, s.promoted_until, s.schemaless_models, s.profile),
)


def _rows(tx: Tx, table: Table) -> Iterator[Row]:
    return (row._asdict() for row in chain.from_iterable(tx.pages(table)))


class Join:
    """Copies `source` into `target`. The caller then folds the facts in `fact_ids` again, and erases the source."""

    def __init__(self, source: Tx, target: Tx) -> None:
        self._source, self._target = source, target
        self.fact_ids: dict[str, str] = {}  # each map leads from the source's value to the target's
        self._edge_ids: dict[str, str] = {}
        self._event_ids: dict[int, int] = {}
        self._message_ids: dict[int, int] = {}
        self._copied: list[int] = []  # the source's ids of the messages that were new, in order
        self._renamed: dict[str, str] = {}
        self._resent: set[str] = set()  # the sessions that the target has whole

    def steps(self) -> dict[Table, Callable[[Table], None]]:
        """Return how each table is copied, in the order in which they must be."""
        return {
            s.sessions: self._sessions,
            s.messages: self._messages,
            s.facts: self._facts,
            s.edges: self._edges,
            s.events: self._events,
            s.evidence: self._evidence,
            s.proposals: self._proposals,
            s.items: self._items,
            s.lists: self._of_new_sessions,
            **dict.fromkeys((s.work, s.windows), self._spans),
            **dict.fromkeys((s.runs, s.episodes, s.outcomes, s.notes, s.compactions), self._plain),
            **dict.fromkeys((s.branches, s.files, s.declined_episodes), self._plain),
        }

    def run(self) -> None:
        for table, copy in self.steps().items():
            copy(table)

    def _add(self, table: Table, row: Row) -> int:
        """Insert a row under its session's new name. If the target has a row with its key, that one stays."""
        serial = table.autoincrement_column
        row = {k: v for k, v in row.items() if k != "scope" and table.c[k] is not serial}
        if row.get("session") in self._renamed:
            row["session"] = self._renamed[row["session"]]
        key = [column == row[column.name] for column in table.primary_key if column.name in row]
        return 0 if key and self._target.count(table, *key) else self._target.insert(table, **row)

    def _plain(self, table: Table) -> None:
        for row in _rows(self._source, table):
            self._add(table, row)

    def _of_new_sessions(self, table: Table) -> None:
        for row in _rows(self._source, table):
            if row["session"] not in self._resent:
                self._add(table, row)

    def _sessions(self, table: Table) -> None:
        """Two conversations that only share a name stay two."""
        ours, theirs = _keys_by_session(self._source), _keys_by_session(self._target)
        for name in sorted(ours.keys() & theirs.keys()):
            if ours[name] <= theirs[name]:
                self._resent.add(name)
            else:
                names = (f"{name[: LONGEST_NAME - 10]} ({n})" for n in count(2))
                taken = {*ours, *theirs, *self._renamed.values()}
                self._renamed[name] = next(new for new in names if new not in taken)
        for row in _rows(self._source, table):
            self._add(table, row | {"id": self._renamed.get(row["id"], row["id"])})

    def _messages(self, table: Table) -> None:
        for page in self._source.pages(table):
            known = messages.known(self._target, [row.key for row in page])
            new = []
            for row in page:
                if row.session in self._resent:
                    self._message_ids[row.id] = known[row.key].id
                    continue
                key = f"{row.key}{row.id}~" if row.key in known else row.key
                self._message_ids[row.id] = self._add(table, row._asdict() | {"key": key})
                self._copied.append(row.id)
                new.append(self._message_ids[row.id])
            rows = self._target.all(self._target.select(table).where(table.c.id.in_(new)))
            fulltext.add(self._target, "messages", messages.indexed(rows))
            metadata_index.add(self._target, "messages", {row.id: [row.metadata] for row in rows})

    def _facts(self, table: Table) -> None:
        """A fact that both have becomes one, and so do its two families."""
        members: dict[str, list[str]] = defaultdict(list)
        for row in _rows(self._source, table):
            if same := facts.with_key(self._target, row["key"]):
                id = same.id
            else:
                id = new_id() if self._target.count(table, table.c.id == row["id"]) else row["id"]
                number = self._add(table, row | {"id": id, "family": id})
                if row["content"]:
                    terms = fulltext.prepare(self._target.scope, row["content"])
                    fulltext.add(self._target, "facts", [(number, terms)])
            self.fact_ids[row["id"]] = id
            members[row["family"]].append(id)
        for first, *others in members.values():
            for other in others:
                facts.join_families(self._target, other, first)

    def _edges(self, table: Table) -> None:
        for row in _rows(self._source, table):
            ends = {end: self.fact_ids[row[end]] for end in ("source", "target")}
            self._edge_ids[row["id"]] = id = digest(*ends.values(), row["relation"])
            self._add(table, row | ends | {"id": id})

    def _with_fact_ids(self, row: Row, *names: str) -> Row:
        ids = ((name, self.fact_ids.get(row[name]) or self._edge_ids.get(row[name])) for name in names)
        return row | {name: id for name, id in ids if id}

    def _events(self, table: Table) -> None:
        known = set(map(tuple, self._target.all(self._target.select(table, table.c.uid, table.c.subject))))
        for old in _rows(self._source, table):
            row = self._with_fact_ids(old, "subject", "object")
            if not row["imported"]:
                row["arrival"] = self._message_ids.get(row["arrival"])
            if (row["uid"], row["subject"]) not in known:  # both may have imported one export
                self._event_ids[row["id"]] = self._add(table, row)

    def _evidence(self, table: Table) -> None:
        for row in _rows(self._source, table):
            if event := self._event_ids.get(row["event"]):
                message = self._message_ids.get(row["message"], -event)
                self._add(table, row | {"event": event, "message": message})

    def _proposals(self, table: Table) -> None:
        for row in _rows(self._source, table):
            if place := row["place"]:
                row["place"] = place | {"message": self._message_ids.get(place["message"], 0)}
            self._add(table, self._with_fact_ids(row, "fact", "target", "key"))

    def _spans(self, table: Table) -> None:
        """A span's ends need not be messages, so each moves inwards to the nearest one. No claim is kept."""
        new = [0, *(self._message_ids[id] for id in self._copied)]
        for row in _rows(self._source, table):
            if row["session"] in self._resent or row.get("kind") == "promotion":
                continue
            if first := row["first"]:
                row["first"] = new[min(bisect_left(self._copied, first) + 1, len(self._copied))]
            for name in row.keys() & {"last", "covered"}:
                row[name] = new[bisect_right(self._copied, row[name])]
            self._add(table, row | dict.fromkeys(row.keys() & {"holder", "held_until"}))

    def _items(self, table: Table) -> None:
        """Of two values under one key, the later one stays."""
        spaces = {items.of_session(old): items.of_session(new) for old, new in self._renamed.items()}
        resent = set(map(items.of_session, self._resent))
        for row in _rows(self._source, table):
            row["space"] = spaces.get(row["space"], row["space"])
            same = table.c.space == row["space"], table.c.key == row["key"]
            if row["space"] in resent or self._target.count(
                table, *same, table.c.updated_at >= row["updated_at"]
            ):
                continue
            items.remove(self._target, row["space"], json.loads(row["key"]))
            self._add(table, row)


def _keys_by_session(tx: Tx) -> dict[str, set[str]]:
    keys = defaultdict(set)
    for session, key in tx.all(tx.select(s.messages, s.messages.c.session, s.messages.c.key)):
        keys[session].add(key)
    return keys
