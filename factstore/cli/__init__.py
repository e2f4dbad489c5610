"""The command line: parse, call the facade, print."""

from factstore.cli import curation, extract, facts, install, overview
from factstore.cli.common import main

__all__ = ["curation", "extract", "facts", "install", "main", "overview"]
