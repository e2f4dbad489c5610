"""The crontab line. Cron has next to no environment, so the line carries all that it needs."""

import os
import shlex
import sys
from collections.abc import Sequence

from factstore import config
from factstore.locations import locate
from factstore.models import specs
from factstore.places import Project
from factstore.text.times import parse_range
from factstore.transcripts import discovery

_CARRIED = ("HOME", "XDG_CONFIG_HOME", "OLLAMA_HOST", *discovery.VARIABLES, *config.VARIABLES)
# -P, or a folder named factstore in the working folder would be imported instead.
PROGRAM = [sys.executable, "-P", "-m", "factstore"]


def line(project: Project, *, db: str | None, scope: str, model: Sequence[str], since: str | None) -> str:
    parse_range(since, None)  # a bad date or model must fail now, and not every 15 minutes
    specs.listed(model)
    db = db or os.environ.get("FACTSTORE_DB")
    words = [*PROGRAM, "extract", "--project", str(project.root), "--quiet"]
    flags = [
        ("--db", db and (db if db == config.GLOBAL else str(locate(db)))),
        ("--scope", scope != "default" and scope),
    ]
    for flag, value in [*flags, ("--since", since), *(("--model", spec) for spec in model)]:
        words += [flag, value] if isinstance(value, str) else []
    variables = [
        f"{name}={os.environ[name]}" for name in _CARRIED if os.environ.get(name) and name != "FACTSTORE_DB"
    ]
    # Cron reads % as a line break. Quoted piece by piece, the escape is right for a plain shell too.
    quoted = ("\\%".join(map(shlex.quote, word.split("%"))) for word in ["/usr/bin/env", *variables, *words])
    return "*/15 * * * * " + " ".join(quoted)
