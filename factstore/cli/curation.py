"""Commands that look after memory."""

import sys
from typing import Any

import click

from factstore.cli.common import (
    HOW_TO_LEARN,
    PARTLY_DONE,
    Call,
    command,
    ids_argument,
    refuse_unknown_scope,
    say,
)
from factstore.cli.extract import model_option
from factstore.cli.paging import Page, paged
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
@paged
def review(
    call: Call, page: Page, action: str | None, id: str | None, content: str | None, rejected: bool
) -> None:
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
        _go_through(call, page, rejected, may_ask=action is None and not page.is_given)
        return
    page.refuse()
    if rejected:
        raise click.UsageError(f"--rejected is for listing. Leave it out to {action}.")
    if id is None:
        raise click.UsageError(f"Name the id to {action}.")
    if content is not None:
        call.show(call.open(write=True).review.edit(id, content))
    elif action == "accept":
        call.show(call.open(write=True).review.accept(id))
    else:
        call.open(write=True).review.reject(id)


def _go_through(call: Call, page: Page, rejected: bool, *, may_ask: bool) -> None:
    asks = may_ask and not (rejected or call.json) and sys.stdin.isatty() and sys.stdout.isatty()
    store = call.open(embed=asks)  # for writing, if that is allowed
    items, runtime = store.review.list(rejected=rejected, **page.arguments), runtime_of(store)
    can_be_settled = any(item.kind not in ("rejected", "erasure") for item in items)
    if asks and can_be_settled and runtime.db.backend.may_write and exists(call.location()):
        from factstore.cli.walk import Walk
        from factstore.curation.sitting import Sitting

        Walk(Sitting(runtime), items).run()
        return
    nothing = "No proposal was rejected" if rejected else "Nothing to review"
    page.show(call, items, f"{nothing}. `factstore changes` shows what was learned.")
    if can_be_settled:
        say("Settle one with `factstore review accept ID` or `factstore review reject ID`.")


@command("runs", "runs 9xw4d7kq2m")
@click.argument("run", required=False)
@paged
def runs(call: Call, page: Page, run: str | None) -> None:
    """List the latest 20 runs, newest first, or show one as a diff."""
    if run:
        page.refuse()
        call.show(call.open().runs.show(run))
    else:
        page.show(call, call.open().runs.list(**page.arguments), f"No runs. {HOW_TO_LEARN}")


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
@model_option
def prune(call: Call, **arguments: Any) -> None:
    """Archive the least useful facts of sections that have too many. With no model, only suggest them."""
    call.show(report := call.open(write=True).prune(**arguments))
    _end(report.errors)


@command("scopes", "scopes status --limit 20", "scopes merge guest-7 user-42", "scopes erase user-42")
@click.argument("action", type=click.Choice(["list", "status", "merge", "erase"]), default="list")
@click.argument("names", nargs=-1)
@paged
def scopes(call: Call, page: Page, action: str, names: tuple[str, ...]) -> None:
    """List or count the scopes, merge one into another, or erase one. The last two cannot be undone."""
    wanted = {"merge": ["SCOPE", "INTO"], "erase": ["SCOPE"]}.get(action, [])
    if len(names) != len(wanted):
        raise click.UsageError(f"Write it as `factstore scopes {' '.join([action, *wanted])}`.")
    if not wanted:
        found = getattr(call.open().scopes, action)(**page.arguments)
        page.show(call, found, "No scopes. Writing with `--scope NAME` makes one.")
        return
    page.refuse()
    store = call.open(write=True)
    if action == "merge":
        refuse_unknown_scope(store, names[0])
        call.show(store.scopes.merge(*names))
    else:
        call.show(forgotten := store.scopes.erase(*names))
        _end(forgotten.unfinished)
