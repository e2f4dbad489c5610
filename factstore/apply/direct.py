"""Writes that a person, a program or an agent's tool asks for. They need no evidence, and each is one run."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from factstore.apply import branching
from factstore.apply.folders import Statement
from factstore.errors import BadInputError
from factstore.ledger import views
from factstore.ledger.writer import LONGEST_FACT, Details, Ledger
from factstore.project import paths
from factstore.project.git import worktree_name
from factstore.project.locations import PathLike
from factstore.recall.ids import fact_id, fact_ids
from factstore.records import AGENT, Edge, Fact, Note, Results, Verb
from factstore.runtime import Runtime
from factstore.storage.tables import branches, events, facts, notes, runs
from factstore.text.metadata import as_metadata, redacted
from factstore.text.normalise import one_line, session_name
from factstore.text.times import Expiry, parse_expiry


@contextmanager
def _ledger(runtime: Runtime, kind: str, session: str | None = None, content: str = "") -> Iterator[Ledger]:
    """Open a write as a run of its own. `content` is embedded first, so that its vector is in the same commit.

    An agent writes to the worktree's branch, and a person to all.
    """
    wanted = runtime.vectors.is_on and isinstance(content, str) and content.strip()
    vectors = runtime.vectors.embed([one_line(runtime.db.redact(content))]) if wanted else None
    with runtime.db.write() as tx:
        ledger = Ledger(tx, runs.single(tx, kind), runtime.author, session and session_name(session))
        yield ledger.on(branches.get(tx, runtime.db.branch)) if runtime.author == AGENT else ledger
        if vectors is not None and ledger.added:
            runtime.vectors.keep(tx, ledger.added[0], vectors[0])


def _given(
    runtime: Runtime, path: PathLike | None, expires: Expiry | None, metadata: Mapping[str, Any] | None
) -> Details:
    found, redact = paths.for_a_fact(runtime.working_tree, path), runtime.db.redact
    return Details(
        found and redact(found),
        expires_at=None if expires is None else parse_expiry(expires, runtime.clock()),
        metadata=redacted(as_metadata(metadata), redact),
    )


def remember(
    runtime: Runtime,
    content: str,
    section: str | None,
    session: str | None = None,
    path: PathLike | None = None,
    branch: str | None = None,
    *,
    expires: Expiry | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Fact:
    section = runtime.settings.section(section or runtime.settings.sections[0])
    details = _given(runtime, path, expires, metadata)
    only_on = None if branch is None else branching.given(runtime, branch)
    with _ledger(runtime, "remember", session, content) as ledger:
        ledger = ledger if branch is None else ledger.on(only_on)
        return ledger.stating(details).state(content, section)


def supersede(
    runtime: Runtime,
    id: str,
    content: str,
    section: str | None,
    path: PathLike | None = None,
    branch: str | None = None,
    *,
    expires: Expiry | None = None,
    metadata: Mapping[str, Any] | None = None,
) -> Fact:
    given = _given(runtime, path, expires, metadata)
    only_on = None if branch is None else branching.given(runtime, branch)
    with _ledger(runtime, "supersede", content=content) as ledger:
        id = fact_id(runtime, ledger.tx, id)
        ledger = where_it_holds(ledger, id, runtime.db.branch) if branch is None else ledger.on(only_on)
        old = facts.get(ledger.tx, id)
        section = runtime.settings.section(section) if section else old.section
        details = Details.of(old) if path is None else given
        if details.path_inferred and isinstance(content, str):
            details = Statement(ledger.tx, runtime.working_tree, content, None).details(old)
        until = old.expires_at if expires is None and old.status != "expired" else given.expires_at
        details = replace(details, expires_at=until, metadata=old.metadata | given.metadata)
        return ledger.stating(details).supersede(id, content, section)


def where_it_holds(ledger: Ledger, id: str, in_worktree: str | None) -> Ledger:
    """A person's replacement of a fact that only a branch has stays on that branch."""
    tx = ledger.tx
    if ledger.author == AGENT or not facts.get(tx, id).branch:
        return ledger
    homes = [event.branch_id for event in views.unmerged(events.about(tx, [id])) if event.verb == "state"]
    here = branches.get(tx, in_worktree)
    if here and here.view.intersection(homes):
        return ledger.on(here)
    return ledger.on(branches.get(tx, homes[-1])) if homes else ledger


def mark(runtime: Runtime, verb: Verb, id: str | Iterable[str]) -> Fact | Results[Fact]:
    """Archive, unarchive, pin or unpin one fact, or all of a list."""
    with _ledger(runtime, verb) as ledger:
        marked = [ledger.mark(verb, each).id for each in fact_ids(runtime, ledger.tx, id)]
        found = Results(facts.get(ledger.tx.on(runtime.db.branch), each) for each in marked)
        return found[0] if isinstance(id, str) else found


def move(runtime: Runtime, id: str, section: str | None, path: PathLike | None) -> Fact:
    if section is None and path is None:
        raise BadInputError("Give the fact a section, a path or both.")
    place = _given(runtime, path, None, None).path
    with _ledger(runtime, "move") as ledger:
        fact = facts.get(ledger.tx, fact_id(runtime, ledger.tx, id))
        if section is not None:
            ledger.move_to_section(fact, runtime.settings.section(section))
        if path is not None:
            ledger.move_to_path(fact, place)
        return facts.get(ledger.tx.on(runtime.db.branch), fact.id)


def connect(runtime: Runtime, source: str, target: str, relation: str, description: str) -> Edge:
    if len(one_line(description or "")) > LONGEST_FACT:
        raise BadInputError(f"An edge's description has at most {LONGEST_FACT:,} characters. Shorten it.")
    with _ledger(runtime, "connect") as ledger:
        here = ledger.on(branches.get(ledger.tx, runtime.db.branch))  # where its facts must be active
        source, target = (fact_id(runtime, ledger.tx, end) for end in (source, target))
        return here.connect(source, target, relation, description or "")


def note(runtime: Runtime, kind: str, text: str, session: str | None = None) -> Note:
    if kind in ("decision", "constraint"):
        fact = remember(runtime, text, runtime.settings.find_section(f"{kind}s"), session)
        return Note(kind, fact.content, fact.said_at, fact.id)
    with _ledger(runtime, "note") as ledger:
        return notes.add(ledger.tx, ledger.run, kind, text, worktree_name(runtime.project.root))
