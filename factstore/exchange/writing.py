"""A store as lines. The same memory gives the same lines, in the same order, whichever store holds it."""

import re
from collections.abc import Iterator
from typing import Any

from factstore.exchange.lines import (
    EdgeLine,
    EpisodeLine,
    EventLine,
    FactLine,
    Header,
    Line,
    UndoneLine,
    dump,
)
from factstore.ids import as_id
from factstore.records import Event
from factstore.storage import edges, episodes, events, facts, runs, sessions
from factstore.storage.database import Tx


def jsonl(tx: Tx, *, chat: bool, shared_file: str = "") -> list[str]:
    """`chat` is the quotes and the episodes. Events of an undone import stay only if `shared_file` has them."""
    lines = [
        *_ledger(tx, chat, set(re.findall(r'"id":"(\w+)"', shared_file))),
        *(_episodes(tx) if chat else ()),
    ]
    order = ["fact", "edge", "event", "undone", "episode"]
    return [
        dump(Header()),
        *(text for _, text in sorted({(order.index(line.type), dump(line)) for line in lines})),
    ]


def _ledger(tx: Tx, chat: bool, in_the_file: set[str]) -> Iterator[Line]:
    undone_imports, live = runs.undone(tx, "import"), []
    for event in events.listed(tx):
        if event.verb in ("pin", "unpin"):  # each user's own
            continue
        # To undo an import is to go without it, and not to take it from those who wrote it.
        declined = event.run in undone_imports
        if not event.undone_by or (declined and event.subject and event.uid in in_the_file):
            live.append(event)
        elif not declined:
            yield UndoneLine(id=event.uid)
    forgotten = {event.subject for event in live if event.verb == "forget"}
    shared, links = facts.as_shared(tx), {link.id: link for link in edges.listed(tx)}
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
            update=ends | {"relation": link and link.relation}
        )
    for id in named:
        yield FactLine.model_validate(shared[id] | ({"content": None} if id in forgotten else {}))


def event_line(event: Event, quoted: bool) -> EventLine:
    proof = event.evidence if quoted and event.evidence and event.evidence.quote else None
    names = ("verb", "author", "session", "said_at", "recorded_at", "arrival", "weight")
    words: dict[str, Any] = (
        {"role": proof.role, "branch": proof.branch, "quote": proof.quote} if proof else {}
    )
    return EventLine.model_construct(id=event.uid, **{name: getattr(event, name) for name in names}, **words)


def _episodes(tx: Tx) -> Iterator[Line]:
    agents = {session.id: session.agent for session in sessions.listed(tx)}
    withdrawn = {event.uid for event in events.about(tx, [""])}
    for e in (e for e in episodes.listed(tx) if as_id("episode", e.session) not in withdrawn):
        times: dict[str, Any] = {"started_at": e.started_at, "ended_at": e.ended_at}
        yield EpisodeLine.model_construct(
            session=e.session,
            agent=agents[e.session],
            author=e.author,
            title=e.title,
            narrative=e.narrative,
            **times,
        )


def _escaped(text: str) -> str:
    """Outside code spans, so that it renders as the text that it is."""
    return re.sub(r"(`[^`\n]+`)|([\\`*_\[\]<>#&|~])", lambda found: found[1] or "\\" + found[2], text)


def markdown(tx: Tx, *, chat: bool) -> list[str]:
    lines, active = ["# Project memory"], facts.listed(tx, ["active"])
    for section in sorted({fact.section for fact in active}):
        lines += [
            "",
            f"## {_escaped(section)}",
            "",
            *sorted(f"- {_escaped(f.content)}" for f in active if f.section == section),
        ]
    for episode in episodes.listed(tx) if chat else ():
        lines += [
            "",
            f"## {episode.ended_at:%Y-%m-%d}: {_escaped(episode.title)}",
            "",
            _escaped(episode.narrative).replace("\n", "  \n"),
        ]
    return lines
