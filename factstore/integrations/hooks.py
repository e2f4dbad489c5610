"""What an agent's hooks do. They are quick, and leave models and embedding to a process of their own."""

import os
import subprocess
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from factstore.clock import now
from factstore.errors import UnfinishedTranscript
from factstore.extraction.leases import is_extracting
from factstore.extraction.worker import ENOUGH
from factstore.integrations.cron import PROGRAM
from factstore.project_files import ProjectFiles
from factstore.recall.context import reminder
from factstore.rendering import as_text
from factstore.storage import activity, given, messages, state, work
from factstore.store import FactStore
from factstore.text import wrapper
from factstore.text.budget import characters, fit
from factstore.text.escaping import for_context

Payload = dict[str, Any]
Emit = Callable[[str], None]

# Together under Claude Code's 10,000 characters and Codex's 2,500 tokens.
_BRIEFING_TOKENS = 1300
_HANDOFF_CHARACTERS = 3200
_REMINDER_TOKENS = 400
_STARTING = 15  # seconds in which an extraction that was just started counts as running
_FEW_SESSIONS = 5


def session_start(store: FactStore, payload: Payload, emit: Emit) -> None:
    """After a compaction too, when all that was given before has left the context."""
    try:
        _catch_up(store, payload)
    finally:  # a locked store can still be read
        briefing = store.context(budget=_BRIEFING_TOKENS)
        working = as_text(replace(store.handoff(), decisions=[], constraints=[]))
        lines = "\n".join(
            fit(for_context(working).split("\n"), _HANDOFF_CHARACTERS, "{}\n".format, characters)
        )
        emit(
            "\n".join(
                filter(
                    None,
                    [str(briefing), lines and wrapper.wrap(f"Where work left off:\n{lines}"), _stuck(store)],
                )
            )
        )
    _note_given(store, payload, briefing.facts, afresh=True)
    _extract_later(store, enough=1)


def prompt(store: FactStore, payload: Payload, emit: Emit) -> None:
    with store._db.read() as tx:
        known = state.get(tx, f"in context {_session(payload)}") or []
    files, text = ProjectFiles(store._project), str(payload.get("prompt") or "")
    found = reminder(store._db, store._semantic, files, text, _REMINDER_TOKENS, without=known)
    emit(str(found))
    _note_given(store, payload, found.facts, afresh=False)


def stop(store: FactStore, payload: Payload, emit: Emit) -> None:
    _ingest(store, payload)
    _extract_later(store, enough=1 if payload.get("hook_event_name") == "SessionEnd" else ENOUGH)


def _session(payload: Payload) -> str:
    return str(payload.get("session_id") or "unnamed")


def _ingest(store: FactStore, payload: Payload) -> None:
    path = payload.get("transcript_path")
    if isinstance(path, str) and Path(path).expanduser().is_file():  # a new session has none yet
        try:
            store.ingest(Path(path))
        except UnfinishedTranscript:
            return  # the next turn's hook reads it


def _catch_up(store: FactStore, payload: Payload) -> None:
    """So that the briefing has what the user stated outright, even where no extraction has run since."""
    if payload.get("source") in ("compact", "resume"):
        _ingest(store, payload)
    with store._db.read() as tx:
        unread = work.uncovered(tx, "window")
    if 0 < len(unread) <= _FEW_SESSIONS:
        store.extract("none", episode_model="none")


def _stuck(store: FactStore) -> str:
    with store._db.read() as tx:
        since, in_use = work.waiting_since(tx), state.get(tx, "model") or work.troubles(tx)
    if (
        not (in_use or store._settings.model not in [("auto",), ("none",)])
        or not since
        or since > now() - timedelta(days=1)
    ):
        return ""
    return f"factstore's extraction has been stuck since {since:%Y-%m-%d}. Tell the user that `factstore status` says why."


def _note_given(store: FactStore, payload: Payload, facts: list[str], *, afresh: bool) -> None:
    if facts:
        session = _session(payload)
        with store._db.write() as tx:
            given.record(tx, session, given.ids(tx, session) + facts)
            before = [] if afresh else state.get(tx, f"in context {session}") or []
            state.put(tx, f"in context {session}", before + facts)


def _extract_later(store: FactStore, *, enough: int) -> None:
    """In a detached process, one at a time for a store. It counts from the last start, since without a model all stays pending."""
    db = store._db
    with db.read() as tx:
        last = state.get(tx, "started") or {"message": 0, "at": 0}
        retry_is_due = enough == 1 and work.pending(tx) and now().timestamp() - last["at"] > 3600
        if not (retry_is_due or (work.pending(tx) and activity.spoken_since(tx, last["message"]) >= enough)):
            return
    with db.write() as tx:
        started = (state.get(tx, "started") or last)["at"]
        if is_extracting(tx) or 0 <= now().timestamp() - started < _STARTING:
            return
        state.put(tx, "started", {"message": messages.last_id(tx), "at": now().timestamp()})
    command = [*PROGRAM, "hook", "extract", f"--scope={db.scope}"]
    location = db.backend.location
    where = str(location if isinstance(location, Path) else store._settings.db)
    nowhere = subprocess.DEVNULL
    subprocess.Popen(
        command,
        env=os.environ | {"FACTSTORE_DB": where},  # a URL's password must not show among the processes
        cwd=store._project.root,
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
    )


def extract(store: FactStore, payload: Payload, emit: Emit) -> None:
    """The detached process. It goes round again for what hooks stored meanwhile, and then ends."""
    for _ in range(3):
        store.extract(timeout=store._settings.timeout or 1800)
        with store._db.write() as tx:
            if messages.last_id(tx) == state.get(tx, "reported"):
                state.put(
                    tx, "started", {"message": messages.last_id(tx), "at": now().timestamp() - _STARTING}
                )
                return


HOOKS = {"session-start": session_start, "prompt": prompt, "stop": stop, "extract": extract}
