"""Catch `--project ~/code/*`, which the shell expands to one project followed by others as paths to read."""

import os
from collections.abc import Sequence
from pathlib import Path

from factstore import transcripts
from factstore.environment import Variables
from factstore.errors import TranscriptError
from factstore.project.root import Project, is_marked
from factstore.transcripts import discovery


def another_project(project: str, paths: Sequence[str], variables: Variables) -> Path | None:
    """Return the first of `paths` that looks like a project and not like a folder of transcripts."""
    ours, parent = Project(project), _absolute(project).parent
    folders = [
        folder
        for folder in map(_absolute, paths)
        if os.path.isdir(folder)
        and not (folder.resolve().is_relative_to(ours.root) and ours.owns(str(folder)))
    ]
    siblings = [folder for folder in folders if folder.parent == parent]
    # Every folder next to the project was given, as `*` does.
    if len(siblings) > 1 and all(
        folder in siblings for folder in parent.glob("[!.]*/") if folder != _absolute(project)
    ):
        return siblings[0]
    for folder in folders:
        if is_marked(folder):
            return folder
        if folder in siblings and (not _holds_a_transcript(folder) or _was_worked_in(folder, variables)):
            return folder
    return None


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _holds_a_transcript(folder: Path) -> bool:
    """An unreadable file counts as a transcript, so that the run goes on and reports it."""
    unreadable: list[OSError] = []
    for found in discovery.files_in(folder, unreadable):
        try:
            with transcripts.opened(Path(found.path)):
                return True
        except TranscriptError as error:
            if isinstance(error.__cause__, OSError):
                return True
    return bool(unreadable)


def _was_worked_in(folder: Path, variables: Variables) -> bool:
    """Return whether an agent's session ran in the folder."""
    folder = folder.resolve()
    for found in discovery.candidates([folder], variables, unreadable=[]):
        try:
            cwd = discovery.folder_of(found, [folder])
        except TranscriptError:
            continue  # it does not say where it ran
        if cwd and Path(cwd).is_absolute() and Path(cwd).resolve().is_relative_to(folder):
            return True
    return False
