"""The arguments of an extraction."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any, Self

from factstore.config import Settings
from factstore.errors import BadInputError
from factstore.jobs.shared_run import SharedRun
from factstore.models.specs import Spec, listed
from factstore.project.locations import PathLike
from factstore.text.normalise import session_name
from factstore.text.times import parse_since

Progress = Callable[[int, int], object]  # messages read by the model, and all that were pending


@dataclass(frozen=True, slots=True)
class ExtractOptions:
    """What an extraction was asked to do."""

    models: Sequence[Spec]
    episode_models: Sequence[Spec]
    judges: Sequence[Spec] = ()  # none given: the model itself
    paths: Sequence[Path] = ()
    sessions: Sequence[str] | None = None  # none given: those of `paths`, or else all
    discover: bool = False
    since: datetime | None = None
    retry: bool = False
    dry_run: bool = False
    progress: Progress | None = None
    turn: Sequence[str] = ()  # a worker's: only these sessions, and a few windows of each
    shared: SharedRun | None = None  # with the other projects of the run

    @classmethod
    def of(
        cls,
        settings: Settings,
        model: object = None,
        episode_model: object = None,
        judge: object = None,
        *,
        paths: PathLike | Iterable[PathLike] = (),
        session: str | Iterable[str] | None = None,
        since: str | date | None = None,
        **others: Any,
    ) -> Self:
        """Read the arguments of `FactStore.extract`. Take the models from the settings, where none are given."""
        if len(judges := listed(judge or settings.judge)) > 1:
            raise BadInputError("A judge has no fallback: what it cannot be asked waits for it. Name one.")
        named = [session] if isinstance(session, str) else session
        return cls(
            listed(model or settings.model),
            listed(episode_model or settings.episode_model),
            judges,
            [Path(p).expanduser() for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)],
            None if named is None else list(map(session_name, named)),
            since=parse_since(since) if since else None,
            **others,
        )
