"""`store.scopes`: lists and counts the scopes of a store, merges two, and erases one."""

from dataclasses import dataclass, replace

from factstore.apply import held
from factstore.curation import kept_files
from factstore.errors import BadInputError
from factstore.ledger.writer import refold
from factstore.project import instruction_block
from factstore.records import Forgotten, Merged, Results, ScopeStatus
from factstore.records.shown import page_of, results_of
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.maintenance.joining import Join
from factstore.storage.tables import facts, messages, proposals, scopes, sessions, work


def _status(tx: Tx) -> ScopeStatus:
    return ScopeStatus(
        scope=tx.scope,
        facts=facts.count(tx, "active"),
        sessions=sessions.count(tx),
        messages=messages.count(tx),
        pending=work.pending(tx),
        parked=work.parked(tx),
        held=len(held.waiting(tx, proposals.held(tx))),
        last_message_at=scopes.last_message_at(tx),
    )


@dataclass(frozen=True, slots=True)
class Scopes:
    """All scopes of a store. A scope keeps one user's or tenant's memory apart from the others'."""

    _runtime: Runtime

    def list(self, *, limit: int | None = None, offset: int = 0) -> Results[str]:
        """List the scopes that hold anything.

        Args:
            limit: The most scopes to return. Default: all.
            offset: How many to skip.

        Returns:
            Their names, in order. The result's `total` counts all of them.
        """
        with self._runtime.db.read() as tx:
            return page_of(Results(scopes.listed(tx)), limit, offset)

    def status(self, *, limit: int | None = None, offset: int = 0) -> Results[ScopeStatus]:
        """Count what each scope holds, and what waits in it.

        Args:
            limit: The most scopes to return. Default: all.
            offset: How many to skip.

        Returns:
            A row for each scope, in the order of `list`. The result's `total` counts all scopes.
        """
        with self._runtime.db.read() as tx:
            names = page_of(Results(scopes.listed(tx)), limit, offset)
            page = results_of(ScopeStatus, (_status(replace(tx, scope=name, branch=None)) for name in names))
        page.total = names.total
        return page

    def merge(self, scope: str, into: str) -> Merged:
        """Move all of a scope into another, such as a guest's into their account's. This cannot be undone.

        The facts keep their evidence and runs, and what was pending stays so. A fact that both have becomes one.

        Args:
            scope: The scope to empty. If it is empty already, nothing happens.
            into: The scope that gets it. A session whose name is taken there gets " (2)" after it.

        Returns:
            How much was moved.

        Raises:
            BadInputError: A name is not valid, or the two are the same.
        """
        if scope == into:
            raise BadInputError(f"The scope {scope!r} cannot be merged into itself. Name two scopes.")
        source, target = (self._runtime.scoped(name).db for name in (scope, into))
        with source.write_all_scopes() as tx:
            moved, there = _status(tx), replace(tx, scope=into)
            join = Join(tx, there)
            join.run()
            for id in join.fact_ids.values():
                refold(there, id)
            scopes.erase(tx)
        self._runtime.vectors.catch_up(target)
        return Merged(scope, into, moved.facts, moved.sessions, moved.messages)

    def erase(self, scope: str) -> Forgotten:
        """Remove all of a scope from the store. This cannot be undone.

        Args:
            scope: The scope's name.

        Returns:
            The ids of its facts. `unfinished` names each place where their text may be left.

        Raises:
            BadInputError: The name is not valid.
        """
        with replace(self._runtime.db, scope=scope).write() as tx:
            ids = [fact.id for fact in facts.listed(tx, facts.statuses("all"))]
            blocks, synced = kept_files.find(tx, self._runtime.project)
            emptied = (instruction_block.without(path, lambda _: True) for path in blocks)
            left = [*(edit.path for edit in emptied if edit.old != edit.new), *synced]
            scopes.erase(tx)
        unfinished = [f"{path} may hold the scope's facts. Delete them there." for path in left]
        backend = self._runtime.db.backend
        return Forgotten("", ids, unfinished + backend.purge(), list(backend.after_forgetting))
