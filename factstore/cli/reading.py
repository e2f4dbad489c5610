"""Commands that find things."""

from typing import Any, get_args

import click

from factstore.cli.chosen_projects import ChosenProjects, all_projects
from factstore.cli.common import PARTLY_DONE, Call, command, refuse_unknown_scope, say
from factstore.cli.extract import model_option
from factstore.cli.facts import section, status
from factstore.cli.metadata import where
from factstore.cli.projects import find
from factstore.records import Results, SearchMode
from factstore.records.json_form import with_total
from factstore.store import FactStore
from factstore.text.normalise import counted

limit = click.option("--limit", type=click.IntRange(1), default=10, show_default=True)
since = click.option("--since", metavar="DATE", help="Such as 2026-03-01, 30d or yesterday.")
until = click.option("--until", metavar="DATE")
mode = click.option("--mode", type=click.Choice(get_args(SearchMode)), default="both", show_default=True)
offset = click.option("--offset", type=click.IntRange(0), default=0, help="Skip so many of the best matches.")
path = click.option(
    "--path", default=".", help="Favour the facts for this file or folder. Default: the working folder."
)
total = click.option("--total", is_flag=True, help="Count the matches too, up to 10,000.")

_NO_FACT = "No fact matches. Try other words or fewer filters. `factstore facts` lists what is known."
_NO_MESSAGE = (
    "No message matches. Try other words or fewer filters. `factstore sessions` lists what was read."
)
_NO_MORE = "There are no more matches. Try a smaller --offset."


def _show_matches(call: Call, found: Results[Any], empty: str) -> None:
    call.show(with_total(found) if call.json and found.total is not None else found, empty=empty)
    if found.total and not call.json:
        say(f"{len(found):,} of {counted(found.total, 'match', 'matches')}.")
    if found.note:
        say(found.note)


@command(
    'recall "can I drop old invoices?"',
    'recall "why no Redis?" --all-projects',
    "recall deploy --section decisions --connected --include-global",
)
@click.argument("query")
@limit
@section
@status
@since
@until
@click.option("--connected", is_flag=True, help="Add the facts that are connected to the hits.")
@click.option("--include-global", is_flag=True, help="Search your global store too.")
@mode
@offset
@total
@path
@where
@all_projects
def recall(call: Call, all_projects: bool, **arguments: Any) -> None:
    """Find the facts that are relevant to a query, best first."""
    chosen = ChosenProjects(call, every=all_projects)
    found = find(call, chosen, FactStore.recall, **arguments)
    is_unmatched = not (found or call.json or arguments["offset"])
    asked = {"query": arguments["query"], "limit": 3, "mode": arguments["mode"], "where": arguments["where"]}
    if is_unmatched and (passages := find(call, chosen, FactStore.search, **asked)):
        say("No fact matches, but these passages do:")
        _show_matches(call, passages, "")
    else:
        _show_matches(call, found, _NO_MORE if arguments["offset"] else _NO_FACT)
    chosen.finish()


@command('search "credit note" --role user --around 1', "search 'E[0-9]{4}' --regex")
@click.argument("query")
@limit
@click.option("--regex", is_flag=True, help="The query is a regular expression. Newest first.")
@click.option("--role", type=click.Choice(["user", "assistant", "tool", "system"]))
@click.option("--session", metavar="ID")
@since
@until
@click.option("--dropped", is_flag=True, help="Only what compaction took out of the context.")
@click.option(
    "--around",
    type=click.IntRange(0, 50),
    default=0,
    help="How many messages to show before and after each hit.",
)
@mode
@offset
@total
@where
@all_projects
def search(call: Call, all_projects: bool, **arguments: Any) -> None:
    """Search the conversations."""
    chosen = ChosenProjects(call, every=all_projects)
    found = find(call, chosen, FactStore.search, **arguments)
    _show_matches(call, found, _NO_MORE if arguments["offset"] else _NO_MESSAGE)
    chosen.finish()


@command("read 412 --page 2")
@click.argument("id")
@click.option("--page", type=int, default=1)
def read(call: Call, **arguments: Any) -> None:
    """Read a long message whole, page by page."""
    call.show(call.open().read(**arguments))


@command("context", 'context "add refunds to the export" --budget 500')
@click.argument("query", default="")
@click.option(
    "--budget", type=click.IntRange(0), default=1000, show_default=True, help="In tokens of 4 characters."
)
@click.option("--exclude-session", metavar="ID", help="Quote nothing from this session.")
@click.option("--include-scope", metavar="NAME", help="Add the facts of this shared scope.")
@path
@where
def context(call: Call, **arguments: Any) -> None:
    """Print what is remembered about a task, for a prompt. With no query, print the project's briefing."""
    store = call.open(embed=True)
    if arguments["include_scope"]:
        refuse_unknown_scope(store, arguments["include_scope"])
    call.show(
        store.context(**arguments),
        empty="Nothing relevant is remembered, or the budget is too small for it. Try other words, or a larger --budget.",
    )


@command('ask "why did we drop Redis?"', 'ask "who owns billing?" --model ollama:qwen3:8b')
@click.argument("question")
@model_option
@click.option(
    "--budget", type=int, default=2500, show_default=True, help="Tokens of facts and messages in a request."
)
def ask(call: Call, **arguments: Any) -> None:
    """Answer a question from memory, with sources."""
    answer = call.open(embed=True).ask(**arguments)
    call.show(answer)
    if answer.errors:
        raise click.exceptions.Exit(PARTLY_DONE)


@command('sql "SELECT section, count(*) FROM facts GROUP BY 1"')
@click.argument("query")
def sql(call: Call, query: str) -> None:
    """Run one SELECT over: facts, events, evidence, edges, episodes, sessions, messages, runs, proposals."""
    call.show(call.open().sql(query))
