"""Tells which kind of file `import` was given, and imports it."""

from pathlib import Path

from factstore.errors import BadInputError, FactStoreError
from factstore.exchange import reading, rule_files, rule_import, users
from factstore.exchange.other_stores import claude_memory, mcp_memory, mem0
from factstore.exchange.rule_files import RuleFile
from factstore.records import Imported
from factstore.runtime import Runtime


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
    project, settings = runtime.project, runtime.settings
    if path.is_dir():
        return _rules(runtime, claude_memory.read(path, project, settings))
    text = reading.text_of(path)
    first_type = reading.first_type(path, text)
    if first_type in mcp_memory.TYPES:
        return _rules(runtime, mcp_memory.read(path, text, project, settings))
    if not first_type and path.suffix not in (".md", ".mdc") and mem0.is_its(text):
        return mem0.import_memories(runtime, path, text)
    if not reading.is_export(path, text):
        return _rules(runtime, rule_files.read(path, text, project, settings))
    if first_type == "factstore":
        return users.import_parts(runtime, users.read(path, text))
    if not (lines := reading.lines_of(path, text, settings, runtime.clock)):
        return None
    return users.import_parts(runtime, {None: users.Part(lines, [])})


def _rules(runtime: Runtime, file: RuleFile) -> Imported | None:
    with runtime.db.write() as tx:
        is_worth_it = file.rules or rule_import.has_imported(tx, file)
        return rule_import.import_rules(tx, file) if is_worth_it else None
