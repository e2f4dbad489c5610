"""Commands that wire factstore in."""

from typing import Any

import click

from factstore.cli.common import Call, command, say
from factstore.integrations import cron
from factstore.places import Project


@command("install cron", "install cron --model ollama:qwen3:8b --since 2026-01-01")
@click.argument("target", type=click.Choice(["cron"]))
@click.option("--project", metavar="DIR", help="Default: the project around the working folder.")
@click.option("--model", multiple=True, metavar="SPEC", help="For the cron line's extractions.")
@click.option("--since", metavar="DATE", help="For the cron line's extractions.")
def install(call: Call, target: str, project: str | None, **flags: Any) -> None:
    """Print the crontab line that keeps a project's memory current."""
    call.show(cron.line(Project(project), db=call.db, scope=call.scope, **flags))
    say(
        "Add that line with `crontab -e`. It prints only trouble, and `factstore status` shows how it is going."
    )
