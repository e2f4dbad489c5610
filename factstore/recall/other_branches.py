"""Tells what was said on a git branch whose work is not part of the one that is being read."""

from functools import cached_property

from factstore.records import Evidence, Message
from factstore.storage.database import Tx
from factstore.storage.tables import branches, messages
from factstore.storage.tables.branches import Branch

_AFTER_ALL = 2**62  # a message's id


class OtherBranches:
    """Talk on another open branch is left out of a briefing. That of a deleted one is marked: it may tell what failed."""

    def __init__(self, tx: Tx) -> None:
        self._tx = tx

    @cached_property
    def _known(self) -> dict[str, Branch]:
        return branches.listed(self._tx)

    def of(self, words: Message | Evidence | None) -> Branch | None:
        """Return the other branch on which it was said, unless that has been merged since."""
        branch = branches.at(self._known, words.branch, words.said_at) if words and words.branch else None
        if not (words and branch) or (branch.merged_at and words.said_at <= branch.merged_at):
            return None
        here = self._known.get(self._tx.branch or "")
        return None if here and branch.id in here.view else branch

    def of_session(self, session: str) -> Branch | None:
        """Return the other branch on which it ended."""
        last = messages.speech_before(self._tx, session, _AFTER_ALL, 1) if self._known else []
        return self.of(last[0]) if last else None


def is_open(branch: Branch | None) -> bool:
    return bool(branch and not branch.gone_at)


def mark(branch: Branch | None) -> str:
    return f" (on branch {branch.name}, not merged)" if branch else ""
