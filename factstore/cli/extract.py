"""The command that learns from transcripts."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from factstore.cli.common import PARTLY_DONE, Call, command, say
from factstore.errors import FactStoreError

_NEXT_STEP = (
    "Without a model only outright statements are kept. With Ollama (https://ollama.com) running and a model "
    "pulled, `factstore extract` reads the rest."
)


@command(
    "extract                                  this project's sessions, from every agent",
    "extract --project ~/code/shop --quiet    from cron",
    "extract chats/ --model ollama:qwen3:8b --since 30d",
    "extract - --model none < messages.jsonl",
)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--project", multiple=True, metavar="DIR", help="Whose sessions and store. May be repeated.")
@click.option("--since", metavar="DATE", help="Read in only what was said since 2026-03-01, or 30d.")
@click.option("--model", multiple=True, metavar="SPEC", help="auto (the default), none, or ollama:NAME.")
@click.option("--context-tokens", type=click.IntRange(2000), help="How much of the model's context to use.")
@click.option("--retry", is_flag=True, help="Take up parked work again.")
@click.option("--quiet", "-q", is_flag=True, help="Print only trouble.")
def extract(call: Call, project: tuple[str, ...], quiet: bool, **arguments: Any) -> None:
    """Learn from transcripts: files, folders, standard input (-), or else this project's sessions."""
    if arguments["paths"] and project[1:]:
        raise click.UsageError("Paths go into one store, so give one --project with them.")
    reports, troubled = [], False
    for folder in project or [None]:
        try:
            with _progress_bar(shown=sys.stderr.isatty() and not quiet) as progress:
                store = call.open(create=True, project=folder)
                report = store.extract(discover=not arguments["paths"], progress=progress, **arguments)
        except FactStoreError as error:
            if not project[1:]:
                raise
            problems = [str(error)]
        else:
            reports.append(report)
            problems = report.errors
            if not (quiet or call.json):
                call.show(report)
                if report.model == "none" and report.pending:
                    click.echo(_NEXT_STEP)
            for warning in report.warnings:
                say(warning)
        for problem in problems:
            say(f"{folder}: {problem}" if folder else problem)
        troubled |= bool(problems)
    if call.json:
        call.show(reports if project[1:] else reports[0])
    sys.exit((PARTLY_DONE if reports else 1) if troubled else 0)


@contextmanager
def _progress_bar(*, shown: bool) -> Iterator[Callable[[int, int], None] | None]:
    if not shown:
        yield None
        return
    from tqdm import tqdm

    with tqdm(desc="Extracting", unit=" messages", leave=False) as bar:

        def advance(done: int, total: int) -> None:
            bar.total, bar.n = total, done
            bar.refresh()

        yield advance
