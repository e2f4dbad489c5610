"""Commands that look after memory."""

import sys
from typing import Any

import click

from factstore.cli.common import HOW_TO_LEARN, PARTLY_DONE, Call, command, ids_argument, say
from factstore.cli.extract import MODEL_HELP
from factstore.storage.database import exists
from factstore.store import runtime_of


def _one_of(arguments: dict[str, Any], name: str) -> None:
    if (arguments[name] is None) == (arguments["session"] is None):
        raise click.UsageError(f"Give either {name.upper()} or --session.")


def _end(problems: list[str]) -> None:
    for problem in problems:
        say(problem)
    sys.exit(PARTLY_DONE if problems else 0)


@command("review", "review list", "review accept 12", 'review edit 12 "Backups are encrypted at rest"')
@click.argument("action", type=click.Choice(["list", "accept", "reject", "edit"]), required=False)
@click.argument("id", required=False)
@click.argument("content", metavar="[TEXT]", required=False)
@click.option("--rejected", is_flag=True, help="List the rejected proposals, which can be accepted too.")
def review(call: Call, action: str | None, id: str | None, content: str | None, rejected: bool) -> None:
    """Go through the held proposals, conflicts, stale facts and deleted branches, or settle one.

    At a terminal it asks about each, and the whole sitting is one run. Otherwise it lists them.
    Accepting a conflict lets the later fact supersede the earlier. Rejecting one says that both hold.
    Accepting a stale fact keeps it. Rejecting one archives it.
    """
    if (content is None) == (action == "edit"):
        raise click.UsageError("`review edit` takes an id and a text. The other actions take no text.")
    if action in (None, "list"):
        if id is not None:
            raise click.UsageError("`review list` takes no id.")
        _go_through(call, rejected, may_ask=action is None)
    elif rejected:
        raise click.UsageError(f"--rejected is for listing. Leave it out to {action}.")
    elif id is None:
        raise click.UsageError(f"Name the id to {action}.")
    elif content is not None:
        call.show(call.open(write=True).review.edit(id, content))
    elif action == "accept":
        call.show(call.open(write=True).review.accept(id))
    else:
        call.open(write=True).review.reject(id)


def _go_through(call: Call, rejected: bool, *, may_ask: bool) -> None:
    asks = may_ask and not (rejected or call.json) and sys.stdin.isatty() and sys.stdout.isatty()
    store = call.open(embed=asks)  # for writing, if that is allowed
    items, runtime = store.review.list(rejected=rejected), runtime_of(store)
    can_be_settled = any(item.kind not in ("rejected", "erasure") for item in items)
    if asks and can_be_settled and runtime.db.backend.may_write and exists(call.location()):
        from factstore.cli.walk import Walk
        from factstore.curation.sitting import Sitting

        Walk(Sitting(runtime), items).run()
        return
    call.show(items, empty="Nothing to review. `factstore changes` shows what was learned.")
    if can_be_settled:
        say("Settle one with `factstore review accept ID` or `factstore review reject ID`.")


@command("runs", "runs 9xw4d7kq2m")
@click.argument("run", required=False)
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True)
def runs(call: Call, run: str | None, limit: int) -> None:
    """List the runs, newest first, or show one as a diff."""
    call.show(
        call.open().runs.show(run) if run else call.open().runs.list(limit), empty=f"No runs. {HOW_TO_LEARN}"
    )


@command("undo 9xw4d7kq2m", "undo --session s1 --redo")
@click.argument("run", required=False)
@click.option("--session", metavar="ID", help="Undo all that this session taught.")
@click.option("--redo", is_flag=True, help="Have the next `extract` read those messages again.")
def undo(call: Call, **arguments: Any) -> None:
    """Revert a run, even after later ones."""
    _one_of(arguments, "run")
    call.show(call.open(write=True).undo(**arguments))


@command("forget 7kq2m9xw4d", "forget --session s1")
@ids_argument(required=False)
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


@command("pin 7kq2m9xw4d p3vn")
@ids_argument()
def pin(call: Call, id: str | tuple[str, ...]) -> None:
    """Keep a fact in every context. It does not decay, and no model retires it."""
    call.show(call.open(write=True).pin(id))


@command("unpin 7kq2m9xw4d p3vn")
@ids_argument()
def unpin(call: Call, id: str | tuple[str, ...]) -> None:
    """Make a pinned fact an ordinary one."""
    call.show(call.open(write=True).unpin(id))


@command("unarchive 7kq2m9xw4d p3vn")
@ids_argument()
def unarchive(call: Call, id: str | tuple[str, ...]) -> None:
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
        call.show(call.open().scopes.list(), empty="No scopes. Writing with `--scope NAME` makes one.")
    elif name is None:
        raise click.UsageError("Name the scope to erase.")
    else:
        call.show(forgotten := call.open(write=True).scopes.erase(name))
        _end(forgotten.unfinished)
