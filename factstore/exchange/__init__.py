"""Memory that leaves the store, and comes into it."""

from dataclasses import dataclass
from pathlib import Path

from factstore.environment import with_pg_variables
from factstore.errors import FactStoreError
from factstore.exchange import reading, synced_file, writing
from factstore.exchange.importing import merge_lines
from factstore.exchange.lines import LINE, FactLine, is_pin
from factstore.project.edits import Edit, read, write
from factstore.project.locations import PathLike, locate
from factstore.records import Copied, Imported, Synced
from factstore.runtime import Runtime
from factstore.storage.maintenance import copying

_UNION = b"memory*.jsonl merge=union text eol=lf"


@dataclass(frozen=True, slots=True)
class Exchange:
    """`store.exchange`."""

    _runtime: Runtime

    def export(self, file: PathLike | None = None, *, format: str = "jsonl", chat: bool = True) -> str:
        """The text, which is also written to `file`. `chat` is the quotes and the episodes. Never the messages."""
        if format not in ("jsonl", "markdown"):
            raise FactStoreError(f"There is no format {format!r}. Use jsonl or markdown.")
        with self._runtime.db.read() as tx:
            if format == "jsonl":
                lines = writing.jsonl(writing.everything(tx, chat=chat))
            else:
                lines = writing.markdown(tx, chat=chat)
        text = "\n".join([*lines, ""])
        if file:
            write(file, text)
        return text

    def import_(self, file: PathLike) -> Imported:
        """Merge an export, omegon's facts.jsonl, or the bullets of a Markdown file: all of it or nothing."""
        lines = reading.lines_of(Path(file).expanduser(), self._runtime.settings)
        with self._runtime.db.write() as tx:
            return merge_lines(tx, lines)

    def sync(self, *, chat: bool = False) -> Synced:
        """Import, then export, `.factstore/memory.jsonl`, and have git merge it by keeping both sides' lines.

        Quotes and episodes that the file has stay in it, and `chat` adds this store's. Pins go neither way.
        """
        file = synced_file.path_in(self._runtime.project.root, self._runtime.db.scope)
        attributes = file.with_name(".gitattributes")
        synced_file.refuse_symlinks(file, attributes)
        old, rules = read(file), read(attributes)
        shared = reading.decoded(file, old)
        theirs = [line for _, line in reading.jsonl(file, shared) if not is_pin(line)]
        imported = None
        if theirs:
            with self._runtime.db.write() as tx:
                imported = merge_lines(tx, theirs)
        with self._runtime.db.read() as tx:
            lines = writing.jsonl(synced_file.updated(tx, theirs, chat=chat))
        Edit(file, old, "\n".join([*lines, ""]).encode()).apply(0o644)
        if _UNION not in rules:
            Edit(attributes, rules, b"\n".join([*rules.splitlines(), _UNION, b""])).apply(0o644)
        before = set(shared.splitlines())
        new = [LINE.validate_json(line) for line in lines[1:] if line not in before]
        return Synced(
            str(file),
            imported,
            [line.content for line in new if isinstance(line, FactLine) and line.content],
            len(new),
        )

    def copy(self, target: PathLike) -> Copied:
        """The whole store, every scope included, to a file or to PostgreSQL, while others write. It never overwrites."""
        location = with_pg_variables(locate(target), self._runtime.settings.env)
        rows = copying.copy(self._runtime.db, location)
        return Copied(str(location), rows["facts"], rows["events"], rows["messages"])
