"""Lines of an export, merged into a store as one run."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from factstore.errors import FactStoreError
from factstore.exchange.lines import EdgeLine, EpisodeLine, EventLine, FactLine, Line, UndoneLine
from factstore.ledger.merging import Merge
from factstore.records import BLANK, TEMPLATE, Episode, Event, Evidence, Imported
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, runs, sessions
from factstore.text.sameness import sameness


def blanks(line: EventLine | EpisodeLine | Episode) -> int:
    """How much of its text was forgotten. Of two versions of a line, the one with more must win."""
    return ((line.quote or "") if isinstance(line, EventLine) else line.title + line.narrative).count(BLANK)


def merit(episode: EpisodeLine | Episode) -> tuple[datetime, bool, int, str, str]:
    """Of two for one session the later stays, and a model's before a template."""
    return episode.ended_at, episode.author != TEMPLATE, blanks(episode), episode.title, episode.narrative


def merge_lines(tx: Tx, lines: Sequence[Line]) -> Imported:
    merge = Merge(tx, runs.single(tx, "import"))
    told = [line for line in lines if isinstance(line, EventLine)]
    stated_by: dict[str, list[str]] = defaultdict(list)
    for event in told:
        stated_by[event.subject] += [event.id] * (event.verb == "state")
    # After git has merged two files a fact can be there with its text and without. Without must win.
    # The rest go in oldest first, which is how facts are listed.
    described = sorted(
        (line for line in lines if isinstance(line, FactLine)),
        key=lambda line: (line.content is not None, line.created_at),
    )
    respelled = _respellings(described, told)
    ids = {
        f.id: merge.fact(
            f.id, f.content, f.section, f.created_at, stated_by=stated_by[f.id], apart=f.id in respelled
        )
        for f in described
    }

    def here(id: str | None) -> str:
        if id not in ids:
            raise FactStoreError(
                f"The file speaks of a fact {id}, and has no line for it. Nothing was imported."
            )
        return ids[str(id)]

    for line in lines:
        if isinstance(line, EdgeLine):
            merge.edge(here(line.source), here(line.target), line.relation, line.description)
        elif isinstance(line, UndoneLine):
            merge.take_back(line.id)
    # A Markdown file has no ids for its events, so it counts once for each fact.
    from_files = {
        (e.subject, e.session) for e in merge.known.values() if (e.session or "").startswith("file ")
    }
    withdrawn = episodes.withdrawn(tx)
    for event in sorted(told, key=lambda event: (event.recorded_at, -blanks(event))):
        if event.session is not None and withdrawn(event.session):
            event = event.model_copy(update={"quote": None})
        subject = here(event.subject)
        object_ = (
            here(event.object) if event.verb in ("supersede", "conflict", "reconcile", "connect") else None
        )
        if event.verb == "connect":
            subject, object_ = merge.edge(subject, str(object_), event.relation or "relates_to", ""), None
        if not (lines[0].type == "fact" and (subject, event.session) in from_files):
            merge.event(_event(tx, event, subject, object_))
    merge.finish()
    stories = _merge_episodes(tx, merge.run, [line for line in lines if isinstance(line, EpisodeLine)])
    return Imported(merge.run, merge.new_facts, merge.new_events, stories)


def _respellings(described: Sequence[FactLine], told: Sequence[EventLine]) -> set[str]:
    """The facts that were given in place of one that differs only in case or punctuation."""
    keys = {line.id: sameness(line.content) for line in described if line.content}
    return {
        event.subject
        for event in told
        if event.verb == "supersede"
        and event.subject in keys
        and keys[event.subject] == keys.get(event.object or "")
    }


def _event(tx: Tx, line: EventLine, subject: str, object_: str | None) -> Event:
    author, session, branch = (name and tx.redact(name) for name in (line.author, line.session, line.branch))
    proof = (
        Evidence(line.quote, line.role or "user", session or "", line.said_at, branch, 0, 0)
        if line.quote
        else None
    )
    return Event(
        run="",
        verb=line.verb,
        subject=subject,
        object=object_,
        author=author,
        session=session,
        said_at=line.said_at,
        recorded_at=line.recorded_at,
        evidence=proof,
        uid=line.id,
        arrival=line.arrival,
        weight=line.weight,
        imported=True,
    )


def _merge_episodes(tx: Tx, run: str, lines: Sequence[EpisodeLine]) -> int:
    best = {episode.session: merit(episode) for episode in episodes.listed(tx)}
    unwanted, changed = episodes.declined(tx), set()
    forgetful = episodes.touched_by_forget(tx) if lines else set()
    for given in lines:
        line = given.model_copy(
            update={"title": tx.redact(given.title), "narrative": tx.redact(given.narrative)}
        )
        if line.session in unwanted or (
            line.session in forgetful and (line.session in best or not blanks(line))
        ):
            continue
        if line.session not in best or merit(line) > best[line.session]:
            sessions.extend(
                tx,
                line.session,
                [line.started_at, line.ended_at],
                agent=line.agent,
                cwd=None,
                from_file=False,
            )
            episodes.put(
                tx,
                line.session,
                title=line.title,
                narrative=line.narrative,
                author=line.author,
                covers=1,
                run=run,
            )
            best[line.session] = merit(line)
            changed.add(line.session)
    return len(changed)
