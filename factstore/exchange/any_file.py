"""Tells which kind of file `import` was given, and imports it."""

import os
from dataclasses import replace
from pathlib import Path

from factstore.errors import BadInputError, FactStoreError
from factstore.exchange import reading, rule_files, rule_import, users
from factstore.exchange.other_stores import claude_memory, mcp_memory, mem0
from factstore.exchange.rule_files import RuleFile
from factstore.records import Imported
from factstore.runtime import Runtime

_NOT_FOR_PEOPLE = (
    "The file is about people, and this store is a project's, so it has no standing facts. "
    'For those, import it into a new store with `--profile person`, or FactStore(db, profile="person").'
)


def is_of_people(path: Path) -> bool:
    """Whether a file has mem0's users, or is the export of a store of people. Importing tells why one is unreadable."""
    return os.path.isfile(path) and os.access(path, os.R_OK) and _is_of_people(path, reading.text_of(path))


def _is_of_people(path: Path, text: str) -> bool:
    if reading.first_type(path, text) == "factstore":
        return users.is_of_people(path, text)
    return _is_mem0s(path, text) and mem0.has_users(text)


def _is_mem0s(path: Path, text: str) -> bool:
    return not reading.first_type(path, text) and path.suffix not in (".md", ".mdc") and mem0.is_its(text)


def import_file(runtime: Runtime, path: Path) -> Imported:
    try:
        if imported := _imported(runtime, path):
            return imported
    except OSError as error:
        raise FactStoreError(
            f"Cannot read {error.filename or path}: {error.strerror}. Check the path and its permissions."
        ) from error
    raise BadInputError(f"{path} holds nothing to import. Name an export, or Markdown with rules.")


def _imported(runtime: Runtime, path: Path) -> Imported | None:
    if path.is_dir():
        return _rules(runtime, claude_memory.read(path, runtime.project, runtime.settings))
    text = reading.text_of(path)
    imported = _from_text(runtime, path, text)
    if imported and runtime.settings.profile is None and _is_of_people(path, text):
        return replace(imported, notes=[*imported.notes, _NOT_FOR_PEOPLE])
    return imported


def _from_text(runtime: Runtime, path: Path, text: str) -> Imported | None:
    project, settings = runtime.project, runtime.settings
    first_type = reading.first_type(path, text)
    if first_type in mcp_memory.TYPES:
        return _rules(runtime, mcp_memory.read(path, text, project, settings))
    if _is_mem0s(path, text):
        return mem0.import_memories(runtime, path, text)
    if not reading.is_export(path, text):
        return _rules(runtime, rule_files.read(path, text, project, settings))
    if first_type == "factstore":
        return users.import_parts(runtime, users.read(path, text))
    if not (lines := reading.lines_of(path, text, settings, runtime.clock)):
        return None
    return users.import_parts(runtime, {None: users.Part(lines, [], [])})


def _rules(runtime: Runtime, file: RuleFile) -> Imported | None:
    with runtime.db.write() as tx:
        is_worth_it = file.rules or rule_import.has_imported(tx, file)
        return rule_import.import_rules(tx, file) if is_worth_it else None
