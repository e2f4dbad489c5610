"""Compares a list with its session's history, to tell messages sent again from the same words said again.

Callers come in two kinds. Some send the history each time, whole or trimmed. Others send one turn at a time.
`History.overlapped` remembers which kind feeds a session, once a call has shown it.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from factstore.ingest import overlap
from factstore.ingest.fingerprints import grew_from
from factstore.storage.tables.lists import History
from factstore.transcripts.entry import Entry


class Comparison:
    """How a list overlaps the session's last call, or else all its stored messages.

    Attributes:
        given: The list, without injected text.
        marks: The fingerprint of each of `given`.
        earlier: The marks that it was compared with.
        shared: The messages that are in both.
    """

    def __init__(
        self, history: History, given: Sequence[Entry], marks: list[str], *, is_file: bool = False
    ) -> None:
        self.history, self.given, self.marks, self._is_file = history, given, marks, is_file
        self.earlier, self.shared = self._find_overlap()

    def _find_overlap(self) -> tuple[list[str], overlap.Overlap]:
        """Prefer the last call, since the store also has replies that the caller has discarded."""
        last_call = self.history.last_call
        with_last_call = overlap.find(last_call, self.marks)
        if with_last_call.reaches_end and 2 * with_last_call.strength > len(self.marks):
            return last_call, with_last_call
        with_all = overlap.find(self.history.marks, self.marks)
        if with_last_call.given and with_last_call.strength >= with_all.strength:
            return last_call, with_last_call
        return self.history.marks, with_all

    @property
    def shared_prompts(self) -> int:
        return sum(self.given[at].kind == "prompt" for at in self.shared.given)

    @property
    def goes_further(self) -> bool:
        """Whether the list has the end of the earlier one, and more after it."""
        return self.shared.reaches_end and self.shared.end < len(self.marks)

    @property
    def _matches_last_call(self) -> bool:
        return self.earlier is self.history.last_call

    @cached_property
    def resent(self) -> int:
        """How many messages at the start of the list were sent before, or stand among such messages."""
        follows_last_call = self._matches_last_call and self.shared.reaches_end
        if self._is_file and not follows_last_call and Counter(self.marks) <= self.history.counts:
            return len(self.marks)
        return self.shared.end if self._is_resend() else 0

    def _is_resend(self) -> bool:
        """Whether the shared messages are sent again, and not the same words said again."""
        shared, history = self.shared, self.history
        if not shared.given:
            return False
        is_retry = self.marks == history.last_call
        if is_retry or self._is_history() or any(_has_id_or_time(self.given[at]) for at in shared.given):
            return True
        if history.overlapped is False:
            return False
        if shared.given[0] > 0:  # after a summary; or a new prompt got the same answer as an old one
            return shared.is_strong and self.shared_prompts > 0
        if history.overlapped and (len(shared.given) == len(self.marks) or self._matches_last_call):
            return True
        begins_alike = self.marks[0] == history.marks[0] and len(self.marks) > 1
        return shared.is_strong or shared.reaches_end or begins_alike

    def _is_history(self) -> bool:
        """Whether the list shows that its caller sends earlier messages again. One repeated turn does not."""
        shared, last_call = self.shared, self.history.last_call
        extends_last_call = 0 < len(last_call) < len(self.marks) and self.marks[: len(last_call)] == last_call
        if extends_last_call or (shared.is_strong and self.shared_prompts >= 2):
            return True
        if not self.goes_further:
            return False
        if self.history.overlapped is not False:
            return shared.is_strong or shared.given[0] == 0
        # So far it has sent one turn at a time, so it takes more to show a history.
        turns = sum(entry.kind == "prompt" for entry in self.given)
        return shared.is_strong and (turns >= 2 or len(shared.given) == len(self.history.stored))

    def overlapped(self, *, added: bool) -> bool | None:
        """Return `History.overlapped` as it is after this call. `added` says that it had a new message."""
        if self._is_history():
            return True
        if self.history.overlapped is None and self.history.stored and added and not self.resent:
            return False
        return self.history.overlapped

    def grown_at(self) -> int | None:
        """Return where the list has the last stored message with more text at its end, or None."""
        history = self.history
        if not history.stored or (last := history.stored[-1]).mark in self.marks[-1:]:
            return None
        before_last = (history.last_call or history.marks)[-2:-1]
        # If the list has the last message as it is stored, what follows that is new.
        end = self.shared.end if self.shared.reaches_end else len(self.given)
        for at in reversed(range(end)):
            entry = self.given[at]
            in_place = self.marks[at - 1 : at] == before_last if before_last else at == 0
            may_be_last = self.marks[at] not in history.counts and (in_place or _has_id_or_time(entry))
            if may_be_last and grew_from(entry, last.mark, last.size):
                return at
        return None


def _has_id_or_time(entry: Entry) -> bool:
    return bool(entry.message_id or entry.said_at)
