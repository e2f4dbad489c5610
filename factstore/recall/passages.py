"""Chooses what to quote from the conversations for a query, and cuts long messages down."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from factstore.recall import other_branches
from factstore.recall.messages import scores
from factstore.recall.query import Query
from factstore.records import Message
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, events, messages
from factstore.storage.tables.branches import Branch
from factstore.storage.tables.events import Taught
from factstore.storage.tables.lookup import Outline, Where
from factstore.text.claims import sentences, stems
from factstore.text.metadata import Selector
from factstore.text.normalise import one_line, shorten

_SHORT_LINE = 80  # characters; no more messages are read than could fit at this length
_FEWEST_MATCHES, _MOST_MATCHES = 20, 400
_MOST_READ = 20_000  # characters of a message
_WIDTH = 450  # characters to which a message is cut down
_FULL_WIDTH = 900  # the same for the best passage, and for an outcome, which often lists all that was settled
_SENTENCE = 300  # the most characters of one sentence in an excerpt
_NAME = 40  # the most characters of a speaker's name
_SESSIONS = 4  # that are read beyond their matches
_BEFORE, _AFTER = 12, 24  # messages that are read around a session's best match
_TURNS = 2  # of the user's after the match, in which a long session is taken to settle the matter


@dataclass(frozen=True, slots=True)
class Worth:
    """What a message of a project is worth quoting, in the session that matches best.

    A task is worded like the problem, and the decision that settled it is not. So the matches find the
    session, and a message's place in it says whether it holds the decision. The values are round numbers,
    checked on shortened queries and smaller budgets.
    """

    outcome: float = 1.0  # the assistant's last word on the matter
    last_direction: float = 0.8  # the user's
    direction: float = 0.45  # the user's other turns
    response: float = 0.3  # the assistant's reply to one, which often spells it out
    fading: float = 0.9  # of those two, for each later turn of the user's
    match: float = 0.6  # the best match, wherever it stands
    further_match: float = 0.3  # what a session's next match adds to its score, against the one before
    steepness: float = 2.0  # half the score is a quarter of the worth
    least: float = 0.02  # against the best; anything less is not quoted


_WORTH = Worth()


@dataclass(frozen=True, slots=True)
class Passage:
    message: Message
    speaker: str  # the name, or else the role
    text: str  # redacted, on one line, and cut down if the message is long
    taught: Sequence[Taught]  # the facts that came from the message
    is_of_failed_run: bool = False  # the assistant said it, in a session whose outcome is "failed"
    abandoned_branch: Branch | None = None  # it was said there

    @property
    def retired(self) -> list[Taught]:
        return retired(self.taught)

    @property
    def line(self) -> str:
        marks = {"in a failed run": self.is_of_failed_run, "out of date": self.retired}
        marked = "".join(f" ({mark})" for mark, holds in marks.items() if holds)
        return f"{self.speaker}{other_branches.mark(self.abandoned_branch)}{marked}: {self.text}"


def retired(taught: Sequence[Taught]) -> list[Taught]:
    """Return the facts that no longer hold. One that another of them replaced was only corrected on the spot."""
    ids = {each.fact for each in taught}
    return [
        each for each in taught if each.status not in ("active", "unmerged") and each.superseded_by not in ids
    ]


class _Talk(NamedTuple):
    """What was said around a session's best match."""

    messages: list[Message]
    weight: float  # of the session, against the best

    @property
    def outcome(self) -> int | None:
        return next((message.id for message in reversed(self.messages) if message.role == "assistant"), None)


def find(
    runtime: Runtime,
    query: Query,
    room: int,
    *,
    exclude_session: str | None = None,
    where: Selector | None = None,
) -> list[Passage]:
    """Return passages, best first, until they overfill `room` characters. No text comes twice."""
    most = min(max(room, 0) // _SHORT_LINE + 1, _MOST_MATCHES)
    ranked = scores(
        runtime, query, Where(spoken=True, not_session=exclude_session, metadata=where), _FEWEST_MATCHES
    )
    if not ranked:
        return []
    with runtime.db.read() as tx:
        # People's chats settle nothing, and end in goodbyes.
        talks = [] if runtime.settings.personal else list(_best_talks(tx, ranked, where))
        best = _by_worth(ranked[:most], talks)[:most]
        read = {message.id: message for talk in talks for message in talk.messages}
        read |= messages.speech_by_id(tx, [id for id in best if id not in read])
        taught = events.taught_by_messages(tx, best)
        failed = episodes.failed(tx, {each.session for each in read.values() if each.role == "assistant"})
        others = other_branches.OtherBranches(tx)
        said_on = {id: others.of(read[id]) for id in best if id in read}
    prompts = {b.id: a.text for talk in talks for a, b in pairwise(talk.messages) if a.role == "user"}
    in_full = {best[0], *(talk.outcome for talk in talks)}
    full_width = max(_WIDTH, min(_FULL_WIDTH, room // 3))
    mask, asked = runtime.db.redact.mask, stems(query.text)
    found: dict[tuple[str, str], Passage] = {}
    for message in (read[id] for id, branch in said_on.items() if not other_branches.is_open(branch)):
        text, width = mask(message.text[:_MOST_READ]), full_width if message.id in in_full else _WIDTH
        if len(text) > width:  # a reply matters for what it says about its prompt
            text = _excerpt(text, asked | stems(prompts.get(message.id, "")[:_FULL_WIDTH]), width)
        is_doubtful = message.role == "assistant" and message.session in failed
        passage = Passage(
            message,
            _speaker(message, mask),
            one_line(text),
            taught.get(message.id, ()),
            is_doubtful,
            said_on[message.id],
        )
        if passage.text and found.setdefault((passage.speaker, passage.text), passage) is passage:
            room -= len(passage.text)
        if room < 0:
            break
    return list(found.values())


def _by_worth(ranked: Sequence[tuple[Outline, float]], talks: Sequence[_Talk]) -> list[int]:
    """Return the ids of the messages that are worth quoting, for their match or their place, best first."""
    worth = {row.id: _WORTH.match * _against(score, ranked[0][1]) for row, score in ranked}
    for talk in talks:
        for id, share in _places(talk).items():
            worth[id] = max(worth.get(id, 0), talk.weight * share)
    least = _WORTH.least * max(worth.values())
    return sorted((id for id in worth if worth[id] >= least), key=lambda id: -worth[id])


def _against(score: float, best: float) -> float:
    return float((score / best) ** _WORTH.steepness) if score > 0 else 0.0


def _best_talks(tx: Tx, ranked: Sequence[tuple[Outline, float]], where: Selector | None) -> Iterator[_Talk]:
    matches = defaultdict(list)
    for row, score in ranked:
        matches[row.session].append((row.id, score))
    totals = {
        session: sum(score * _WORTH.further_match**n for n, (_, score) in enumerate(found))
        for session, found in matches.items()
    }
    for session in sorted(totals, key=lambda session: -totals[session])[:_SESSIONS]:
        match = matches[session][0][0]
        before = messages.speech_before(tx, session, match + 1, _BEFORE)[::-1]
        after = messages.speech_after(tx, session, match, _AFTER)
        turns = [n for n, message in enumerate(after) if message.role == "user"]
        if len(after) == _AFTER and len(turns) > _TURNS:  # the session goes on to other things
            after = after[: turns[_TURNS]]
        talk = [message for message in before + after if not where or where.matches(message.metadata)]
        yield _Talk(talk, _against(totals[session], max(totals.values())))


def _places(talk: _Talk) -> dict[int, float]:
    """Return what each message is worth for its place in the talk, by id."""
    places, turns_since = {}, 0
    for n, message in reversed(list(enumerate(talk.messages))):
        fading = _WORTH.fading**turns_since
        if message.role == "user":
            places[message.id] = _WORTH.direction * fading if turns_since else _WORTH.last_direction
            turns_since += 1
        elif message.id == talk.outcome:
            places[message.id] = _WORTH.outcome
        elif n and talk.messages[n - 1].role == "user":
            places[message.id] = _WORTH.response * fading
    return places


def _speaker(message: Message, mask: Callable[[str], str]) -> str:
    if not message.name:
        return message.role
    name = shorten(mask(message.name), _NAME)
    return name if message.role == "user" else f"{name} ({message.role})"


def _excerpt(text: str, wanted: set[str], width: int) -> str:
    """Return the sentences that have most of the wanted words, in their order. An ellipsis marks each gap."""
    pieces = [
        text[at : min(at + _SENTENCE, end)]
        for start, end in sentences(text)
        for at in range(start, end, _SENTENCE)
    ]
    shared = [len(wanted & stems(piece)) for piece in pieces]
    kept, room = set(), width
    for n in sorted(range(len(pieces)), key=lambda n: -shared[n]):
        if len(pieces[n]) <= room:
            kept.add(n)
            room -= len(pieces[n]) + 2
        elif room < width // 4:
            break
    return " ".join(
        piece if n in kept else "…" for n, piece in enumerate(pieces) if n in kept or not n or n - 1 in kept
    )
