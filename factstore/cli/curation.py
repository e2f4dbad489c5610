"""Commands that look after memory."""

import sys
from typing import Any

import click

from factstore.cli.common import PARTLY_DONE, Call, command, say
from factstore.cli.extract import MODEL_HELP


def _one_of(arguments: dict[str, Any], name: str) -> None:
    if (arguments[name] is None) == (arguments["session"] is None):
        raise click.UsageError(f"Give either {name.upper()} or --session.")


def _end(problems: list[str]) -> None:
    for problem in problems:
        say(problem)
    sys.exit(PARTLY_DONE if problems else 0)


@command("review", "review --rejected", "review accept 12", "review reject 7kq2m9xw4d-p3vn8t2bzc")
@click.argument("action", type=click.Choice(["list", "accept", "reject"]), default="list")
@click.argument("id", required=False)
@click.option("--rejected", is_flag=True, help="List the rejected proposals, which can be accepted too.")
def review(call: Call, action: str, id: str | None, rejected: bool) -> None:
    """List the held proposals, conflicts, stale facts and deleted branches, or accept or reject one.

    Accepting a conflict lets the later fact supersede the earlier. Rejecting one says that both hold.
    """
    if action == "list":
        call.show(items := call.open().review.list(rejected=rejected), empty="Nothing to review.")
        if any(item.kind in ("held", "conflict", "branch") for item in items):
            say("Settle one with `factstore review accept ID` or `factstore review reject ID`.")
    elif rejected:
        raise click.UsageError(f"--rejected is for listing. Leave it out to {action}.")
    elif id is None:
        raise click.UsageError(f"Name the id to {action}.")
    elif action == "accept":
        call.show(call.open(write=True).review.accept(id))
    else:
        call.open(write=True).review.reject(id)


@command("runs", "runs 9xw4d7kq2m")
@click.argument("run", required=False)
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True)
def runs(call: Call, run: str | None, limit: int) -> None:
    """List the runs, newest first, or show one as a diff."""
    call.show(call.open().runs.show(run) if run else call.open().runs.list(limit), empty="No runs.")


@command("undo 9xw4d7kq2m", "undo --session s1 --redo")
@click.argument("run", required=False)
@click.option("--session", metavar="ID", help="Undo all that this session taught.")
@click.option("--redo", is_flag=True, help="Have the next `extract` read those messages again.")
def undo(call: Call, **arguments: Any) -> None:
    """Revert a run, even after later ones."""
    _one_of(arguments, "run")
    call.show(call.open(write=True).undo(**arguments))


@command("forget 7kq2m9xw4d", "forget --session s1")
@click.argument("id", required=False)
@click.option("--session", metavar="ID", help="Forget a whole session, and the facts that only it taught.")
@click.option("--versions", is_flag=True, help="Forget the fact's earlier and later versions too.")
def forget(call: Call, **arguments: Any) -> None:
    """Remove a fact's text, its quotes and their copies for good."""
    _one_of(arguments, "id")
    call.show(forgotten := call.open(write=True).forget(**arguments))
    _end(forgotten.unfinished)


@command("scrub --dry-run", "scrub")
@click.option("--dry-run", is_flag=True, help="Count the secrets, and change nothing.")
def scrub(call: Call, dry_run: bool) -> None:
    """Blank the secrets that any scope of the store holds, for good."""
    call.show(scrubbed := call.open(write=not dry_run).scrub(dry_run=dry_run))
    _end(scrubbed.unfinished)


@command("pin 7kq2m9xw4d")
@click.argument("id")
def pin(call: Call, id: str) -> None:
    """Keep a fact in every context. It does not decay, and no model retires it."""
    call.show(call.open(write=True).pin(id))


@command("unpin 7kq2m9xw4d")
@click.argument("id")
def unpin(call: Call, id: str) -> None:
    """Make a pinned fact an ordinary one."""
    call.show(call.open(write=True).unpin(id))


@command("unarchive 7kq2m9xw4d")
@click.argument("id")
def unarchive(call: Call, id: str) -> None:
    """Bring an archived fact back."""
    call.show(call.open(write=True).unarchive(id))


@command("prune", "prune --section architecture --ceiling 100 --model none")
@click.option("--section")
@click.option(
    "--ceiling",
    type=click.IntRange(0),
    help="The most facts a section may keep. Default: [ceilings] in the config file.",
)
@click.option("--model", multiple=True, metavar="SPEC", help=MODEL_HELP)
def prune(call: Call, **arguments: Any) -> None:
    """Archive the least useful facts of sections that have too many. With no model, only suggest them."""
    call.show(report := call.open(write=True).prune(**arguments))
    _end(report.errors)


@command("scopes", "scopes erase user-42")
@click.argument("action", type=click.Choice(["list", "erase"]), default="list")
@click.argument("name", required=False)
def scopes(call: Call, action: str, name: str | None) -> None:
    """List the scopes, or erase one whole. Erasing cannot be undone."""
    if action == "list":
        call.show(call.open().scopes.list(), empty="No scopes.")
    elif name is None:
        raise click.UsageError("Name the scope to erase.")
    else:
        call.show(forgotten := call.open(write=True).scopes.erase(name))
        _end(forgotten.unfinished)
