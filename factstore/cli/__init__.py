"""The command line: parse, call the facade, print."""

from factstore.cli import (
    agents,
    curation,
    extract,
    facts,
    ingest,
    install,
    overview,
    projects,
    reading,
    sharing,
)
from factstore.cli.common import main

__all__ = [
    "agents",
    "curation",
    "extract",
    "facts",
    "ingest",
    "install",
    "main",
    "overview",
    "projects",
    "reading",
    "sharing",
]
