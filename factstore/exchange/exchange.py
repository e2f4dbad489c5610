"""`store.exchange`: the public methods for sharing and backups."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from factstore.environment import with_pg_variables
from factstore.errors import BadInputError
from factstore.exchange import reading, synced_file, their_branches, users, writing
from factstore.exchange.importing import merge_lines
from factstore.exchange.lines import FactLine, Header, is_pin
from factstore.project.edits import Edit, read, write
from factstore.project.locations import PathLike, locate
from factstore.records import Copied, Imported, Synced
from factstore.runtime import Runtime
from factstore.storage.maintenance import copying
from factstore.storage.tables import scopes

ExportFormat = Literal["jsonl", "markdown"]

_MERGE_RULE = b"memory*.jsonl merge=union text eol=lf"  # has git keep the lines of both branches
_READABLE_BY_ALL = 0o644


@dataclass(frozen=True, slots=True)
class Exchange:
    """Export, import, sync and copy."""

    _runtime: Runtime

    def export(
        self,
        file: PathLike | None = None,
        *,
        format: ExportFormat = "jsonl",
        chat: bool = True,
        messages: bool = False,
        all_scopes: bool = False,
    ) -> str:
        """Export this scope's facts, edges and history.

        Args:
            file: Also write the export here. An existing file is replaced.
            format: "jsonl" keeps everything. "markdown" is for reading, and leaves out the history.
            chat: Include the quotes and the episodes.
            messages: Include the conversations, the notes and what frameworks stored, as when a user asks for their data.
            all_scopes: Export every scope. `import_` puts each back in its own.

        Returns:
            The export's text.

        Raises:
            BadInputError: There is no such format, the options do not go together, or `file` is a database or a folder.
            FactStoreError: The file cannot be written.
        """
        if format not in ("jsonl", "markdown"):
            raise BadInputError(f"There is no format {format!r}. Use jsonl or markdown.")
        if (messages or all_scopes) and format != "jsonl":
            raise BadInputError("Markdown holds neither messages nor several scopes. Use the format jsonl.")
        if messages and not chat:
            raise BadInputError("The messages hold all that `chat` leaves out. Ask for one or the other.")
        if all_scopes and self._runtime.db.scope != "default":
            raise BadInputError("Export either one scope, or all of them from the default scope.")
        with self._runtime.db.read() as tx:
            if format == "jsonl":
                names = scopes.listed(tx) if all_scopes else None
                lines = list(users.export(tx, names, chat=chat, with_messages=messages))
            else:
                lines = writing.markdown(tx, chat=chat)
        text = "\n".join([*lines, ""])
        if file:
            write(file, text)
        return text

    def import_(self, file: PathLike) -> Imported:
        """Merge a file into this scope, as one run. If any of it is broken, nothing is imported.

        Args:
            file: An export, Markdown such as AGENTS.md or an agent's rule file, or what another product has stored:
                mem0's `get_all` as JSON, the MCP memory server's JSONL, Claude Code's memory folder, or omegon's
                facts.jsonl. From the default scope, each of mem0's users gets a scope, and a run in it.

        Returns:
            The run's id, and how many facts, events and episodes were new, and how many facts were retired.

        Raises:
            NotFoundError: There is no such file.
            BadInputError: The file is broken, or holds nothing to import.
            TooNewError: A newer factstore wrote the file.
        """
        from factstore.exchange.any_file import import_file  # loads the readers of Markdown and YAML

        return import_file(self._runtime, Path(file).expanduser())

    def sync(self, *, chat: bool = False) -> Synced:
        """Import `.factstore/memory.jsonl`, then export to it, for the team to share through git.

        It also writes a `.gitattributes` that has git keep the lines of both branches. Pins are not synced.
        What holds only on a git branch is written only on that branch.

        Args:
            chat: Add this store's quotes and episodes. Those already in the file stay in any case.

        Returns:
            What was imported, and what was added to the file.

        Raises:
            BadInputError: The file is broken or is a symlink.
            TooNewError: A newer factstore wrote the file.
            FactStoreError: The file cannot be written, or it changed meanwhile.
        """
        file = synced_file.path_in(self._runtime.project.root, self._runtime.db.scope)
        attributes = file.with_name(".gitattributes")
        synced_file.refuse_symlinks(file, attributes)
        old, rules = read(file), read(attributes)
        before = reading.jsonl(file, reading.decode(file, old))
        theirs = [line for _, line in before if not is_pin(line)]
        imported = None
        if theirs:
            with self._runtime.db.write() as tx:
                imported = merge_lines(tx, theirs)
            their_branches.settle(self._runtime, theirs, file)
        with self._runtime.db.read() as tx:
            after = writing.jsonl(synced_file.updated(tx, theirs, chat=chat))
        Edit(file, old, "\n".join([*after, ""]).encode()).apply(_READABLE_BY_ALL)
        if _MERGE_RULE not in rules:
            new_rules = b"\n".join([*rules.splitlines(), _MERGE_RULE, b""])
            Edit(attributes, rules, new_rules).apply(_READABLE_BY_ALL)
        known = {text for text, _ in before}
        new = [line for text, line in after.items() if text not in known and not isinstance(line, Header)]
        new_facts = [line.content for line in new if isinstance(line, FactLine) and line.content]
        return Synced(str(file), imported, new_facts, len(new))

    def copy(self, target: PathLike) -> Copied:
        """Copy the whole store, with every scope. Others can keep writing meanwhile.

        Args:
            target: A new file, or a `postgresql://` URL where there is no store yet.

        Returns:
            How many facts, events and messages the copy holds.

        Raises:
            FactStoreError: The target exists already, or cannot be written.
        """
        location = with_pg_variables(locate(target), self._runtime.settings.env)
        rows = copying.copy(self._runtime.db, location)
        return Copied(str(location), rows["facts"], rows["events"], rows["messages"])
