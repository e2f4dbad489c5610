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
from factstore.cli.chosen_projects import ChosenProjects, all_projects, some_projects
from factstore.cli.common import Call, command, say
from factstore.models.choices import choices
from factstore.project.root import Project
from factstore.records import Report
from factstore.records.status import describe_choices
from factstore.storage.backends.base import hurry_all
from factstore.store import runtime_of
from factstore.text.escaping import printable

model_option = click.option(
    "--model",
    multiple=True,
    metavar="SPEC",
    help="auto (the default), none, ollama:NAME, openai:NAME, anthropic:NAME, claude-cli:NAME, command:ARGV and more. "
    "Repeat it for a fallback.",
)
POSITIVE = click.FloatRange(0, min_open=True)


@command(
    "extract                                  this project's sessions, from every agent",
    "extract --all-projects --quiet           from cron",
    "extract chats/ --model ollama:qwen3:8b --since 30d",
    "extract - --model none < messages.jsonl",
)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@some_projects
@all_projects
@click.option(
    "--session", multiple=True, metavar="ID", help="Work only on this session. Repeat it for each one."
)
@click.option(
    "--since",
    metavar="DATE",
    help="Skip what was said before DATE, such as 2026-03-01 or 30d. "
    "Later runs without a PATH remember this limit; `--since all` lifts it.",
)
@model_option
@click.option(
    "--episode-model", multiple=True, metavar="SPEC", help="The model for episodes. Default: --model."
)
@click.option(
    "--judge",
    metavar="SPEC",
    help="A model that checks every proposal, or none. Default: --model settles only doubts.",
)
@click.option("--instructions", metavar="TEXT", help="Tell the model what to keep and what to leave out.")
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
def extract(call: Call, project: tuple[str, ...], all_projects: bool, quiet: bool, **arguments: Any) -> None:
    """Learn from transcripts: files, folders, standard input (-), or else this project's sessions.

    The limits hold for all the projects of a run together.
    """
    from factstore.extraction import run
    from factstore.extraction.options import ExtractOptions
    from factstore.jobs.shared_run import SharedRun

    paths, sessions, dry_run = arguments["paths"], arguments.pop("session") or None, arguments["dry_run"]
    if (all_projects and paths) or (sessions and (all_projects or project[1:])):
        raise click.UsageError("Paths and --session are for one project. Name it with --project.")
    if paths and project:
        _require_one_project(project, paths)
    chosen = ChosenProjects(call, project, all_projects, dry_run=dry_run)
    chosen.take_turns()
    context = click.get_current_context()
    cancel = context.with_resource(_cancelled_by_signals())
    context.with_resource(_warnings_shown(logging.ERROR if quiet else logging.WARNING))
    limits = {key: arguments.pop(key) for key in arguments.keys() & config.RunSettings.__optional_keys__}
    arguments |= {"session": sessions, "discover": not paths, "shared": SharedRun(chosen.stores())}
    without_model: list[config.Settings] = []

    def learn(folder: str | None) -> Report:
        runtime = runtime_of(call.open(create=not dry_run, new_scope=True, project=folder)).for_one_run(
            limits
        )
        with _progress_bar(shown=sys.stderr.isatty() and not quiet) as progress:
            options = ExtractOptions.of(runtime.settings, progress=progress, **arguments)
            report = run.extract(runtime, options, cancel)
        if report.model == "none" and report.pending:
            without_model.append(config.for_one_run(runtime.settings, {"model": arguments["model"] or None}))
        return report

    reports = []
    for each in chosen.each(learn):
        reports.append(each)
        if each.result.model_calls:
            chosen.note_served(each.project)
        if not (quiet or call.json):
            chosen.show([each])
        for error in each.result.errors:
            say(f"{each.project}: {error}" if project or all_projects else error)
        if cancel.is_set():
            break
    if call.json or not (quiet or chosen.folders):
        chosen.show(reports)
    elif without_model and not quiet:
        click.echo(printable(describe_choices(choices(without_model[0]))))
    chosen.finish(troubled=any(each.result.errors for each in reports))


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
        hurry_all()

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
