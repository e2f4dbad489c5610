"""Takes back the turns that an agent deleted from its transcript, when the user went back and on another way."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from factstore.ingest.replacing import void_messages
from factstore.records import SPEECH, Kind
from factstore.storage.database import Database, Tx
from factstore.storage.tables import files, messages, work
from factstore.storage.tables.messages import Known
from factstore.text.normalise import digest
from factstore.transcripts.entry import Entry


class Standing:
    """The speech that one reading of a transcript found, by session and key."""

    def __init__(self) -> None:
        self._sessions: dict[str, dict[str, Kind]] = defaultdict(dict)

    def noted(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        for entry in entries:
            said = self._sessions[entry.session or ""]
            if entry.void:
                said.pop(entry.key or "", None)
            elif entry.kind in SPEECH:
                said[entry.key or ""] = entry.kind
            yield entry

    def take_back_the_rest(self, db: Database, path: Path, first_added: dict[str, int]) -> None:
        """Go only by the file that last added to a session, since any other may be an old copy."""
        file = digest(str(path.absolute()))
        for session, said in self._sessions.items():
            key = digest("last added by", session)
            if session in first_added:
                with db.write() as tx:
                    if files.stamp_of(tx, key) == file:
                        _follow(tx, session, said, first_added[session])
                    else:
                        files.put(tx, key, files.Seen(file, None, None, 0))


def _follow(tx: Tx, session: str, said: dict[str, Kind], first_new: int) -> None:
    stored = messages.keyed(tx, session)
    new = [m for m in stored.values() if m.kind in SPEECH and m.id >= first_new]
    if not new:
        return
    # Only an end can be taken back. What is missing before a message that stands was trimmed.
    old = {key: m for key, m in stored.items() if m.kind in SPEECH and m.id < first_new}
    last_standing = max((m.id for key, m in old.items() if key in said), default=0)
    deleted = [m for m in old.values() if m.id > last_standing]
    if deleted and _goes_on_from(tx, deleted, new):
        return
    void_messages(tx, session, {m.id for m in deleted})
    for key, message in stored.items():
        # Where keys are made from the words, the same words typed once more have the key of the voided ones.
        if key in said and message.kind == "injected" and not message.sealed:
            messages.rewrite(tx, message.id, kind=said[key])
            work.enqueue(tx, session, message.id, message.id, after=None, spoken=message.size)


def _goes_on_from(tx: Tx, missing: list[Known], new: list[Known]) -> bool:
    """Whether the last missing turn is there under other keys, as it can be once earlier ones are trimmed."""
    began = max((at for at, message in enumerate(missing) if message.kind == "prompt"), default=0)
    texts = {messages.text_of(tx, message.id) for message in new}
    return all(messages.text_of(tx, message.id) in texts for message in missing[began:])
