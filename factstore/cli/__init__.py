"""The command line: parse, call the facade, print."""

from factstore.cli import extract, facts, install, overview
from factstore.cli.common import main

__all__ = ["extract", "facts", "install", "main", "overview"]
