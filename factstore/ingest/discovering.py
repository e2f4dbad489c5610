"""Finds a project's transcripts in the agents' own folders, and reads them from the remembered `--since` on."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from factstore.environment import Variables
from factstore.errors import TranscriptError, UnfinishedTranscript, UnknownFormat
from factstore.ingest.intake import Intake, cannot_read
from factstore.project.root import Project
from factstore.storage.database import Database
from factstore.storage.tables import bookmarks, files, work
from factstore.storage.tables.files import Seen
from factstore.text.normalise import digest, storable
from factstore.text.times import BEGINNING
from factstore.transcripts import discovery
from factstore.transcripts.discovery import Found, slug


def read_project(intake: Intake, project: Project, variables: Variables) -> None:
    """Read the project's new and changed transcripts into `intake`."""
    intake.since = _remember_since(intake.db, intake.since)
    if intake.since and intake.since != BEGINNING:
        intake.notes.append(
            f"Sessions from before {intake.since:%Y-%m-%d} are left out. "
            "To read them, give an earlier --since, or --since all."
        )
    with intake.db.read() as tx:
        before = files.listed(tx)
    seen = dict(before)
    transcripts = list(find_transcripts(intake, project, variables, seen))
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
    intake: Intake, project: Project, variables: Variables, seen: dict[str, Seen]
) -> Iterator[Found]:
    """Yield the project's transcripts. Note in `seen` the working folder of each new or changed one."""
    roots = project.worktrees()
    unreadable: list[OSError] = []
    for found in discovery.candidates(roots, variables, unreadable):
        key = digest(found.name)
        if key not in seen or seen[key].stamp != found.stamp or seen[key].cwd is None:
            cwd = _working_folder(intake, found, roots)
            if cwd is None:
                continue
            seen[key] = Seen(found.stamp, storable(cwd), None, seen[key].bad_lines if key in seen else 0)
        if project.owns(seen[key].cwd or ""):
            yield found
    for error in unreadable:
        elsewhere = _is_of_another_project(Path(error.filename), roots)
        (intake.notes if elsewhere else intake.errors).append(cannot_read(error))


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
