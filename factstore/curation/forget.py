"""`forget`: removes text from the store, the global store and the files that factstore keeps current."""

from collections.abc import Iterable
from contextlib import closing

from factstore.curation import kept_files
from factstore.curation.erasing import (
    blank_replaced,
    erase_facts,
    erase_inherited_metadata,
    same_words_elsewhere,
    texts_of,
)
from factstore.curation.versions import Versions, other_versions
from factstore.errors import BadInputError, FactStoreError
from factstore.jobs import claims
from factstore.ledger.merging import Merge
from factstore.ledger.undoing import undo_events
from factstore.ledger.writer import Ledger
from factstore.project.places import global_store
from factstore.project.removals import forget_names
from factstore.recall.ids import fact_ids
from factstore.records import PROMOTED_FROM, Forgotten
from factstore.runtime import Runtime
from factstore.storage.database import Database, Tx, exists, open_backend
from factstore.storage.maintenance import traces
from factstore.storage.tables import episodes, events, facts, runs, sessions
from factstore.text.copies import copies_of
from factstore.text.ids import as_id
from factstore.text.normalise import session_name, storable

_LONGEST_NUMBER = 3  # digits. So short a number would often be the start of some fact's id by chance


def forget(
    runtime: Runtime, id: str | Iterable[str] | None, session: str | None, *, versions: bool
) -> Forgotten:
    db, project = runtime.db, runtime.project
    if (id is None) == (session is None):
        raise BadInputError("Name either a fact or a session to forget.")
    if versions and id is None:
        raise BadInputError("`versions` is for facts. Leave it out for a session.")
    given = [id] if isinstance(id, str) else list(id or ())
    session = None if session is None else session_name(session)
    with db.write() as tx:
        ledger = Ledger(tx, runs.single(tx, "forget"))
        for start in given:
            _check_means_a_fact(tx, str(start))
        named = [] if id is None else fact_ids(runtime, tx, given)
        ids = [facts.get(tx, each, hidden=True).id for each in named] or _taught_only_by(tx, str(session))
        others = other_versions(tx, named)
        if versions:
            ids += [fact.id for fact in others.facts]
        texts = texts_of(tx, ids)
        if versions:
            blank_replaced(tx, others.messages)
        if session is not None:
            erase_inherited_metadata(tx, session)
        erase_facts(ledger, ids, texts)
        if session is not None:
            _erase_session(ledger, session, ids)
        if any(texts):  # a model that is answering now may have been shown them
            claims.revoke_all(tx)
        # Before the commit: after it the text is unknown, and a second try could not find its copies.
        files, unfinished = kept_files.clean(tx, project, ids, texts, session)
        unfinished += same_words_elsewhere(tx, texts) + _forget_promoted(db, ids, texts)
    unfinished += forget_names(texts) + db.backend.purge()
    left, notes = Versions([], []) if versions else others, list(db.backend.after_forgetting)
    if left.messages:
        notes.append(
            "The message that taught it was edited, and its earlier text is still stored. "
            f"`factstore forget {' '.join(ids)} --versions` removes that too."
        )
    return Forgotten(ledger.run, ids, unfinished, notes, left.facts, files)


def _check_means_a_fact(tx: Tx, start: str) -> None:
    """What names something else could be the start of a fact's id by chance, and erasing is for good."""
    advice = "To forget a fact, give more of its id."
    if start.isdigit() and len(start) <= _LONGEST_NUMBER:
        raise BadInputError(f"{start} may be the number of a message or a proposal. {advice}")
    if sessions.exists(tx, storable(start)):
        raise BadInputError(f"{start} is a session, which `forget --session` erases. {advice}")


def _taught_only_by(tx: Tx, session: str) -> list[str]:
    stated = dict.fromkeys(event.subject for event in events.of_session(tx, session) if event.verb == "state")
    if not stated and not sessions.exists(tx, session):
        raise sessions.not_found(session)
    return [
        id
        for id in stated
        if all(e.session == session or e.undone_by for e in events.about(tx, [id]) if e.verb == "state")
    ]


def _erase_session(ledger: Ledger, session: str, forgotten: list[str]) -> None:
    tx = ledger.tx
    undo_events(tx, [e for e in events.of_session(tx, session) if e.subject not in forgotten], ledger.run)
    traces.erase_session(tx, session)
    episodes.decline(tx, session)
    Merge(tx, ledger.run).take_back(as_id("episode", session))  # so that other clones stop exporting it


def _forget_promoted(db: Database, ids: list[str], texts: list[str]) -> list[str]:
    """Forget the global facts that were promoted from only these facts. Return a line for each copy left."""
    if db.scope != "default" or db.backend.is_global:
        return []
    try:
        if not exists(global_store()):
            return []
        with closing(open_backend(global_store(), wait=db.backend.wait)) as backend:
            with Database(backend, "default", db.redact).write() as tx:
                changed, left = _erase_promoted(tx, {PROMOTED_FROM + id for id in ids}, texts)
            return left + (backend.purge() if changed else [])
    except FactStoreError as error:
        return [f"The global store may hold a copy. Look with `facts --global`. {error}"]


def _erase_promoted(tx: Tx, sources: set[str], texts: list[str]) -> tuple[bool, list[str]]:
    """Return whether anything was erased, and what is left."""
    copies = copies_of(texts)
    made = traces.erase_proposals(tx, lambda text: text in sources or bool(copies.search(text)))
    stated = [event for event in events.of_verb(tx, "state") if not event.undone_by]
    ours = {event.id for event in stated if event.evidence and event.evidence.quote in sources}
    promoted = {event.subject for event in stated if event.id in ours}
    shared = promoted & {event.subject for event in stated if event.id not in ours}
    if own := sorted(promoted - shared):
        erase_facts(Ledger(tx, runs.single(tx, "forget")), own, texts_of(tx, own))
    left = [
        f"The global fact {fact.id} says it too, from another source. Remove it with `forget --global {fact.id}`."
        for fact in facts.with_text(tx)
        if fact.id in shared or copies.search(fact.content)
    ]
    return bool(made or own), left
