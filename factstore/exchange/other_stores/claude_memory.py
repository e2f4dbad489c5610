"""Reads Claude Code's auto-memory: a folder of notes in Markdown, with MEMORY.md as their index."""

import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import unquote

from factstore.config import Settings
from factstore.errors import BadInputError
from factstore.exchange import front_matter, outline, reading, rule_files
from factstore.exchange.lines import LONGEST_CONTENT
from factstore.exchange.rule_files import Link, Rule, RuleFile
from factstore.project.root import Project
from factstore.records import AGENT
from factstore.text.metadata import plain
from factstore.text.normalise import one_line, storable
from factstore.transcripts.entry import as_record, as_string, as_time, in_utc

_INDEX = "MEMORY.md"
_LONGEST_NOTE = 1000  # characters; a longer note is split into its statements
_POINTER = re.compile(r"^[ \t]*[-*+] +\W*\[.*?\]\(<?(?:\./)?([^)>]+)>?\).*\n?", re.MULTILINE)
_MENTION = re.compile(r"\[\[([^\[\]|#\n]+)[^\[\]\n]*\]\]")
# For each type of note, the sections that suit it. A store has only some of them.
_SECTIONS = {"user": ("Profile",), "feedback": ("Preferences", "Patterns & Conventions")}


def read(folder: Path, project: Project, settings: Settings) -> RuleFile:
    if not (folder / _INDEX).is_file():
        raise BadInputError(
            f"{folder} is a folder with no {_INDEX}. Name a file, or Claude Code's ~/.claude/projects/*/memory."
        )
    folder = folder.resolve()
    files = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*.md"))}
    rules, heads, mentions = [], dict[str, Rule](), []
    for name, file in files.items():
        text = storable(reading.text_of(file))
        if name == _INDEX:
            text = _without_pointers(text, files)
        fields = front_matter.fields_of(file, text)
        fields |= as_record(fields.get("metadata"))
        about = {key: one_line(as_string(value)) for key, value in fields.items()}
        if note := _note(name, file, about, rule_files.read(file, text, project, settings).rules, settings):
            rules += note
            heads |= dict.fromkeys([file.stem, about.get("name", "")], note[0])
            mentions += [(note[0], other.strip().removesuffix(".md")) for other in _MENTION.findall(text)]
    links = [Link(head, heads[other], "relates_to") for head, other in mentions if other in heads]
    return RuleFile(rule_files.name_of(folder, project), "", rules, links, AGENT)


def _without_pointers(index: str, names: Collection[str]) -> str:
    """A line of the index that points to a note only sums it up."""
    return _POINTER.sub(lambda line: "" if unquote(line[1]) in names else line[0], index)


def _note(name: str, file: Path, about: dict[str, str], rules: list[Rule], settings: Settings) -> list[Rule]:
    """A note with front matter is one memory, such as a rule with its "Why", so a short one stays whole."""
    summary, body = about.get("description", ""), " ".join(rule.content for rule in rules)
    if summary or "type" in about:
        first = rules[0] if rules else Rule("", settings.sections[0], None)
        if len(summary) + len(body) <= _LONGEST_NOTE:
            parts = [part for part in (summary if summary not in body else "", body) if part]
            rules = [first._replace(content=outline.joined(parts))] if parts else []
        else:
            title = re.sub(r"[-_]", " ", about.get("name") or file.stem)
            rules = [rule._replace(content=outline.joined([title, rule.content])) for rule in rules]
            rules = [first._replace(content=summary), *rules] if summary else rules
    if any(len(rule.content) > LONGEST_CONTENT for rule in rules):
        raise BadInputError(f"Part of {file} is too long for a fact. Split it. Nothing was imported.")
    said_at = in_utc(as_time(about.get("modified"))) or reading.modified_at(file)
    origin = {"file": name, "type": about.get("type"), "session": about.get("originSessionId")}
    metadata = plain({key: value for key, value in origin.items() if value})
    suited = filter(None, map(settings.find_section, _SECTIONS.get(about.get("type", ""), ())))
    fallback = next(suited, settings.sections[0])
    return [
        rule._replace(
            section=fallback if rule.section == settings.sections[0] else rule.section,
            said_at=said_at,
            metadata=metadata,
        )
        for rule in rules
    ]
