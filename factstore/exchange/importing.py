"""Merges the lines of an export into a store, as one run."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from factstore.errors import BadInputError
from factstore.exchange.lines import EdgeLine, EpisodeLine, EventLine, FactLine, Line, UndoneLine, given_path
from factstore.ledger.merging import Merge
from factstore.ledger.stamps import said_by_then
from factstore.records import BLANK, TEMPLATE, Episode, Event, Evidence, Imported
from factstore.records.facts import is_from_a_file
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, outcomes, runs, sessions
from factstore.text.metadata import redacted
from factstore.text.normalise import one_line
from factstore.text.sameness import sameness


def count_blanks(line: EventLine | EpisodeLine | Episode) -> int:
    """Count the forgotten characters. Of two versions of a line, the one with more of them must win."""
    texts = [line.quote or ""] if isinstance(line, EventLine) else [line.title, line.narrative, *line.lessons]
    return sum(text.count(BLANK) for text in texts)


def episode_rank(episode: EpisodeLine | Episode) -> tuple[datetime, bool, int, str, str, list[str]]:
    """Rank the episodes of one session: the later one wins, then a model's over a template."""
    return (
        episode.ended_at,
        episode.author != TEMPLATE,
        count_blanks(episode),
        episode.title,
        episode.narrative,
        episode.lessons,
    )


def merge_lines(tx: Tx, lines: Sequence[Line]) -> Imported:
    merge = Merge(tx, runs.single(tx, "import"))
    event_lines = [line for line in lines if isinstance(line, EventLine)]
    stated_by: dict[str, list[str]] = defaultdict(list)
    for event in event_lines:
        if event.verb == "state":
            stated_by[event.subject].append(event.id)
    # After a git merge, a fact can be there both with its text and forgotten. Forgotten must win, so it
    # goes first. The rest go in oldest first, which is how facts are listed.
    fact_lines = sorted(
        (line for line in lines if isinstance(line, FactLine)),
        key=lambda line: (line.content is not None, line.created_at),
    )
    paths = {id: tx.redact(path) for id, path in _given_paths(event_lines).items() if path}
    respelled = _respellings(fact_lines, event_lines, paths)
    ids = {
        f.id: merge.fact(
            f.id,
            f.content,
            f.section,
            f.created_at,
            stated_by=stated_by[f.id],
            path=paths.get(f.id),
            apart=f.id in respelled,
        )
        for f in fact_lines
    }

    def local_id(id: str | None) -> str:
        if id not in ids:
            raise BadInputError(
                f"The file refers to the fact {id}, but has no line for it. Nothing was imported."
            )
        return ids[str(id)]

    for line in lines:
        if isinstance(line, EdgeLine):
            merge.edge(local_id(line.source), local_id(line.target), line.relation, line.description)
        elif isinstance(line, UndoneLine):
            merge.take_back(line.id)
    # A Markdown file's events have no ids to know them by, so count each file only once for a fact.
    from_files = {(e.subject, e.session) for e in merge.known.values() if is_from_a_file(e.session)}
    withdrawn = episodes.withdrawn(tx)
    said_at = said_by_then((event.said_at, event.recorded_at) for event in event_lines)
    for event in sorted(event_lines, key=lambda event: (event.recorded_at, -count_blanks(event))):
        if event.said_at > event.recorded_at:
            event = event.model_copy(update={"said_at": said_at[event.said_at, event.recorded_at]})
        if event.session is not None and withdrawn(event.session):
            event = event.model_copy(update={"quote": None})
        subject = local_id(event.subject)
        object_ = (
            local_id(event.object)
            if event.verb in ("supersede", "conflict", "reconcile", "connect")
            or (event.verb == "dispute" and event.object)
            else None
        )
        if event.verb == "connect":
            subject, object_ = merge.edge(subject, str(object_), event.relation or "relates_to", ""), None
        if not (lines[0].type == "fact" and (subject, event.session) in from_files):
            merge.event(_event(tx, event, subject, object_))
    merge.finish()
    new_episodes = _merge_episodes(tx, merge.run, [line for line in lines if isinstance(line, EpisodeLine)])
    return Imported(merge.run, merge.new_facts, merge.new_events, new_episodes)


def _given_paths(event_lines: Sequence[EventLine]) -> dict[str, str | None]:
    """Return each fact's path, as it was last moved or else given."""
    moves = sorted((e for e in event_lines if e.verb == "move" and not e.section), key=lambda e: e.said_at)
    return {e.subject: e.path for e in [*filter(given_path, event_lines), *moves]}


def _respellings(
    fact_lines: Sequence[FactLine], event_lines: Sequence[EventLine], paths: dict[str, str]
) -> set[str]:
    """Return the ids of facts that replaced one that differs only in case or punctuation."""
    keys = {line.id: sameness(line.content, paths.get(line.id)) for line in fact_lines if line.content}
    return {
        event.subject
        for event in event_lines
        if event.verb == "supersede"
        and event.subject in keys
        and keys[event.subject] == keys.get(event.object or "")
    }


def _event(tx: Tx, line: EventLine, subject: str, object_: str | None) -> Event:
    author, session, branch = (name and tx.redact(name) for name in (line.author, line.session, line.branch))
    evidence = (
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
        evidence=evidence,
        uid=line.id,
        arrival=line.arrival,
        weight=line.weight,
        imported=True,
        path=line.path and tx.redact(line.path),
        path_inferred=line.path_inferred,
        branch=line.only_on and one_line(tx.redact(line.only_on)),
        branch_id=line.branch_id,
        section=line.section and one_line(tx.redact(line.section)),
        expires_at=line.expires_at,
        metadata=redacted(line.metadata, tx.redact),
    )


def _merge_episodes(tx: Tx, run: str, lines: Sequence[EpisodeLine]) -> int:
    """Keep the best episode of each session, and return how many changed."""
    best = {episode.session: episode_rank(episode) for episode in episodes.listed(tx)}
    unwanted, changed = episodes.declined(tx), set()
    has_forgotten_text = episodes.touched_by_forget(tx) if lines else set()
    for given in lines:
        lessons = [one_line(tx.redact(lesson)) for lesson in given.lessons]
        line = given.model_copy(
            update={
                "title": tx.redact(given.title),
                "narrative": tx.redact(given.narrative),
                "lessons": lessons,
            }
        )
        may_restore_text = line.session in has_forgotten_text and (
            line.session in best or not count_blanks(line)
        )
        if line.session in unwanted or may_restore_text:
            continue
        if line.session not in best or episode_rank(line) > best[line.session]:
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
                outcome="unknown" if line.outcome_set_at else line.outcome,
                lessons=line.lessons,
                covers=1,
                run=run,
            )
            best[line.session] = episode_rank(line)
            changed.add(line.session)
    for line in lines:  # an outcome that was set holds for whichever episode has won
        set_at = line.session in best and line.outcome_set_at
        if set_at and outcomes.add(tx, run, line.session, line.outcome, set_at):
            changed.add(line.session)
    return len(changed)
