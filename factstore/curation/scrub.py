"""`scrub`: blanks the secrets that a store took in before they were recognised."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from factstore.curation import kept_files
from factstore.jobs import claims
from factstore.project.edits import read
from factstore.project.root import Project
from factstore.records import BLANK, Scrubbed
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.maintenance import traces
from factstore.storage.tables import facts, scopes
from factstore.text.redaction import MARK, Redactor, is_distinctive, repeat_finder


def scrub(runtime: Runtime, *, dry_run: bool) -> Scrubbed:
    db, project = runtime.db, runtime.project
    with db.read() as tx:
        names = [name for name in scopes.every(tx) if name]
    rows: Counter[str] = Counter()
    secrets: set[str] = set()
    unfinished = []
    for name in names:
        scoped = replace(db, scope=name)
        with scoped.read() if dry_run else scoped.write() as tx:
            texts = list(traces.every_text(tx))
            found = {text[start:end] for _, text in texts for start, end in db.redact.spans(text)}
            spans = _finder(db.redact, found)
            rows.update(table for table, text in texts if found and spans(text))
            secrets |= found
            if found and not dry_run:
                _blank(tx, spans)
            unfinished += _files_with_secrets(tx, project, found)
    if dry_run:
        return Scrubbed(len(secrets), dict(rows), True, unfinished, [])
    notes = list(db.backend.after_forgetting) if secrets else []
    return Scrubbed(len(secrets), dict(rows), False, unfinished + db.backend.purge(), notes)


Spans = Callable[[str], list[tuple[int, int]]]


def _finder(redact: Redactor, secrets: set[str]) -> Spans:
    """Return a function that finds in a text both new secrets and the copies of known ones."""
    repeats = repeat_finder(secrets)
    return lambda text: redact.spans(text) + repeats(text)


def _blank(tx: Tx, spans: Spans) -> None:
    def blank(text: str) -> str:
        """The length is kept, so that pending windows and quotes keep their places."""
        for start, end in spans(text):
            text = text[:start] + BLANK * (end - start) + text[end:]
        return text

    traces.rewrite_notes(tx, blank)
    traces.rewrite_messages(tx, blank, seal=False)
    for fact in facts.with_text(tx):
        if (content := blank(fact.content)) != fact.content:
            facts.reword(tx, fact.id, re.sub(f"{BLANK}+", MARK, content))
    claims.revoke_all(tx)


def _files_with_secrets(tx: Tx, project: Project, secrets: set[str]) -> list[str]:
    blocks, synced = kept_files.find(tx, project)
    remedies = dict.fromkeys(blocks, "instructions --apply") | dict.fromkeys(synced, "sync")
    distinctive = [secret.encode() for secret in secrets if is_distinctive(secret)]
    return [
        f"{path} holds one of the secrets. Write it again with `factstore {remedy}`."
        for path, remedy in remedies.items()
        if distinctive and _holds_any(read(path), distinctive)
    ]


def _holds_any(content: bytes, secrets: list[bytes]) -> bool:
    return any(secret in content for secret in secrets)
