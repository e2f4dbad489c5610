"""The facade's reads. None needs a model."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

from factstore.agent.briefing.context import context
from factstore.ledger import reading
from factstore.project.locations import PathLike
from factstore.project.paths import in_hand
from factstore.recall import episodes as episode_search
from factstore.recall import facts as fact_search
from factstore.recall import messages as message_search
from factstore.recall.facts import Filter
from factstore.recall.ids import fact_id
from factstore.recall.query import Paging
from factstore.records import (
    Briefing,
    Edge,
    Episode,
    Fact,
    Handoff,
    Hit,
    Outcome,
    Page,
    Results,
    Role,
    SearchMode,
    Session,
    StatusFilter,
    Table,
    Why,
)
from factstore.records.shown import page_of, results_of
from factstore.storage.tables import facts, sessions
from factstore.storage.tables.lookup import Where
from factstore.store.base import HasRuntime
from factstore.text.metadata import Selector
from factstore.text.times import parse_range, parse_until


class Reading(HasRuntime):
    def get(self, id: str) -> Fact:
        """Fetch one fact.

        Args:
            id: The fact's id.

        Returns:
            The fact, whether it is active, superseded or archived.

        Raises:
            NotFoundError: There is no such fact, or it was undone or forgotten.
        """
        with self._runtime.db.read() as tx:
            return facts.get(tx, fact_id(self._runtime, tx, id))

    def facts(
        self,
        section: str | None = None,
        *,
        status: StatusFilter = "active",
        as_of: str | date | None = None,
        where: Mapping[str, Any] | None = None,
        since: str | date | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Results[Fact]:
        """List the facts.

        Args:
            section: Only those of this section.
            status: Only those with this status, or "all".
            as_of: A date. List the facts as they stood, going by what had been said until then.
            where: Only those with such metadata: a value, a list of values or a range for each key, as in
                `{"plan": ["pro", "team"], "seats": {"gte": 5, "lt": 50}}`.
            since: Only those said on or after this date, such as "2026-03-01" or "30d".
            limit: The most to return. Default: all. The result's `total` counts all of them.
            offset: How many to skip.

        Returns:
            The facts, oldest first.

        Raises:
            BadInputError: There is no such section or status, or a date or `where` cannot be read.
        """
        wanted = Filter.of(self._runtime.settings, status, section, *parse_range(since, None), where=where)
        until = None if as_of is None else parse_until(as_of)
        return results_of(Fact, fact_search.listed(self._runtime, wanted, until, limit, offset))

    def why(self, id: str) -> Why:
        """Show the evidence for a fact.

        Args:
            id: The fact's id. It may have been undone or forgotten.

        Returns:
            Its events, with who said what and when, and its other versions.

        Raises:
            NotFoundError: There is no such fact.
        """
        with self._runtime.db.read() as tx:
            return reading.why(tx, fact_id(self._runtime, tx, id))

    def edges(self, id: str | None = None, *, limit: int | None = None, offset: int = 0) -> Results[Edge]:
        """List the edges between active facts.

        Args:
            id: Only the edges of this fact.
            limit: The most to return. Default: all. The result's `total` counts all of them.
            offset: How many to skip.

        Returns:
            The edges. Each has followed its facts to their current versions.

        Raises:
            NotFoundError: There is no such fact.
        """
        with self._runtime.db.read() as tx:
            found = reading.live_edges(tx, id and fact_id(self._runtime, tx, id))
        return page_of(results_of(Edge, found), limit, offset)

    def neighbours(
        self, id: str, depth: int = 1, *, limit: int | None = None, offset: int = 0
    ) -> Results[Fact]:
        """Follow edges from a fact, in both directions.

        Args:
            id: The fact to start from.
            depth: How many edges away to go.
            limit: The most to return. Default: all. The result's `total` counts all of them.
            offset: How many to skip.

        Returns:
            The facts that were reached, nearest first. `via` is the edge that led to each.

        Raises:
            NotFoundError: There is no such fact.
        """
        with self._runtime.db.read() as tx:
            found = reading.neighbours(tx, fact_id(self._runtime, tx, id), depth)
        return page_of(results_of(Fact, found), limit, offset)

    def episodes(
        self,
        query: str | None = None,
        *,
        outcome: Outcome | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> Results[Episode]:
        """List the story of each session.

        Args:
            query: Only the episodes that have some of its words, or in whose session a tool failed with them.
            outcome: Only those with this outcome: "succeeded", "failed" or "unknown".
            limit: The most to return. Default: all. The result's `total` counts all of them.
            offset: How many to skip.

        Returns:
            The episodes, newest first, or with a query best match first.

        Raises:
            BadInputError: There is no such outcome.
        """
        return page_of(
            results_of(Episode, episode_search.search(self._runtime, query, outcome)), limit, offset
        )

    def sessions(self, *, limit: int | None = None, offset: int = 0) -> Results[Session]:
        """List the stored conversations.

        Args:
            limit: The most to return. Default: all. The result's `total` counts all of them.
            offset: How many to skip.

        Returns:
            The sessions, newest first.
        """
        with self._runtime.db.read() as tx:
            return page_of(results_of(Session, sessions.listed(tx)), limit, offset)

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        section: str | None = None,
        status: StatusFilter = "active",
        since: str | date | None = None,
        until: str | date | None = None,
        connected: bool = False,
        include_global: bool = False,
        mode: SearchMode = "both",
        offset: int = 0,
        total: bool = False,
        path: PathLike | None = None,
        where: Mapping[str, Any] | None = None,
    ) -> Results[Fact]:
        """Find the facts that are relevant to a query.

        Args:
            query: Plain text. Nothing in it needs escaping.
            limit: The most facts to return.
            section: Only those of this section.
            status: Only those with this status, or "all".
            since: Only those said on or after this date, such as "2026-03-01" or "30d".
            until: Only those said on or before this date.
            connected: Add the facts that an edge ties to a hit.
            include_global: Search your global store too.
            mode: Search by "words", by "meaning", or by "both" where there is an embedder.
            offset: How many of the best matches to skip.
            total: Count the matches, up to 10,000, and give that as the result's `total`.
            path: The file or folder in hand. Its facts rank higher, and those for other folders lower.
            where: Only those with such metadata, as for `facts`.

        Returns:
            The facts, best match first. One that was not found directly says how in `via`.
            If the embedder could not be used, the result's `note` says why.

        Raises:
            BadInputError: There is no such section, status or mode, or a date or `where` cannot be read.
        """
        wanted = Filter.of(self._runtime.settings, status, section, *parse_range(since, until), where=where)
        found = fact_search.recall(
            self._runtime,
            query,
            Paging(limit, offset, total),
            replace(wanted, in_hand=in_hand(self._runtime.working_tree, path)),
            mode,
            connected=connected,
            include_global=include_global,
        )
        return results_of(Fact, found)

    def search(
        self,
        query: str,
        limit: int = 10,
        *,
        regex: bool = False,
        role: Role | None = None,
        session: str | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        dropped: bool = False,
        around: int = 0,
        mode: SearchMode = "both",
        offset: int = 0,
        total: bool = False,
        where: Mapping[str, Any] | None = None,
    ) -> Results[Hit]:
        """Search the stored messages, tool output included, and the notes.

        Args:
            query: Plain text, or with `regex` a regular expression.
            limit: The most messages to return.
            regex: Take the query as a regular expression.
            role: Only the messages of this role.
            session: Only those of this session.
            since: Only those said on or after this date, such as "2026-03-01" or "30d".
            until: Only those said on or before this date.
            dropped: Only those that compaction took out of a live conversation.
            around: How many messages before and after each hit to include.
            mode: Search by "words", by "meaning", or by "both" where there is an embedder.
            offset: How many of the best matches to skip.
            total: Count the matches, up to 10,000, and give that as the result's `total`.
            where: Only those that were ingested with such metadata, as for `facts`.

        Returns:
            The messages, best match first, or with `regex` newest first.
            If the embedder could not be used, the result's `note` says why.

        Raises:
            BadInputError: There is no such role or mode, a filter cannot be read, or the pattern is invalid or too slow.
        """
        wanted = Where(role, session, *parse_range(since, until), dropped, metadata=Selector.of(where))
        find = message_search.search_regex if regex else message_search.search
        return results_of(Hit, find(self._runtime, query, mode, Paging(limit, offset, total), wanted, around))

    def read(self, id: int | str, page: int = 1) -> Page:
        """Read a long message, page by page.

        Args:
            id: The id of a search hit, or the one in a pointer that `offload` left.
            page: Which 8,000 characters to return, counting from 1.

        Returns:
            The page, with the number of pages.

        Raises:
            NotFoundError: There is no such message or page.
        """
        return message_search.read(self._runtime, id, page)

    def context(
        self,
        query: str | None = None,
        budget: int = 1000,
        *,
        exclude_session: str | None = None,
        path: PathLike | None = None,
        include_scope: str | None = None,
        where: Mapping[str, Any] | None = None,
    ) -> Briefing:
        """Gather what is remembered about a task, for a prompt.

        Args:
            query: The task. Without one, you get the project's briefing.
            budget: The most tokens to use, at 4 characters each.
            exclude_session: Quote nothing from this session, such as the one that is in the prompt already.
            path: The file or folder in hand. Its facts come first, and those for other folders last.
            include_scope: A scope that all users share, such as a handbook. Its rules and its relevant facts
                are added, but none of its messages.
            where: Only the facts and messages with such metadata, as for `facts`. What always holds stays if it
                has none of those keys, and a person's constraints and pinned facts stay in any case.

        Returns:
            A briefing, whose `str()` goes into the prompt. It is empty if there is nothing to say.
            In a project's default scope it has facts of your global store too.
        """
        return context(self._runtime, query or "", budget, exclude_session, path, include_scope, where)

    def handoff(self) -> Handoff:
        """Sum up where work left off in this worktree, from the messages, the notes and git.

        Returns:
            The task and its age, the changed files, the open failures and the to-dos.
        """
        from factstore.agent.handoff import handoff

        return handoff(self._runtime)

    def sql(self, query: str, *, limit: int | None = None) -> Table:
        """Run one SELECT over read-only views of this scope. SQLite only.

        Args:
            query: The statement.
            limit: The most rows to return. Default: all.

        Returns:
            The columns and the rows. `cut_short` says whether `limit` left any out.

        Raises:
            BadInputError: The statement is invalid, too slow or too large, or the store is on PostgreSQL.
        """
        from factstore.storage import user_sql

        return user_sql.query(self._runtime.db, query, limit)
