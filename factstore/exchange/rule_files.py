"""Reads AGENTS.md, CLAUDE.md, an agent's rule file or any other Markdown: what it says, and for which files."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile
from math import prod
from pathlib import Path, PurePath
from typing import NamedTuple

from factstore.config import Settings
from factstore.errors import BadInputError
from factstore.exchange import blocks, front_matter, outline
from factstore.exchange.lines import LONGEST_CONTENT
from factstore.extraction.rules.grammar import section_of
from factstore.project import instruction_block
from factstore.project.paths import LONGEST_PATH, for_a_fact, within
from factstore.project.root import Project
from factstore.text import wrapper
from factstore.text.escaping import without_colours
from factstore.text.metadata import Metadata
from factstore.text.normalise import digest, shorten, storable
from factstore.text.paths import MOST_ALTERNATIVES

# An agent applies these to the folder that they are in.
_FOR_THEIR_FOLDER = re.compile(r"(?:agents?|claude|gemini)(?:\.\w+)?\.md|\.\w+rules", re.IGNORECASE)
# And what is in one of these, to the folder above it.
_AGENTS_FOLDER = re.compile(r"\.(?:claude|cursor|windsurf|clinerules|continue|kiro|roo|gemini|codex|github)")
_LETTERS_IN_AN_ENDING = re.compile(r"\[([a-z]+)\](?=\w*$)")  # as in *.[jt]s
_LONGEST_NAME = 200  # characters, so that it fits a session's name


class Rule(NamedTuple):
    content: str
    section: str
    path: str | None
    said_at: datetime | None = None
    metadata: Metadata | None = None


class Link(NamedTuple):
    source: Rule
    target: Rule
    relation: str


@dataclass(frozen=True, slots=True)
class RuleFile:
    name: str  # the same in every clone, and for no other file
    text: str
    rules: list[Rule]
    links: Sequence[Link] = ()
    author: str | None = None  # "agent" if one wrote it


def read(file: Path, text: str, project: Project, settings: Settings) -> RuleFile:
    """Raises BadInputError for broken front matter or markers, a glob outside the project, or too long a rule."""
    text, (file, place) = without_colours(storable(text)), _located(file, project)
    globs, body = front_matter.split(file, text)
    paths = _paths(_folder_of(place) if place else "", [glob for glob in globs if glob[0] != "!"])
    excepted = ", ".join(blocks.code_span(glob[1:]) for glob in globs if glob[0] == "!")
    try:
        parsed = blocks.parse(wrapper.unwrap(instruction_block.outside(file, body))[0])
    except RecursionError as error:
        raise BadInputError(f"The markup in {file} is nested too deeply. Nothing was imported.") from error
    title, rules = outline.title_of(parsed), []
    for statement in outline.statements(parsed, place.as_posix() if place else file.name):
        headings = _telling_headings(statement.headings, title, file, settings)
        parts = [*headings, *statement.lead_ins, statement.text]
        content = outline.joined([excepted and f"Except in {excepted}", *parts])
        if len(content) > LONGEST_CONTENT:
            raise BadInputError(
                f"In {file}, {shorten(content, 60)!r} is too long for a fact, which has at most "
                f"{LONGEST_CONTENT:,} characters. Split it. Nothing was imported."
            )
        section = section_for([*statement.headings, *statement.lead_ins], parts, settings)
        rules += [Rule(content, section, path) for path in paths]
    return RuleFile(name_of(file, project), text, rules)


def _located(file: Path, project: Project) -> tuple[Path, PurePath | None]:
    """Return a file's whole path, and its path in the project if it is there."""
    file = file.absolute().parent.resolve() / file.name
    return file, PurePath(inside) if (inside := within(project, str(file))) else None


def name_of(file: Path, project: Project) -> str:
    """The name is shared with the team, so it does not show the folders outside the project."""
    file, place = _located(file, project)
    if place and len(str(place)) <= _LONGEST_NAME:
        return storable(f"./{place.as_posix()}")
    return storable(f"{digest(place or file)[:8]}/{file.name[:_LONGEST_NAME]}")


def _telling_headings(
    headings: Sequence[str], title: str | None, file: Path, settings: Settings
) -> list[str]:
    """Leave out a section's name, and a title that only names the file or stands over all topics of a project."""
    if title and headings and headings[0] == title:
        is_general = headings[1:] and _FOR_THEIR_FOLDER.fullmatch(file.name)
        if is_general or title.strip("`").casefold() in (file.name.casefold(), file.parent.name.casefold()):
            headings = headings[1:]
    return [heading for heading in headings if not settings.find_section(heading.rstrip(":"))]


def section_for(over: Sequence[str], parts: Sequence[str], settings: Settings) -> str:
    """Take the nearest section that is named, or else the one that the built-in rules give these words."""
    named = [name.rstrip(":") for name in reversed(over)]
    endings = (" ".join(part.rstrip(":") for part in parts[-n:]) for n in (1, 2, 3))
    found = (settings.find_section(name) for name in [*named, *filter(None, map(section_of, endings))])
    return next(filter(None, found), settings.sections[0])


def _folder_of(place: PurePath) -> str:
    """Return the folder that a file's rules are for. A file that no agent reads, such as a guide, is for all."""
    folders = place.parent.parts
    above = tuple(takewhile(lambda name: not _AGENTS_FOLDER.fullmatch(name), folders))
    if _FOR_THEIR_FOLDER.fullmatch(place.name):
        return "/".join(above if len(folders) == len(above) + 1 else folders)
    return "/".join(above) if above != folders else ""


def _paths(folder: str, globs: Sequence[str]) -> list[str | None]:
    """Return one path for all the globs, or one for each if that would be too long."""
    paths = list(dict.fromkeys(for_a_fact(None, _in_folder(folder, glob)) for glob in globs or ["**"]))
    if not paths[1:] or None in paths:
        return [None] if None in paths else paths
    either = "{" + ",".join(sorted(map(str, paths))) + "}"
    choices = len(paths) * prod(str(path).count(",") + 1 for path in paths)
    return [either] if len(either.encode()) <= LONGEST_PATH and choices <= MOST_ALTERNATIVES else paths


def _in_folder(folder: str, glob: str) -> str:
    """As in .gitignore, a glob with no slash matches at any depth."""
    if glob in ("*", "**", "**/*"):
        return folder
    glob = (
        _LETTERS_IN_AN_ENDING.sub(lambda letters: "{" + ",".join(letters[1]) + "}", glob)
        if "*." in glob
        else glob
    )
    return posixpath.join(folder, glob.lstrip("/") if "/" in glob else f"**/{glob}")
