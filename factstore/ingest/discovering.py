"""Finds a project's transcripts in the agents' own folders, and reads them from the remembered `--since` on."""

import shlex
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from factstore.environment import Variables
from factstore.errors import TranscriptError, UnfinishedTranscript, UnknownFormat
from factstore.ingest.intake import Intake, cannot_read
from factstore.ingest.whereabouts import Whereabouts
from factstore.project.root import Project
from factstore.project.territory import Territory, remember
from factstore.storage.backends.sqlite_memory import Memory
from factstore.storage.database import Database
from factstore.storage.tables import bookmarks, files, work
from factstore.storage.tables.files import Seen
from factstore.text.normalise import counted, digest, storable
from factstore.text.times import BEGINNING
from factstore.transcripts import discovery
from factstore.transcripts.discovery import Found, slug

_MOST_NAMED = 5


class Survey:
    """What is in the agents' folders. The projects of one run share it, so that the search is made once."""

    def __init__(self) -> None:
        self.cwds: dict[Found, str] = {}  # where the sessions ran, as far as an earlier project found out
        self._found: list[Found] | None = None
        self._unreadable: list[OSError] = []

    def candidates(self, roots: list[Path], variables: Variables, unreadable: list[OSError]) -> list[Found]:
        if self._found is None:
            self._found = list(discovery.in_agents_folders(variables, self._unreadable))
        unreadable += self._unreadable
        return [*self._found, *discovery.in_projects(roots, variables, unreadable)]


def read_project(intake: Intake, project: Project, variables: Variables, survey: Survey) -> None:
    """Read the project's new and changed transcripts into `intake`."""
    if project.git and not isinstance(intake.db.backend, Memory):  # a dry run leaves nothing behind
        remember(project)
    intake.since = _remember_since(intake.db, intake.since)
    if intake.since and intake.since != BEGINNING:
        intake.notes.append(
            f"Sessions from before {intake.since:%Y-%m-%d} are left out. "
            "To read them, give an earlier --since, or --since all."
        )
    with intake.db.read() as tx:
        before = files.listed(tx)
    seen = dict(before)
    transcripts = list(find_transcripts(intake, project, variables, seen, survey))
    if changed := seen.items() - before.items():
        with intake.db.write() as tx:
            for key, file in changed:
                files.put(tx, key, file)
    intake.read_all(transcripts, seen)
    if not transcripts and not intake.errors:
        intake.notes.append(
            f"No agent has a transcript of {project.root}. Name a file, or another --project."
        )


def _remember_since(db: Database, since: datetime | None) -> datetime | None:
    """Store the earliest `since` that was ever given. Return `since`, or else the stored one."""
    with db.read() as tx:
        remembered = bookmarks.get(tx).since
    if since and (remembered is None or since < remembered):
        with db.write() as tx:
            bookmarks.change(tx, since=since)
            if remembered is None:  # an earlier run may have read older sessions in, and found no model
                work.park_older(tx, since)
            else:
                work.unpark_newer(tx, since)
    return since or remembered


def find_transcripts(
    intake: Intake, project: Project, variables: Variables, seen: dict[str, Seen], survey: Survey
) -> Iterator[Found]:
    """Yield the project's transcripts. Note in `seen` the working folder of each new or changed one."""
    territory = Territory(project)
    roots, whereabouts = territory.roots, Whereabouts(territory)
    unreadable: list[OSError] = []
    unsure: list[Found] = []
    for found in survey.candidates(roots, variables, unreadable):
        if (cwd := survey.cwds.get(found)) and not (territory.owns(cwd) or whereabouts.in_doubt(cwd)):
            continue
        key = digest(found.name)
        if key not in seen or seen[key].stamp != found.stamp or seen[key].cwd is None:
            cwd = _working_folder(intake, found, roots)
            if cwd is None:
                continue
            seen[key] = Seen(found.stamp, storable(cwd), None, seen[key].bad_lines if key in seen else 0)
        cwd = survey.cwds[found] = seen[key].cwd or ""
        if territory.owns(cwd):
            yield found
            continue
        if seen[key].worked_in is None and whereabouts.in_doubt(cwd):
            seen[key] = seen[key]._replace(worked_in=_worked_in(intake, whereabouts, found, cwd))
        if worked_in := seen[key].worked_in:
            ours = [territory.owns(folder) for folder in worked_in.split("\n")]
            if all(ours):
                yield found
            elif any(ours) and seen[key].read_from is None:
                unsure.append(found)
    if unsure:
        intake.notes.append(_left_unread(unsure))
    for error in unreadable:
        elsewhere = _is_of_another_project(Path(error.filename), roots)
        (intake.notes if elsewhere else intake.errors).append(cannot_read(error))


def _worked_in(intake: Intake, whereabouts: Whereabouts, found: Found, cwd: str) -> str | None:
    """Return the folders that the session worked in, one on each line, or None to search it another time."""
    if intake.since and found.modified < intake.since.timestamp():
        return None
    try:
        return storable("\n".join(whereabouts.search(found, cwd)))
    except TranscriptError as error:
        intake.notes.append(str(error))
        return None


def _left_unread(sessions: list[Found]) -> str:
    """Read whole, a session that also worked elsewhere would teach this project another's rules."""
    newest = sorted(sessions, key=lambda found: found.modified, reverse=True)[:_MOST_NAMED]
    names = (f"session {f.part} of {f.path}" if f.part else shlex.quote(f.path) for f in newest)
    return (
        f"Left out {counted(len(sessions), 'session')} that may be about another project as well as this one. "
        f"To read one, name it to `factstore extract`. Newest first: {', '.join(names)}"
    )


def _working_folder(intake: Intake, found: Found, roots: list[Path]) -> str | None:
    """Return where the session ran: "" if the transcript does not say, and None to try again next time."""
    try:
        return discovery.folder_of(found, roots) or ""
    except UnfinishedTranscript:
        return ""
    except TranscriptError as error:
        # Nothing in it says whose it is, so go by the name of its folder.
        if isinstance(error.__cause__, OSError):
            ours = not _is_of_another_project(Path(found.path), roots)
        else:
            ours = any(slug(Path(found.path).parent.name) == slug(str(root)) for root in roots)
        (intake.errors if ours else intake.notes).append(str(error))
        return "" if isinstance(error, UnknownFormat) else None


def _is_of_another_project(path: Path, roots: list[Path]) -> bool:
    """Claude Code and pi name a folder after the path where its sessions ran, such as -home-ann-shop."""
    named = [slug(folder.name) for folder in (path, path.parent) if folder.name.startswith("-")]
    return bool(named) and not any(name.startswith(slug(str(root))) for name in named for root in roots)
