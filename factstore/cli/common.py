"""The options, output and errors that all commands share."""

import functools
import io
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

import click

from factstore import config
from factstore.apply import branching
from factstore.errors import FactStoreError, NotFoundError
from factstore.project import earlier_stores
from factstore.project.locations import Location
from factstore.project.places import TEAM_MEMORY
from factstore.project.root import Project
from factstore.records.json_form import as_json
from factstore.records.text_form import as_text
from factstore.storage.database import exists
from factstore.store import FactStore, runtime_of
from factstore.text.escaping import printable

PARTLY_DONE = 3
_MERGE_WAIT = 1  # seconds that a read waits for another writer, before it goes on with a warning
HOW_TO_LEARN = "`factstore extract` reads this project's sessions."


_GROUPS = {
    "Start here": "extract search recall handoff install use",
    "Read": "ask context facts get why episodes sessions read edges neighbours sql status projects",
    "Write": "ingest remember supersede move archive unarchive pin unpin connect note set-outcome",
    "Take back and tidy": "changes review runs undo forget scrub prune scopes",
    "Share": "report export import sync copy instructions",
    "For agents' settings": "hook mcp uninstall",
}


class UsersStore(FactStore):
    """A store that the user opens for themselves, so that it gets their global facts even with `--db`."""

    _may_serve_other_people = False


class _Grouped(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in _GROUPS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:12}", self.commands[name].get_short_help_str(100)) for name in names.split()]
                )


@click.group(cls=_Grouped, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="factstore-memory")
def main() -> None:
    """Project memory for AI agents that can show its evidence.

    \b
    Examples:
      factstore extract session.jsonl     learn from a transcript
      factstore recall "how do we deploy?"
      factstore why 7kq2m9xw4d            the words that a fact rests on

    Exit status: 0 done, 1 error, 2 usage, 3 partly done.
    """
    warnings.showwarning = lambda message, *_: say(str(message))
    # On Windows a pipe would get the code page, which lacks most characters.
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # cron's locale may not have every character
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def say(text: str) -> None:
    """Print a message to stderr. Only results go to stdout."""
    click.echo(printable(text), err=True)


@dataclass(frozen=True, slots=True)
class Call:
    """The options that every command has. It opens the command's store, and prints its result."""

    db: str | None
    scope: str
    json: bool

    def location(self, project: str | None = None) -> Location | None:
        found = Project(project)
        return config.load(found.root, db=self.db).store(found)

    def open(
        self,
        *,
        create: bool = False,
        write: bool = False,
        embed: bool = False,
        new_scope: bool = False,
        merges: bool = False,
        project: str | None = None,
        profile: Literal["project", "person"] | None = None,
    ) -> FactStore:
        """Open the store until the command ends. If there is none, one in memory stands in.

        Args:
            create: Create the store and the scope if they do not exist.
            write: Open it for writing.
            embed: Open it for writing if that is allowed, to store the vectors that are missing.
            new_scope: Accept a scope that the store does not have. Otherwise that is taken for a typing error.
            merges: The command merges the team's file itself, so a new store starts empty.
            project: A folder of the project. Default: the working folder.
            profile: What the store is about. Default: as the settings or the store say.
        """
        location = self.location(project)
        write = write or (embed and _is_writable(location))
        is_new = create and isinstance(location, Path) and not exists(location)
        if is_new:
            self.mention_unused_stores(project, nearby=False)
        if create or exists(location):
            read_only = not (create or write)
            store = UsersStore(
                self.db, scope=self.scope, project=project, read_only=read_only, profile=profile
            )
            click.get_current_context().with_resource(store)
            if not (create or new_scope):
                refuse_unknown_scope(store, self.scope)
            if is_new and not merges:
                self.load_team_memory(store, project)
            if not (create or write) and _is_writable(location):
                self._record_merges(store, project)
            return store
        creators = (
            "`factstore sync`" if self.has_team_memory(project) else "`factstore extract` or `remember`"
        )
        say(f"There is no store at {location} yet. {creators} creates it.")
        self.mention_unused_stores(project, nearby=True)
        store = UsersStore(":memory:", scope=self.scope, project=project)
        if not write:  # a change to it would be lost
            self.load_team_memory(store, project)
        return click.get_current_context().with_resource(store)

    def _record_merges(self, reader: FactStore, folder: str | None) -> None:
        """Let a command that only reads see a merge that nothing has recorded yet."""
        is_dry_run = click.get_current_context().params.get("dry_run")
        if not is_dry_run and branching.may_have_missed_a_merge(runtime_of(reader)):
            with FactStore(self.db, project=folder, embedder="none", lock_timeout=_MERGE_WAIT) as writer:
                runtime_of(writer)  # which follows the branches

    def has_team_memory(self, folder: str | None) -> bool:
        """Whether the project has a committed memory, and the command uses the project's own store."""
        project = Project(folder)
        is_its_own = self.scope == "default" and project.is_stored_at(self.location(folder))
        return is_its_own and os.path.isfile(project.root / TEAM_MEMORY)

    def load_team_memory(self, store: FactStore, folder: str | None) -> None:
        """Fill a new store, or one that stands in, with what the team has committed."""
        if self.has_team_memory(folder):
            from factstore.exchange import team_memory

            if outcome := team_memory.load(runtime_of(store)):
                say(outcome)

    def mention_unused_stores(self, folder: str | None, *, nearby: bool) -> None:
        """Search the repository for other stores. Opening its own store mentions only those nearby."""
        project = Project(folder)
        if project.is_stored_at(self.location(folder)):
            found = earlier_stores.unused_nearby(project) if nearby else []
            for store in found + earlier_stores.unused_elsewhere(project):
                say(earlier_stores.describe(store))

    def show(self, result: object, *, text: str | None = None, empty: str = "") -> None:
        """Print the result. `text` replaces its text form, and `empty` is said when there is nothing to print."""
        if self.json:
            shown = as_json(result, escaped=True)
        elif text is None and sys.stdout.isatty():
            from factstore.cli.tables import for_the_screen

            shown = for_the_screen(result) or printable(as_text(result))
        else:
            shown = printable(as_text(result) if text is None else text)
        if shown:
            click.echo(shown)
        elif empty:
            say(empty)


def refuse_unknown_scope(store: FactStore, scope: str) -> None:
    if scope != "default" and scope not in (known := store.scopes.list()):
        close = get_close_matches(scope, known, 1)
        hint = f"Did you mean {close[0]!r}?" if close else "`factstore scopes` lists them."
        raise NotFoundError(f"The store has no scope {scope!r}. {hint}")


def _is_writable(location: Location | None) -> bool:
    if isinstance(location, Path):
        return os.access(location, os.W_OK) and os.access(location.parent, os.W_OK)
    return location is not None


def _one_or_all(_: click.Context, __: click.Parameter, ids: tuple[str, ...]) -> str | tuple[str, ...] | None:
    """One id gives one result, and so one JSON object. Several give a list."""
    return ids[0] if len(ids) == 1 else ids or None


def ids_argument(*, required: bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.argument("id", nargs=-1, required=required, callback=_one_or_all)


def command(
    *examples: str, cls: type[click.Command] = click.Command
) -> Callable[[Callable[..., None]], click.Command]:
    """Make a command of a function that takes a Call first."""

    def register(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(db: str | None, scope: str, json: bool, is_global: bool, **arguments: Any) -> None:
            try:
                function(Call(config.GLOBAL if is_global else db, scope, json), **arguments)
            except FactStoreError as error:
                raise click.ClickException(printable(str(error))) from error

        epilog = "\b\nExamples:\n" + "\n".join(f"  factstore {example}" for example in examples)
        made = main.command(function.__name__.strip("_").replace("_", "-"), cls, epilog=epilog)(run)
        made.params += [
            click.Option(
                ["--db"],
                metavar="DB",
                help="A file or a postgresql:// URL. Default: FACTSTORE_DB, else this project's.",
            ),
            click.Option(["--scope"], default="default", metavar="NAME", help="A namespace in the store."),
            click.Option(["--global", "is_global"], is_flag=True, help="Use your global store."),
            click.Option(["--json"], is_flag=True, help="Print the result as JSON."),
        ]
        return made

    return register
