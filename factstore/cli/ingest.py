"""The command that stores conversations, and leaves the learning for later."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from factstore.cli.chosen_projects import one_project
from factstore.cli.common import PARTLY_DONE, Call, command, say
from factstore.cli.metadata import metadata
from factstore.errors import BadInputError, TranscriptError
from factstore.records import Ingested
from factstore.store import FactStore, runtime_of
from factstore.text.normalise import counted, shorten


@command(
    "ingest - --session support-42 < messages.jsonl",
    "ingest chats/ export.zip",
    "ingest                            this project's sessions, from every agent",
)
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False, path_type=Path))
@click.option("--session", metavar="NAME", help="The conversation's name. Default: the one in the input.")
@click.option("--append", is_flag=True, help="Take every message of a list as new.")
@metadata
@one_project
def ingest(call: Call, paths: tuple[Path, ...], project: str | None, **arguments: Any) -> None:
    """Store files, folders, standard input (-), or else this project's sessions. It calls no model."""
    if not paths and (arguments["session"] is not None or arguments["append"] or arguments["metadata"]):
        raise click.UsageError("--session, --append and --metadata need a file, or - for standard input.")
    store = call.open(create=True, project=project)
    ingested = _named(store, paths, arguments) if paths else _discovered(store)
    text = (
        f"Stored {counted(ingested.messages, 'new message')} in {counted(len(ingested.sessions), 'session')}."
    )
    call.show(ingested, text=text)
    for kind, count in ingested.unknown_records.items():
        say(f"Passed over {counted(count, 'record')} of the unknown type {shorten(kind, 40)!r}.")
    for error in ingested.errors:
        say(error)
    sys.exit(PARTLY_DONE if ingested.errors else 0)


def _named(store: FactStore, paths: tuple[Path, ...], arguments: dict[str, Any]) -> Ingested:
    """Read each path. One that cannot be read stops no other."""
    results, unreadable = [], []
    for path in paths:
        try:
            results.append(store.ingest(path, **arguments))
        except TranscriptError as error:
            unreadable.append(str(error))
    if not results:
        raise TranscriptError("\n".join(unreadable))
    return Ingested(
        sum(result.messages for result in results),
        list(dict.fromkeys(name for result in results for name in result.sessions)),
        [error for result in results for error in result.errors] + unreadable,
        dict(sum((Counter(result.unknown_records) for result in results), Counter[str]())),
    )


def _discovered(store: FactStore) -> Ingested:
    from factstore.extraction.reading_in import why_not_discover
    from factstore.ingest.discovering import Survey, read_project
    from factstore.ingest.intake import Intake

    runtime = runtime_of(store)
    if reason := why_not_discover(runtime):
        raise BadInputError(f"{reason}. Name a file, or - for standard input.")
    read_project(intake := Intake(runtime.db), runtime.project, runtime.environment, Survey())
    runtime.vectors.catch_up(runtime.db, "messages")
    for note in intake.notes:
        say(note)
    return intake.result()
