"""Processes to break things in, and what is asked of a store afterwards."""

import multiprocessing
import secrets
import shutil
from pathlib import Path

from factstore import FactStore
from helpers import cli, stored_messages

FORK = multiprocessing.get_context("fork")  # with everything imported, so that a kill lands in the work


def new_store(like=None):
    db = Path(secrets.token_hex(6), "memory.db").absolute()
    db.parent.mkdir()
    if like and like.exists():
        shutil.copy(like, db)
    return db


def started(function, *arguments):
    process = FORK.Process(target=function, args=arguments)
    process.start()
    return process


def memory(db):
    """All that a user can see, without the ids and times that differ from run to run."""
    with FactStore(db, read_only=True) as store:
        text = {fact.id: fact.content for fact in store.facts(status="all")}

        def standing(fact):
            evidence = [
                e.evidence.quote
                for e in store.why(fact.id).events
                if e.evidence and not e.undone_by and e.verb == "state"
            ]
            return (
                fact.status,
                fact.reinforcements,
                fact.pinned,
                text.get(fact.superseded_by),
                sorted(evidence),
            )

        facts = store.facts(status="all")
        status = store.status(probe=False)
        return {
            **{("fact", fact.content): standing(fact) for fact in facts},
            **{("episode", e.session): (e.title, e.author) for e in store.episodes()},
            **{("session", s.id): (s.user_messages, s.tool_calls) for s in store.sessions()},
            "edges": sorted((text[e.source], text[e.target], e.reinforcements) for e in store.edges()),
            "counts": (len(facts), status.messages, status.pending, status.parked, status.held),
            "messages": sorted(stored_messages(db)) if status.messages else [],
        }


def unsound(db, *, may_be_absent=False):
    done = cli("status", "--verify", "--db", db)
    return done.exit_code and not (may_be_absent and "no store" in done.output) and done.output


def differences(found, wanted):
    keys = [key for key in {*found, *wanted} if found.get(key) != wanted.get(key)]
    return [f"{key}: {found.get(key)!r:.200} for {wanted.get(key)!r:.200}" for key in keys[:3]]
