"""The command that learns from transcripts."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from factstore.cli.common import PARTLY_DONE, Call, command, say

_NEXT_STEP = (
    "Without a model only outright statements are kept. With Ollama (https://ollama.com) running and a model "
    "pulled, `factstore extract` reads the rest."
)


@command(
    "extract ~/.claude/projects/-code-shop/3f2a.jsonl",
    "extract chat.json --model ollama:qwen3:8b",
    "extract - --model none < messages.jsonl",
)
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--model", multiple=True, metavar="SPEC", help="auto (the default), none, or ollama:NAME.")
@click.option("--context-tokens", type=click.IntRange(2000), help="How much of the model's context to use.")
@click.option("--retry", is_flag=True, help="Take up parked work again.")
def extract(call: Call, model: tuple[str, ...], **arguments: Any) -> None:
    """Read transcripts (- is standard input), and learn from all that is pending."""
    with _progress_bar() as progress:
        report = call.open(create=True).extract(model or "auto", progress=progress, **arguments)
    call.show(report)
    if report.model == "none" and report.pending and not call.json:
        click.echo(_NEXT_STEP)
    for error in report.errors:
        say(error)
    if report.errors:
        sys.exit(PARTLY_DONE)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(desc="Extracting", unit=" messages", leave=False) as bar:

        def advance(done: int, total: int) -> None:
            bar.total, bar.n = total, done
            bar.refresh()

        yield advance
