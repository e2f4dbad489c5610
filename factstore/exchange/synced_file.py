"""The export in `.factstore/` that a team commits."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from factstore.errors import FactStoreError
from factstore.exchange import reading, writing
from factstore.exchange.importing import blanks, merit
from factstore.exchange.lines import (
    ORDER,
    EdgeLine,
    EpisodeLine,
    EventLine,
    FactLine,
    Line,
    UndoneLine,
    dump,
)
from factstore.project.edits import Edit, read
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, events, facts
from factstore.text.ids import as_id
from factstore.text.normalise import digest

_NO_QUOTE = {"quote": None, "role": None, "branch": None}


def path_in(root: Path, scope: str) -> Path:
    """A file for each scope, since nothing may cross between them."""
    readable = re.sub(r"[^a-z0-9]+", "-", scope.lower())[:40].strip("-")
    name = "memory.jsonl" if scope == "default" else f"memory-{readable}-{digest(scope)[:8]}.jsonl"
    return root / ".factstore" / name


def refuse_symlinks(*files: Path) -> None:
    for file in files:
        if file.is_symlink() or file.parent.is_symlink():
            raise FactStoreError(
                f"{file.parent} holds a symlink, by which a repository could have any file written. Remove it."
            )


def updated(tx: Tx, in_file: Sequence[Line], *, chat: bool) -> list[Line]:
    """What the file is to hold, once its lines are imported. Only `chat` adds quotes and episodes to it."""
    return writing.masked(tx, [*_ledger(tx, in_file, chat), *_episodes(tx, in_file, chat)])


def _ledger(tx: Tx, in_file: Sequence[Line], chat: bool) -> Iterator[Line]:
    told = [line for line in in_file if isinstance(line, EventLine)]
    quotes = {line.id: line.quote for line in sorted(told, key=blanks) if line.quote}
    for line in writing.ledger(tx, chat=True, pins=False, in_the_file={line.id for line in told}):
        if not isinstance(line, EventLine) or not line.quote:
            yield line
        elif line.id not in quotes:
            yield line if chat else line.model_copy(update=_NO_QUOTE)
        else:  # what either side has forgotten stays out
            yield max(line.model_copy(update={"quote": quotes[line.id]}), line, key=blanks)


def _episodes(tx: Tx, in_file: Sequence[Line], chat: bool) -> Iterator[Line]:
    ours = {line.session: line for line in writing.episode_lines(tx)}
    withdrawn, forgetful = episodes.withdrawn(tx), episodes.touched_by_forget(tx)
    versions: dict[str, list[EpisodeLine]] = defaultdict(list)
    for line in in_file:
        if isinstance(line, EpisodeLine) and not withdrawn(line.session):
            own = ours.get(line.session)
            if own and blanks(own) and (own.author, own.ended_at) == (line.author, line.ended_at):
                versions[line.session].append(own)
            # It may have come back through git, with the forgotten words.
            if line.session not in forgetful or blanks(line) or (own and dump(own) == dump(line)):
                versions[line.session].append(line)
    for session, own in ours.items() if chat else ():
        versions[session].append(own)
    for lines in versions.values():
        yield max(lines, key=merit)


def without(
    path: Path, tx: Tx, ids: Collection[str], blank: Callable[[str], str], session: str | None = None
) -> Edit:
    """The edit of a synced file after a forget. It imports nothing, and publishes only the forget.

    Args:
        ids: Facts that `tx` has forgotten. Their text, quotes and edges' descriptions go.
        blank: Applied to the other quotes, titles, narratives and descriptions.
        session: Its quotes and its episode go.

    Raises:
        FactStoreError: The file is a symlink, or cannot be parsed.
    """
    refuse_symlinks(path)
    old = read(path)
    written = list(reading.jsonl(path, reading.decoded(path, old)))
    lines = [line for _, line in written]
    gone = _ids_in_file(tx, ids, lines)
    kept = {
        (ORDER.index(line.type), text if cleaned == line else dump(cleaned))
        for text, line in written
        if (cleaned := _cleaned(line, gone, blank, session))
    }
    kept |= {(ORDER.index(line.type), dump(line)) for line in _news(tx, gone, session, lines)}
    if {text for _, text in kept} == {text for text, _ in written}:
        return Edit(path, old, old)
    return Edit(path, old, "".join(f"{text}\n" for _, text in sorted(kept)).encode())


def _ids_in_file(tx: Tx, ids: Collection[str], lines: Sequence[Line]) -> dict[str, str]:
    """From each id that the file has for one of these facts, to its id here."""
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
        case EventLine(quote=str(quote)):
            is_gone = line.subject in gone or line.object in gone
            is_of_session = session is not None and line.session == session
            return line.model_copy(update=_NO_QUOTE if is_gone or is_of_session else {"quote": blank(quote)})
        case EpisodeLine() if line.session == session:
            return None
        case EpisodeLine():
            return line.model_copy(update={"title": blank(line.title), "narrative": blank(line.narrative)})
    return line


def _news(tx: Tx, gone: dict[str, str], session: str | None, lines: Sequence[Line]) -> Iterator[Line]:
    """The lines by which other clones learn of the forget."""
    for name, id in gone.items():
        for event in events.about(tx, [id]):
            if event.verb == "forget":
                yield writing.event_line(event, quoted=False).model_copy(update={"subject": name})
    if session is not None and any(getattr(line, "session", None) == session for line in lines):
        yield UndoneLine(id=as_id("episode", session))
