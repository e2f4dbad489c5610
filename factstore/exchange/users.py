"""What an app's export can hold beside the memory: the messages, and a line that says whose the next lines are.

`sync` knows neither, so a file that a team shares can bring in no conversation and reach no other scope.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta, timezone
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from factstore.errors import BadInputError
from factstore.exchange import belongings, reading, their_branches, writing
from factstore.exchange.belongings import NoteLine, ValueLine
from factstore.exchange.importing import merge_lines
from factstore.exchange.lines import VERSION, Header, Line, Name, Session, Time, UsableMetadata, dump
from factstore.ingest.writer import Writer
from factstore.records import ROLES, Imported, Kind, Role
from factstore.runtime import Runtime
from factstore.storage import schema
from factstore.storage.database import Database, Tx
from factstore.storage.tables import messages, profile, sessions, work
from factstore.text.metadata import redacted
from factstore.transcripts.entry import Entry

_AS_STORED = ("session", "said_at", "message_id", "kind", "key", "failed", "subagent")
_COUNTS = ("facts", "events", "episodes", "messages")


class PeopleHeader(Header):
    profile: Literal["person"] = "person"


class ScopeLine(BaseModel):
    type: Literal["scope"] = "scope"
    name: Name


class MessageLine(BaseModel):
    type: Literal["message"] = "message"
    session: Session
    role: Role  # for whoever reads the file; `kind` says more
    text: str
    said_at: Time
    utc_offset: Annotated[int, Field(gt=-24 * 60, lt=24 * 60)] = 0  # minutes
    message_id: str | None = None
    name: str | None = None
    metadata: UsableMetadata = {}
    kind: Kind
    agent: Name
    key: Annotated[str, Field(min_length=1, max_length=1000)]
    failed: bool = False
    subagent: bool = False
    pending: bool = False  # its session still waits for a model


class Part(NamedTuple):
    """What a file has for one scope."""

    lines: list[Line]
    messages: list[MessageLine]
    belongings: list[NoteLine | ValueLine]


def export(tx: Tx, names: Sequence[str] | None, *, chat: bool, with_messages: bool) -> Iterator[str]:
    """Yield the export of these scopes, each after a line with its name. With None, that of `tx` alone."""
    yield dump((PeopleHeader if profile.is_personal(tx) else Header)(version=VERSION))
    for name in [None] if names is None else names:
        if name:
            yield dump(ScopeLine(name=name))
        own = replace(tx, scope=name) if name else tx
        lines = writing.jsonl(writing.everything(own, chat=chat))
        yield from (text for text, line in lines.items() if not isinstance(line, Header))
        yield from map(dump, [*_message_lines(own), *belongings.lines(own)] if with_messages else ())


def _message_lines(tx: Tx) -> Iterator[MessageLine]:
    agents = {session.id: session.agent for session in sessions.listed(tx)}
    waiting = work.pending_messages(tx)
    for row in chain.from_iterable(tx.pages(schema.messages)):
        if not (row.erased or row.replaced):
            yield MessageLine.model_construct(
                **{name: getattr(row, name) for name in _AS_STORED},
                role=ROLES[row.kind],
                text=tx.redact.mask(row.text),
                utc_offset=row.utc_offset or 0,
                name=row.name and tx.redact.mask(row.name),
                metadata=redacted(row.metadata, tx.redact),
                agent=agents[row.session],
                pending=row.session in waiting,
            )


def is_of_people(path: Path, text: str) -> bool:
    _, _, header = next(reading.records(path, text.lstrip().partition("\n")[0]))
    return header.get("profile") == "person"


def read(path: Path, text: str) -> dict[str | None, Part]:
    """Return an export's parts by scope. What comes before any scope's name is under None."""
    parts: dict[str | None, Part] = {None: (part := Part([], [], []))}
    for number, _, record in reading.records(path, text):
        with reading.at_line(path, number):
            if record.get("type") == "scope":
                part = parts.setdefault(ScopeLine.model_validate(record).name, Part([], [], []))
            elif record.get("type") == "message":
                part.messages.append(MessageLine.model_validate(reading.storable_fields(record)))
            elif record.get("type") in ("note", "value"):
                kind = NoteLine if record["type"] == "note" else ValueLine
                part.belongings.append(kind.model_validate(record))
            else:
                part.lines.append(reading.validate(path, record))
    return parts


def import_parts(runtime: Runtime, parts: dict[str | None, Part]) -> Imported:
    """Import each part into its scope, as a run of its own, and all in one transaction."""
    db, is_of_many = runtime.db, parts.keys() != {None}
    if is_of_many and db.scope != "default":
        raise BadInputError(
            "The file has several scopes. Import it from the default scope, to fill each of them."
        )
    targets = {name: runtime if name is None else runtime.scoped(name) for name in parts}
    done: dict[str, Imported] = {}
    with db.write_all_scopes() if is_of_many else db.write() as whole:
        for name, part in parts.items():
            if name is None and is_of_many and not (part.lines[1:] or part.messages or part.belongings):
                continue  # only the header
            own = targets[name].db
            tx = replace(whole, scope=own.scope)
            restored = _restore(replace(own, within=tx), part.messages)
            done[own.scope] = replace(merge_lines(tx, part.lines), messages=restored)
            named = {line.session for line in part.messages}
            belongings.restore(tx, done[own.scope].run, part.belongings, named)
    for name, part in parts.items():
        their_branches.settle(targets[name], part.lines)
    if not is_of_many:
        return done[db.scope]
    counts: dict[str, Any] = {name: sum(getattr(each, name) for each in done.values()) for name in _COUNTS}
    runs = {scope: each.run for scope, each in done.items()}
    return Imported(runs.get(db.scope) or next(iter(runs.values())), **counts, scopes=runs)


def _restore(db: Database, lines: Sequence[MessageLine]) -> int:
    """Store those that are new, and count them. A session that a model had read is not left for one again."""
    added = 0
    with db.write() as tx:
        read = {line.session for line in lines if not line.pending}
        read = {session for session in read if not work.of_session(tx, session)}
        new = (line for line in lines if not messages.known(tx, [line.key]))
        for (agent, metadata), group in groupby(new, lambda line: (line.agent, line.metadata)):
            writer = Writer(db, agent, from_file=False, metadata=redacted(metadata, tx.redact))
            writer.write(map(_entry, group))
            added += writer.added
        for job in chain.from_iterable(work.of_session(tx, session) for session in read):
            work.remove(tx, job.id)
    return added


def _entry(line: MessageLine) -> Entry:
    said_at = line.said_at.astimezone(timezone(timedelta(minutes=line.utc_offset)))
    return Entry(
        line.kind,
        line.text,
        line.key,
        line.session,
        said_at,
        line.message_id,
        line.name,
        failed=line.failed,
        subagent=line.subagent,
    )
