"""Imports what mem0's `get_all` returns. Each user gets a scope, and a run in it.

An event's id is made from the memory's id and time, so a second import adds nothing.
"""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationError

from factstore.clock import LATEST
from factstore.config import Settings
from factstore.errors import BadInputError
from factstore.exchange.lines import LONGEST_CONTENT
from factstore.exchange.reading import cause_of
from factstore.exchange.rule_files import section_for
from factstore.ledger.merging import Merge
from factstore.records import Event, Imported
from factstore.records.facts import FROM_STORE
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import runs
from factstore.text.ids import as_id
from factstore.text.metadata import Metadata, plain, redacted
from factstore.text.normalise import one_line, storable
from factstore.text.sameness import sameness
from factstore.text.times import parse_since, parse_until

_ID = "mem0_id"  # the key of the metadata that holds mem0's own id
_KEPT = ("agent_id", "app_id", "run_id", "actor_id", "role", "attributed_to", "categories")  # as metadata
_DEFAULT_PAGE = 20  # memories that `get_all` gives unless it is asked for more
_SIGNS = re.compile(r'\s*[\[{].*?"(?:results|memory)"\s*:', re.DOTALL)
_USER = re.compile(r'"user_id"\s*:\s*["\d]')
_VALUE = re.compile(r"\S")

_Time = Annotated[datetime | None, BeforeValidator(lambda given: parse_since(given) if given else None)]
_LastDay = Annotated[datetime | None, BeforeValidator(lambda given: parse_until(given) if given else None)]


class Memory(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    id: str
    memory: Annotated[str, AfterValidator(storable)]
    user_id: str | None = None
    created_at: _Time = None
    updated_at: _Time = None
    expiration_date: _LastDay = None  # mem0 keeps a memory until the end of that day, in UTC
    metadata: Metadata | None = None

    def all_metadata(self) -> Metadata:
        given = self.model_extra or {}
        kept = {key: given[key] for key in _KEPT if given.get(key)}
        return dict(plain((self.metadata or {}) | kept | {_ID: self.id}))


def is_its(text: str) -> bool:
    return bool(_SIGNS.match(text))


def has_users(text: str) -> bool:
    return bool(_USER.search(text))


def import_memories(runtime: Runtime, path: Path, text: str) -> Imported:
    """The whole file is checked before the first scope is written."""
    pages = list(_pages(path, text))
    memories = _memories(path, pages)
    by_scope = _by_scope(path, runtime.db.scope, memories)
    databases = {scope: runtime.scoped(scope).db for scope in by_scope}
    merges = {}
    for scope, db in databases.items():
        with db.write() as tx:
            merges[scope] = _merge(tx, by_scope[scope], runtime.settings)
    run_of = {scope: run for scope, (run, _, _) in merges.items()}
    return Imported(
        run=run_of.get(runtime.db.scope) or next(iter(run_of.values())),
        facts=sum(facts for _, facts, _ in merges.values()),
        events=sum(events for _, _, events in merges.values()),
        episodes=0,
        scopes=run_of if list(run_of) != [runtime.db.scope] else {},
        notes=list(_notes(pages)),
    )


def _pages(path: Path, text: str) -> Iterator[dict[str, Any]]:
    """Yield each result of `get_all`. A file may hold one, a list of them, one after another, or bare memories."""
    decoder, at = json.JSONDecoder(), 0
    while start := _VALUE.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise BadInputError(f"{path} is not JSON: {error}. Nothing was imported.") from error
        for item in value if isinstance(value, list) else [value]:
            is_a_page = isinstance(item, dict) and isinstance(item.get("results"), list)
            yield item if is_a_page else {"results": [item]}


def _memories(path: Path, pages: Sequence[dict[str, Any]]) -> list[Memory]:
    """Return each memory once, oldest first."""
    found = {}
    for number, record in enumerate((record for page in pages for record in page["results"]), 1):
        try:
            memory = Memory.model_validate(record)
            memory.all_metadata()
        except (ValidationError, BadInputError) as error:
            cause = cause_of(error) if isinstance(error, ValidationError) else str(error).rstrip(".")
            raise BadInputError(f"{path}, memory {number}: {cause}. Nothing was imported.") from error
        if memory.memory.strip():
            found[memory.id, memory.updated_at] = memory
    if not found:
        raise BadInputError(f"{path} holds no memories. Check the filters that you gave to `get_all`.")
    return sorted(found.values(), key=lambda memory: memory.updated_at or memory.created_at or LATEST)


def _by_scope(path: Path, own: str, memories: Sequence[Memory]) -> dict[str, list[Memory]]:
    """Only the default scope may write to others."""
    users = {memory.user_id for memory in memories if memory.user_id}
    if own != "default" and len(users) > 1:
        raise BadInputError(
            f"{path} has {len(users)} users, who would be mixed in the scope {own!r}. "
            "Import it without a scope, and each user gets their own."
        )
    found = defaultdict(list)
    for memory in memories:
        found[(own == "default" and memory.user_id) or own].append(memory)
    return found


def _notes(pages: Sequence[dict[str, Any]]) -> Iterator[str]:
    if any(len(page["results"]) == _DEFAULT_PAGE and "count" not in page for page in pages):
        yield f"`get_all` gives only {_DEFAULT_PAGE} memories by default. If there are more, raise its `top_k`."
    hosted = [page for page in pages if "next" in page]
    if sum(not page.get("previous") for page in hosted) > sum(not page["next"] for page in hosted):
        yield "The last page of a result is missing. Ask mem0 for the next ones, and import those too."
    if any(page.get("relations") for page in pages):
        yield "The `relations` of mem0's graph were left out."


def _merge(tx: Tx, memories: Sequence[Memory], settings: Settings) -> tuple[str, int, int]:
    """Return the run, and how many facts and events were new."""
    merge, now = Merge(tx, runs.single(tx, "import")), tx.clock()
    versions = defaultdict(set)
    for known in merge.known.values():
        if known.verb == "state" and not known.undone_by and isinstance(known.metadata.get(_ID), str):
            versions[known.metadata[_ID]].add(known.subject)
    # Memories with one text become one fact, which lasts as long as any of them.
    lasts: dict[str, datetime] = {}
    for memory in memories:
        key, end = sameness(memory.memory), memory.expiration_date or LATEST
        lasts[key] = max(end, lasts.get(key, end))
    for memory in memories:
        stamp = memory.updated_at or memory.created_at
        uid, said_at = as_id(_ID, memory.id, stamp and stamp.isoformat()), min(stamp or now, now)
        if uid in merge.known:
            continue
        end = lasts[sameness(memory.memory)]
        event = Event(
            run=merge.run,
            verb="state",
            subject="",
            session=FROM_STORE + "mem0",
            said_at=said_at,
            recorded_at=said_at,
            uid=uid,
            imported=True,
            expires_at=None if end == LATEST else end,
            metadata=redacted(memory.all_metadata(), tx.redact),
        )
        ids = _state(merge, memory, event, settings)
        for old in sorted(versions[memory.id] - set(ids)):
            link = replace(event, verb="supersede", subject=ids[0], object=old, expires_at=None, metadata={})
            merge.event(replace(link, uid=as_id(uid, old)))
        versions[memory.id].update(ids)
    merge.finish()
    return merge.run, merge.new_facts, merge.new_events


def _state(merge: Merge, memory: Memory, event: Event, settings: Settings) -> list[str]:
    """Return the ids of a memory's facts. It has several if it is too long for one."""
    ids, text = [], one_line(merge.tx.redact(memory.memory))  # half a secret would not be recognised
    for n, part in enumerate(textwrap.wrap(text, LONGEST_CONTENT)):
        uid = as_id(event.uid, n) if n else event.uid
        section = section_for([], [part], settings)
        created_at = min(memory.created_at or LATEST, event.said_at)
        ids.append(merge.fact(as_id(uid), part, section, created_at, stated_by=(), path=None, apart=False))
        merge.event(replace(event, subject=ids[-1], uid=uid))
    return ids
