"""What is asked of a store after a fault."""

from collections import Counter
from typing import NamedTuple

from factstore import FactStore
from factstore.project.places import global_store
from factstore.storage.database import exists
from helpers import run_sql


class Outcome(NamedTuple):
    """What one trial found wrong. All is empty if it passed."""

    unsound: list[str]  # the store does not verify, or a process crashed or hung
    lost: list[str]  # writes that had returned
    unlike_calm: list[str]  # how it differs in the end from a store that met no fault


def unsound(store):
    return store.status(probe=False, verify=True).faults


def _standing(fact, successor):
    return fact.status, successor


def memory(db, standing=_standing):
    """All that a user can see in any scope, without the ids and times that differ from run to run."""
    with FactStore(db, read_only=True) as store:
        seen = {"faults": unsound(store)}
        for scope in store.scopes.status():
            seen[scope.scope, "counts"] = scope.facts, scope.pending, scope.parked, scope.held
            seen |= {
                (scope.scope, *key): value for key, value in _of_scope(store.scoped(scope.scope), standing)
            }
    seen["messages"] = Counter(run_sql(db, "SELECT scope, session, kind, text FROM messages"))
    if exists(global_store()):
        with FactStore(global_store(), read_only=True) as store:
            seen |= {("global", *key): value for key, value in _of_scope(store, standing) if value}
    return seen


def _of_scope(store, standing):
    facts = store.facts(status="all")
    text = {fact.id: fact.content for fact in facts}
    if doubled := [content for content, times in Counter(text.values()).items() if times > 1]:
        yield ("doubled",), doubled
    for fact in facts:
        state = standing(fact, text.get(fact.superseded_by)), fact.reinforcements, fact.pinned
        place = fact.section, fact.path, fact.branch
        yield ("fact", fact.content), (*state, *place, _once_only(store.why(fact.id).events))
    for episode in store.episodes():
        yield ("episode", episode.session), (episode.title, episode.author, episode.outcome)
    for session in store.sessions():
        yield ("session", session.id), (session.user_messages, session.tool_calls)
    yield ("edges",), sorted((text[e.source], text[e.target], e.reinforcements) for e in store.edges())


def _once_only(events):
    """The events that no rerun may repeat. A person who gives a command again does add another."""
    return sorted(
        event.verb
        for event in events
        if not event.undone_by
        if event.imported or event.verb == "merge" or (event.evidence and event.verb == "state")
    )


def differences(found, wanted):
    keys = [key for key in found | wanted if found.get(key) != wanted.get(key)]
    return [f"{key}: {found.get(key)!r:.300} for {wanted.get(key)!r:.300}" for key in keys]
