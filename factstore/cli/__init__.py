"""The command line: parse, call the facade, print."""

from factstore.cli import agents, curation, extract, facts, install, overview, reading, sharing
from factstore.cli.common import main

__all__ = ["agents", "curation", "extract", "facts", "install", "main", "overview", "reading", "sharing"]
