"""Turns a store into export lines. The same memory gives the same lines, whichever store holds it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Any

from factstore.exchange.lines import (
    LONGEST_CONTENT,
    LONGEST_TEXT,
    ORDER,
    VERSION,
    EdgeLine,
    EpisodeLine,
    EventLine,
    FactLine,
    Header,
    Line,
    UndoneLine,
    dump,
)
from factstore.ledger import views
from factstore.records import Event
from factstore.storage.database import Tx
from factstore.storage.tables import branches, edges, episodes, events, facts, runs, sessions
from factstore.text import escaping
from factstore.text.metadata import redacted
from factstore.text.normalise import LONGEST_NAME

_PROSE = ("content", "description", "quote", "title", "narrative")
_NAMES = ("section", "relation", "author", "branch", "only_on", "session", "path")
NO_PATH: dict[str, Any] = {"path": None, "path_inferred": False, "metadata": {}}  # of a forgotten fact
MARKDOWN_START = "# Project memory\n\nExported by factstore.\n"  # tells `import` that the text is escaped


def everything(tx: Tx, *, chat: bool) -> list[Line]:
    """Return all lines of an export. `chat` includes the quotes and the episodes."""
    return masked(tx, [*ledger(tx, chat=chat, pins=True), *(episode_lines(tx) if chat else ())])


def jsonl(lines: Sequence[Line]) -> dict[str, Line]:
    """Map the text of each line to the line, in the file's order, with the header first."""
    return in_file_order({dump(line): line for line in (Header(version=VERSION), *lines)})


def in_file_order(lines: dict[str, Line]) -> dict[str, Line]:
    """Sort by type, then by text."""
    return dict(sorted(lines.items(), key=lambda item: (ORDER.index(item[1].type), item[0])))


def masked(tx: Tx, lines: Iterable[Line]) -> list[Line]:
    """Hide the secrets that were stored before they were known as secrets."""
    mask = cache(tx.redact.mask)
    # The mask can be longer than the secret, and the line must stay within the limits of `import`.
    longest = dict.fromkeys(_PROSE, LONGEST_TEXT) | dict.fromkeys(_NAMES, LONGEST_NAME)
    longest["content"] = LONGEST_CONTENT

    def without_secrets(line: Line) -> Line:
        changes: dict[str, Any] = {
            name: mask(text)[: longest[name]]
            for name, text in vars(line).items()
            if name in longest and text and mask(text) != text
        }
        if isinstance(line, EventLine) and line.metadata:
            changes["metadata"] = redacted(line.metadata, tx.redact)
        if isinstance(line, EpisodeLine):
            changes["lessons"] = [mask(lesson)[:LONGEST_TEXT] for lesson in line.lessons]
        return line.model_copy(update=changes) if changes else line

    return list(map(without_secrets, lines))


def ledger(tx: Tx, *, chat: bool, pins: bool, in_the_file: Collection[str] | None = None) -> Iterator[Line]:
    """Yield the facts, edges and events. Events of an undone import are left out.

    For a synced file, give the ids of the events `in_the_file`. They stay, and none of another branch is added.
    """
    undone_imports, live = runs.undone(tx, "import"), []
    for event in events.listed(tx):
        if event.verb in ("pin", "unpin") and not pins:
            continue
        # Undoing an import affects only this store: the clones that it came from keep their events.
        declined = event.run in undone_imports
        if not event.undone_by or (declined and event.subject and event.uid in (in_the_file or ())):
            live.append(event)
        elif not declined:
            yield UndoneLine(id=event.uid)
    forgotten = {event.subject for event in live if event.verb == "forget"}
    shared, links = facts.as_shared(tx), {link.id: link for link in edges.listed(tx)}
    if in_the_file is not None:
        live = _in_view(tx, live, links, in_the_file)
    named = set()
    for event in live:
        link = links.get(event.subject)
        subject, object_ = (link.source, link.target) if link else (event.subject, event.object)
        ends = {"subject": shared[subject]["id"], "object": object_ and shared[object_]["id"]}
        named |= {subject, object_ or subject}
        is_blank = bool(forgotten & {subject, object_})
        if link:
            description = "" if is_blank else link.description
            yield EdgeLine(
                source=ends["subject"], target=ends["object"], relation=link.relation, description=description
            )
        yield event_line(event, chat and not is_blank).model_copy(
            update=ends | {"relation": link and link.relation} | (NO_PATH if subject in forgotten else {})
        )
    for id in named:
        yield FactLine.model_validate(shared[id] | ({"content": None} if id in forgotten else {}))


def _in_view(
    tx: Tx, live: list[Event], links: Mapping[str, edges.Link], kept: Collection[str]
) -> list[Event]:
    """Leave out the events of other branches, and those that would give away the text of their facts."""
    here = {event.uid for event in views.counted(live, branches.get(tx, tx.branch))}.union(kept)
    stated = [event for event in live if event.verb == "state"]
    unknown = {event.subject for event in stated} - {event.subject for event in stated if event.uid in here}

    def ends(event: Event) -> tuple[str | None, ...]:
        link = links.get(event.subject)
        return (link.source, link.target) if link else (event.subject, event.object)

    return [e for e in live if e.uid in kept or (e.uid in here and unknown.isdisjoint(ends(e)))]


def event_line(event: Event, quoted: bool) -> EventLine:
    evidence = event.evidence if quoted and event.evidence and event.evidence.quote else None
    names = (
        "verb",
        "author",
        "session",
        "said_at",
        "recorded_at",
        "arrival",
        "weight",
        "path",
        "path_inferred",
        "branch_id",
        "section",
        "expires_at",
        "metadata",
    )
    words: dict[str, Any] = (
        {"role": evidence.role, "branch": evidence.branch, "quote": evidence.quote} if evidence else {}
    )
    return EventLine.model_construct(
        id=event.uid, only_on=event.branch, **{name: getattr(event, name) for name in names}, **words
    )


def episode_lines(tx: Tx) -> Iterator[EpisodeLine]:
    agents = {session.id: session.agent for session in sessions.listed(tx)}
    withdrawn = episodes.withdrawn(tx)
    for e in (e for e in episodes.listed(tx) if not withdrawn(e.session)):
        times: dict[str, Any] = {"started_at": e.started_at, "ended_at": e.ended_at}
        yield EpisodeLine.model_construct(
            session=e.session,
            agent=agents[e.session],
            author=e.author,
            title=e.title,
            narrative=e.narrative,
            lessons=e.lessons,
            outcome=e.outcome,
            outcome_set_at=e.outcome_set_at,
            **times,
        )


def markdown(tx: Tx, *, chat: bool) -> list[str]:
    def escaped(text: str) -> str:
        return escaping.markdown(tx.redact.mask(text))

    # This form has no marks, so what an agent sets against another fact would read as settled.
    active = [fact for fact in facts.listed(tx, ["active"]) if not (fact.by_agent and fact.conflicts)]
    lines = MARKDOWN_START.splitlines()
    for section in sorted({fact.section for fact in active}):
        lines += ["", f"## {escaped(section)}"]
        own = sorted((fact.path or "", escaped(fact.content)) for fact in active if fact.section == section)
        for path, group in groupby(own, lambda pair: pair[0]):
            lines += ["", f"### For {escaped(path)}"] if path else []
            lines += ["", *(f"- {content}" for _, content in group)]
    for episode in episodes.listed(tx) if chat else ():
        narrative = filter(None, map(escaping.markdown, tx.redact.mask(episode.text).split("\n")))
        lines += ["", f"## {episode.ended_at.date()}: {escaped(episode.title)}", "", "  \n".join(narrative)]
    return lines
