"""Works out what the export that a team commits, in `.factstore/`, must hold after a sync or a forget."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

from factstore.errors import BadInputError
from factstore.exchange import reading, writing
from factstore.exchange.importing import count_blanks, episode_rank
from factstore.exchange.lines import EdgeLine, EpisodeLine, EventLine, FactLine, Line, UndoneLine, dump
from factstore.project.edits import Edit, read
from factstore.project.places import TEAM_MEMORY
from factstore.records import Event
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, events, facts
from factstore.text.ids import as_id
from factstore.text.normalise import digest, map_texts

_NO_QUOTE = {"quote": None, "role": None, "branch": None}


def path_in(root: Path, scope: str) -> Path:
    """Return a scope's synced file. Each scope has its own, since nothing may cross between them."""
    readable = re.sub(r"[^a-z0-9]+", "-", scope.lower())[:40].strip("-")
    default = root / TEAM_MEMORY
    return default if scope == "default" else default.with_stem(f"memory-{readable}-{digest(scope)[:8]}")


def refuse_symlinks(*files: Path) -> None:
    for file in files:
        if file.is_symlink() or file.parent.is_symlink():
            raise BadInputError(
                f"{file.parent} is or holds a symlink, which could make factstore overwrite any file. Remove the link."
            )


def updated(tx: Tx, in_file: Sequence[Line], *, chat: bool) -> list[Line]:
    """Return the file's new lines, once `in_file` is imported. Only `chat` adds quotes and episodes."""
    return writing.masked(tx, [*_ledger(tx, in_file, chat), *_episodes(tx, in_file, chat)])


def _ledger(tx: Tx, in_file: Sequence[Line], chat: bool) -> Iterator[Line]:
    event_lines = [line for line in in_file if isinstance(line, EventLine)]
    quotes = {line.id: line.quote for line in sorted(event_lines, key=count_blanks) if line.quote}
    for line in writing.ledger(tx, chat=True, pins=False, in_the_file={line.id for line in event_lines}):
        if not isinstance(line, EventLine) or not line.quote:
            yield line
        elif line.id not in quotes:
            yield line if chat else line.model_copy(update=_NO_QUOTE)
        else:  # what either side has forgotten stays out
            yield max(line.model_copy(update={"quote": quotes[line.id]}), line, key=count_blanks)


def _episodes(tx: Tx, in_file: Sequence[Line], chat: bool) -> Iterator[Line]:
    ours = {line.session: line for line in writing.episode_lines(tx)}
    withdrawn, has_forgotten_text = episodes.withdrawn(tx), episodes.touched_by_forget(tx)
    versions: dict[str, list[EpisodeLine]] = defaultdict(list)
    for line in in_file:
        if isinstance(line, EpisodeLine) and not withdrawn(line.session):
            own = ours.get(line.session)
            if own and count_blanks(own) and (own.author, own.ended_at) == (line.author, line.ended_at):
                versions[line.session].append(own)
            # Git may have brought back a version that still has the forgotten words.
            if (
                line.session not in has_forgotten_text
                or count_blanks(line)
                or (own and dump(own) == dump(line))
            ):
                versions[line.session].append(line)
    for session, own in ours.items() if chat else ():
        versions[session].append(own)
    for lines in versions.values():
        best = max(lines, key=episode_rank)
        if settings := [(line.outcome_set_at, line.outcome) for line in lines if line.outcome_set_at]:
            set_at, outcome = max(settings)
            best = best.model_copy(update={"outcome": outcome, "outcome_set_at": set_at})
        yield best


def without(
    path: Path, tx: Tx, ids: Collection[str], blank: Callable[[str], str], session: str | None = None
) -> Edit:
    """Return the edit that removes forgotten text from a synced file. It syncs nothing else.

    Args:
        ids: Facts that `tx` has forgotten. Their text, quotes and edges' descriptions are removed.
        blank: Applied to the other quotes, titles, narratives, lessons and descriptions.
        session: A forgotten session. Its quotes and its episode are removed.

    Raises:
        BadInputError: The file is a symlink, or cannot be parsed.
        TooNewError: A newer factstore wrote the file.
    """
    refuse_symlinks(path)
    old = read(path)
    written = reading.jsonl(path, reading.decode(path, old))
    lines = [line for _, line in written]
    gone = _ids_in_file(tx, ids, lines)
    ours = {e.uid: e for verb in ("state", "supersede") for e in events.of_verb(tx, verb)} if session else {}
    kept = {
        text if cleaned == line else dump(cleaned): cleaned
        for text, line in written
        if (cleaned := _cleaned(_with_our_keys(line, ours), gone, blank, session))
    }
    kept |= {dump(line): line for line in _forget_lines(tx, gone, session, lines)}
    if kept.keys() == {text for text, _ in written}:
        return Edit(path, old, old)
    return Edit(path, old, "".join(f"{text}\n" for text in writing.in_file_order(kept)).encode())


def _with_our_keys(line: Line, ours: Mapping[str, Event]) -> Line:
    """A later version loses the metadata that it had from a forgotten session."""
    if not (isinstance(line, EventLine) and line.id in ours):
        return line
    kept = {key: value for key, value in line.metadata.items() if key in ours[line.id].metadata}
    return line.model_copy(update={"metadata": kept})


def _ids_in_file(tx: Tx, ids: Collection[str], lines: Sequence[Line]) -> dict[str, str]:
    """Map each id that the file uses for one of these facts to the fact's id in this store."""
    shared = facts.as_shared(tx)
    found = {name: id for id in ids for name in (id, shared[id]["id"])}
    stated = {event.uid: event.subject for event in events.about(tx, ids) if event.verb == "state"}
    found |= {e.subject: stated[e.id] for e in lines if isinstance(e, EventLine) and e.id in stated}
    return {line.id: found[line.id] for line in lines if isinstance(line, FactLine) and line.id in found}


def _cleaned(
    line: Line, gone: Collection[str], blank: Callable[[str], str], session: str | None
) -> Line | None:
    match line:
        case FactLine() if line.id in gone:
            return line.model_copy(update={"content": None})
        case EdgeLine():
            is_gone = line.source in gone or line.target in gone
            return line.model_copy(update={"description": "" if is_gone else blank(line.description)})
        case EventLine() if line.subject in gone:
            return line.model_copy(update=_NO_QUOTE | writing.NO_PATH)
        case EventLine(quote=quote):
            is_gone = line.subject in gone or line.object in gone
            is_of_session = session is not None and line.session == session
            words = _NO_QUOTE if is_gone or is_of_session else {"quote": quote and blank(quote)}
            metadata = {} if is_of_session else map_texts(line.metadata, blank)
            return line.model_copy(update=words | {"metadata": metadata})
        case EpisodeLine() if line.session == session:
            return None
        case EpisodeLine():
            return line.model_copy(
                update={
                    "title": blank(line.title),
                    "narrative": blank(line.narrative),
                    "lessons": list(map(blank, line.lessons)),
                }
            )
    return line


def _forget_lines(tx: Tx, gone: dict[str, str], session: str | None, lines: Sequence[Line]) -> Iterator[Line]:
    """Yield the lines that tell other clones about the forget."""
    for name, id in gone.items():
        for event in events.about(tx, [id]):
            if event.verb == "forget":
                yield writing.event_line(event, quoted=False).model_copy(update={"subject": name})
    if session is not None and any(getattr(line, "session", None) == session for line in lines):
        yield UndoneLine(id=as_id("episode", session))
