"""Decides which messages of a list are new to its session, and gives them their keys.

An id or a time decides. For a message with neither, it depends on how the list overlaps what is stored.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from factstore.ingest import overlap
from factstore.ingest.fingerprints import fingerprint, grew_from
from factstore.ingest.overlap import Overlap
from factstore.records import SPEECH
from factstore.storage.tables.lists import History, Stored
from factstore.text.ids import new_id
from factstore.text.normalise import digest, storable
from factstore.text.pointer import pointed_at
from factstore.transcripts.entry import Entry


class Alignment:
    """One list, set against the history of one session. `is_file` says that it may be an old list read again."""

    def __init__(self, history: History, entries: Sequence[Entry], *, is_file: bool = False) -> None:
        self.history, self._is_file = history, is_file
        self.given = [entry for entry in entries if entry.kind != "injected"]
        self.stored_marks = [message.mark for message in history.stored]
        self._counts = Counter(self.stored_marks)
        # A late copy of a message that has grown since is still that message.
        grown = {
            earlier: message.mark
            for message in history.stored
            for earlier in (message.earlier_marks or "").split()
            if earlier not in self._counts
        }
        self.marks = [grown.get(mark, mark) for mark in map(fingerprint, self.given)]
        self.earlier, self.overlap = self._find_overlap()

    def _find_overlap(self) -> tuple[list[str], Overlap]:
        """The last call comes first, since the store also has replies that the caller has discarded."""
        last_call = self.history.last_call
        recent = overlap.find(last_call, self.marks)
        if recent.reaches_end and 2 * recent.strength > len(self.marks):
            return last_call, recent
        whole = overlap.find(self.stored_marks, self.marks)
        if recent.given and recent.strength >= whole.strength:
            return last_call, recent
        return self.stored_marks, whole

    @property
    def shared_prompts(self) -> int:
        return sum(self.given[at].kind == "prompt" for at in self.overlap.given)

    def _is_history(self) -> bool:
        """Whether the list shows that its caller sends earlier messages again. One repeated turn does not."""
        shared, last_call = self.overlap, self.history.last_call
        goes_on = shared.end < len(self.marks)
        if last_call and len(self.marks) > len(last_call) and self.marks[: len(last_call)] == last_call:
            return True
        if shared.strength >= 2 and self.shared_prompts >= 2:
            return True
        if not (shared.reaches_end and goes_on):
            return False
        if self.history.overlapped is not False:
            return shared.strength >= 2 or shared.given[0] == 0
        turns = sum(entry.kind == "prompt" for entry in self.given)
        return shared.strength >= 2 and (turns >= 2 or len(shared.given) == len(self.stored_marks))

    def _is_resend(self) -> bool:
        """Whether the overlap is messages sent again, and not the same words said again."""
        shared, overlapped = self.overlap, self.history.overlapped
        if not shared.given:
            return False
        if self.marks == self.history.last_call or self._is_history():
            return True
        if any(_is_identified(self.given[at]) for at in shared.given):
            return True
        if overlapped is False:
            return False
        if shared.given[0] > 0:  # after a summary; or a new prompt got the same answer as an old one
            return shared.strength >= 2 and self.shared_prompts > 0
        if overlapped and (len(shared.given) == len(self.marks) or self.earlier is self.history.last_call):
            return True
        begins_alike = self.marks[0] == self.stored_marks[0] and len(self.marks) > 1
        return shared.strength >= 2 or shared.reaches_end or begins_alike

    def _resent(self) -> int:
        """How many messages at the start of the list were sent before, or stand among such messages."""
        follows_last_call = self.earlier is self.history.last_call and self.overlap.reaches_end
        if self._is_file and not follows_last_call and Counter(self.marks) <= self._counts:
            return len(self.marks)
        return self.overlap.end if self._is_resend() else 0

    def overlapped(self, *, added: bool) -> bool | None:
        """Whether the session's calls have overlapped, with this one. `added`: it had a new message."""
        if self._is_history():
            return True
        if self.history.overlapped is None and self.history.stored and added and not self._resent():
            return False
        return self.history.overlapped

    def grown_at(self) -> int | None:
        """The position in the list of the last stored message, if it has grown longer."""
        if not self.history.stored or (last := self.history.stored[-1]).mark in self.marks[-1:]:
            return None
        before = (self.history.last_call or self.stored_marks)[-2:-1]
        for at in reversed(range(len(self.given))):
            entry = self.given[at]
            in_place = self.marks[at - 1 : at] == before if before else at == 0
            may_be = self.marks[at] not in self._counts and (in_place or _is_identified(entry))
            was_sent_whole = self.overlap.reaches_end and at >= self.overlap.end
            if may_be and not was_sent_whole and grew_from(entry, last.mark, last.size):
                return at
        return None

    def new_entries(self, entries: Iterable[Entry], session: str, *, append: bool) -> Iterator[Entry]:
        """Those of the list's entries to store, with their keys. With `append`, only an id can hold one back."""
        tag, counts, occurrences = digest(session)[:10], self._counts.copy(), Counter[str]()
        resent, grown_at = (0, None) if append else (self._resent(), self.grown_at())
        forgotten = {message.mark for message in self.history.stored if message.forgotten}
        versions = _Versions(self.history.stored, set(self.marks))
        numbered = enumerate(self.marks)
        for entry in entries:
            if entry.kind == "injected":
                yield entry._replace(key=f"{fingerprint(entry)}:{tag}:0", session=session)
                continue
            at, mark = next(numbered)
            occurrences[mark] += 1
            if entry.message_id:
                is_new, nth = not counts[mark] and versions.is_new(entry), _id_tag(entry.message_id)
            elif append:
                is_new, nth = True, new_id()
            else:
                nth = str(counts[mark])  # so that two writers of the same list arrive at the same keys
                if entry.said_at:
                    is_new = occurrences[mark] > self._counts[mark]
                else:
                    is_new = mark not in forgotten and (at >= resent or mark not in self._counts)
            if not is_new or pointed_at(entry.text):
                continue
            counts[mark] += 1
            entry = entry._replace(key=f"{mark}:{tag}:{nth}", session=session)
            if at == grown_at:
                yield entry._replace(grew_from=self.history.stored[-1].key)
            else:
                yield versions.linked(entry) if entry.message_id else entry


class _Versions:
    """The stored messages that a list may have changed under the same id."""

    def __init__(self, stored: Sequence[Stored], given_marks: set[str]) -> None:
        self._absent: dict[tuple[str, str], list[Stored]] = defaultdict(list)
        for message in stored:
            if message.mark not in given_marks and not message.replaced:
                # Forgetting a session clears its ids, and leaves their tags in the keys.
                tag = _id_tag(message.message_id) if message.message_id else message.key.rpartition(":")[2]
                self._absent[tag, message.kind].append(message)

    def _of(self, entry: Entry) -> list[Stored]:
        return self._absent.get((_id_tag(entry.message_id or ""), entry.kind), [])

    def is_new(self, entry: Entry) -> bool:
        """Not if only its time differs. Nor if it was forgotten, since an edit may hold the forgotten words."""
        return not any(
            message.forgotten
            or message.mark in (fingerprint(entry._replace(said_at=time)) for time in (message.said_at, None))
            for message in self._of(entry)
        )

    def linked(self, entry: Entry) -> Entry:
        """Note which stored message the entry lengthens, or which ones it replaces."""
        earlier = self._of(entry)
        for message in earlier:
            if grew_from(entry, message.mark, message.size):
                earlier.remove(message)
                return entry._replace(grew_from=message.key)
        if entry.kind not in SPEECH:  # the tool calls of one message may come one at a time
            return entry
        return entry._replace(replaces=tuple(message.id for message in earlier))


def _is_identified(entry: Entry) -> bool:
    return bool(entry.message_id or entry.said_at)


def _id_tag(message_id: str) -> str:
    return digest(storable(message_id))[:16]
