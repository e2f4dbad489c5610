"""The command that learns from transcripts."""

import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from factstore import config, environment
from factstore.cli.common import PARTLY_DONE, Call, command, say
from factstore.errors import FactStoreError
from factstore.models.choices import choices
from factstore.project.root import Project
from factstore.records.status import describe_choices
from factstore.store import runtime_of
from factstore.text.escaping import printable

MODEL_HELP = (
    "auto (the default), none, ollama:NAME, openai:NAME, anthropic:NAME, claude-cli:NAME, command:ARGV and more. "
    "Repeat it for a fallback."
)
POSITIVE = click.FloatRange(0, min_open=True)


@command(
    "extract                                  this project's sessions, from every agent",
    "extract --project ~/code/shop --quiet    from cron",
    "extract chats/ --model ollama:qwen3:8b --since 30d",
    "extract - --model none < messages.jsonl",
)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--project",
    multiple=True,
    metavar="DIR",
    help="The project whose sessions to read. Repeat it for each one.",
)
@click.option(
    "--session", multiple=True, metavar="ID", help="Work only on this session. Repeat it for each one."
)
@click.option(
    "--since",
    metavar="DATE",
    help="Skip what was said before DATE, such as 2026-03-01 or 30d. "
    "Later runs without a PATH remember this limit; `--since all` lifts it.",
)
@click.option("--model", multiple=True, metavar="SPEC", help=MODEL_HELP)
@click.option(
    "--episode-model", multiple=True, metavar="SPEC", help="The model for episodes. Default: --model."
)
@click.option(
    "--judge",
    metavar="SPEC",
    help="A model that checks every proposal, or none. Default: --model settles only doubts.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be sent, to whom, and its size.")
@click.option("--max-calls", type=click.IntRange(1), help="Stop after this many model calls.")
@click.option(
    "--max-tokens",
    type=click.IntRange(1),
    help="Stop after this many tokens. Default for a paid model: 500,000 a day.",
)
@click.option("--max-cost", type=POSITIVE, metavar="USD", help="Stop at this cost.")
@click.option("--timeout", type=POSITIVE, metavar="SECONDS", help="Stop the run after this long.")
@click.option(
    "--call-timeout",
    type=POSITIVE,
    metavar="SECONDS",
    help="How long one model may take to answer. Default: 600.",
)
@click.option("--parallel", type=click.IntRange(1, 64), help="How many sessions to read at once. Default: 1.")
@click.option("--context-tokens", type=click.IntRange(2000), help="How much of the model's context to use.")
@click.option("--retry", is_flag=True, help="Try again the work that was parked after failing.")
@click.option("--quiet", "-q", is_flag=True, help="Print only errors.")
def extract(call: Call, project: tuple[str, ...], quiet: bool, **arguments: Any) -> None:
    """Learn from transcripts: files, folders, standard input (-), or else this project's sessions."""
    if arguments["paths"] and project:
        _require_one_project(project, arguments["paths"])
    arguments["session"] = arguments["session"] or None
    context = click.get_current_context()
    cancel = context.with_resource(_cancelled_by_signals())
    context.with_resource(_warnings_shown(logging.ERROR if quiet else logging.WARNING))
    reports, troubled = [], False
    for folder in project or [None]:
        try:
            with _progress_bar(shown=sys.stderr.isatty() and not quiet) as progress:
                store = call.open(create=not arguments["dry_run"], new_scope=True, project=folder)
                report = store.extract(
                    discover=not arguments["paths"], cancel=cancel, progress=progress, **arguments
                )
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
                    given = {"model": arguments["model"] or None}
                    settings = config.for_one_run(runtime_of(store).settings, given)
                    click.echo(printable(describe_choices(choices(settings))))
        for problem in problems:
            say(f"{folder}: {problem}" if folder else problem)
        troubled |= bool(problems)
    if call.json:
        call.show(reports if project[1:] else reports[0])
    sys.exit((PARTLY_DONE if reports else 1) if troubled else 0)


def _require_one_project(projects: tuple[str, ...], paths: tuple[str, ...]) -> None:
    from factstore.cli.project_paths import another_project

    if projects[1:]:
        raise click.UsageError("Paths go into one store, so give one --project with them.")
    variables = environment.variables(config.load(Project(projects[0]).root).env)
    if folder := another_project(projects[0], paths, variables):
        raise click.UsageError(
            printable(
                f"{folder} looks like another project, and its sessions would go into the store of {projects[0]}. "
                "Put --project before each project. To read it as a folder of transcripts, "
                f"run `extract` in {projects[0]} without --project."
            )
        )


@contextmanager
def _cancelled_by_signals() -> Iterator[threading.Event]:
    """Have the first Ctrl-C or SIGTERM end the run cleanly, and the second end it at once."""
    cancel = threading.Event()

    def stop(*_: object) -> None:
        if cancel.is_set():
            raise KeyboardInterrupt
        cancel.set()

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield cancel
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def _warnings_shown(level: int) -> Iterator[None]:
    handler, log = logging.StreamHandler(), logging.getLogger("factstore")
    handler.setLevel(level)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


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
