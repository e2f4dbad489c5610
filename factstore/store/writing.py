"""The facade's direct writes."""

from collections.abc import Mapping
from typing import Any, overload

from factstore.apply import direct
from factstore.project.locations import PathLike
from factstore.records import Edge, Episode, Fact, Note, NoteKind, Outcome, Results
from factstore.store.base import HasRuntime
from factstore.text.times import Expiry

Ids = list[str] | tuple[str, ...]


class Writing(HasRuntime):
    def remember(
        self,
        content: str,
        section: str | None = None,
        *,
        session: str | None = None,
        path: PathLike | None = None,
        branch: str | None = None,
        expires: Expiry | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Fact:
        """Store a fact, or reinforce the one that says the same.

        Args:
            content: One line of up to 10,000 characters. Secrets in it are redacted.
            section: Such as "Decisions", in any letter case. Default: the first section.
            session: The conversation that it comes from. Each session reinforces a fact only once.
            path: The file, folder or glob that it is for, such as "apps/web" or "**/*.sql". The same text
                for another path is another fact. Default: the whole project.
            branch: The open git branch to which it is confined until that is merged. Default: it holds on all.
            expires: Its last day or moment, such as "2027-01-31" (UTC unless it says otherwise), or a time from
                now, such as "30d". After that it leaves `recall` and `context`. Default: never.
            metadata: Your own keys with JSON values, for `where`. Secrets in them are redacted.

        Returns:
            The new fact, or the reinforced one.

        Raises:
            BadInputError: The text is empty or too long, or another argument is not valid.
        """
        return direct.remember(
            self._runtime, content, section, session, path, branch, expires=expires, metadata=metadata
        )

    def supersede(
        self,
        id: str,
        content: str,
        section: str | None = None,
        *,
        path: PathLike | None = None,
        branch: str | None = None,
        expires: Expiry | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Fact:
        """Replace a fact, and keep the old one as its earlier version.

        Args:
            id: The fact to replace.
            content: The new text.
            section: Default: that of the old fact.
            path: Default: that of the old fact. The project's root makes it a fact for everywhere.
            branch: Replace it only on this open git branch, until that is merged. Default: wherever it holds.
            expires: As for `remember`, or "never". Default: that of the old fact, unless it has passed.
            metadata: Keys to add to those of the old fact, or to change.

        Returns:
            The new fact.

        Raises:
            NotFoundError: There is no such fact.
            BadInputError: The text is empty or too long, or another argument is not valid.
        """
        return direct.supersede(
            self._runtime, id, content, section, path, branch, expires=expires, metadata=metadata
        )

    def move(self, id: str, section: str | None = None, *, path: PathLike | None = None) -> Fact:
        """Correct a fact's section or path. It keeps its id, its evidence and its dates, and is not reinforced.

        Args:
            id: The fact to correct.
            section: Its new section.
            path: The file, folder or glob that it is for. The project's root makes it a fact for everywhere.

        Returns:
            The corrected fact.

        Raises:
            NotFoundError: There is no such fact.
            BadInputError: Neither is given, there is no such section, the path is outside the project, or
                another fact says the same for that path.
        """
        return direct.move(self._runtime, id, section, path)

    @overload
    def archive(self, id: str) -> Fact: ...
    @overload
    def archive(self, id: Ids) -> Results[Fact]: ...
    def archive(self, id: str | Ids) -> Fact | Results[Fact]:
        """Retire a fact that no longer holds. It is kept, and comes back if it is said again.

        Args:
            id: The fact to retire, or a list of ids, which is one run.

        Returns:
            The archived fact. For a list, a list of them.

        Raises:
            NotFoundError: There is no such fact.
        """
        return direct.mark(self._runtime, "archive", id)

    @overload
    def unarchive(self, id: str) -> Fact: ...
    @overload
    def unarchive(self, id: Ids) -> Results[Fact]: ...
    def unarchive(self, id: str | Ids) -> Fact | Results[Fact]:
        """Bring an archived fact back.

        Args:
            id: The archived fact, or a list of ids, which is one run.

        Returns:
            The fact, active again. For a list, a list of them.

        Raises:
            NotFoundError: There is no such fact.
        """
        return direct.mark(self._runtime, "unarchive", id)

    @overload
    def pin(self, id: str) -> Fact: ...
    @overload
    def pin(self, id: Ids) -> Results[Fact]: ...
    def pin(self, id: str | Ids) -> Fact | Results[Fact]:
        """Keep a fact in every context. A pinned fact does not decay, and no model retires it.

        Args:
            id: The fact to pin, or a list of ids, which is one run.

        Returns:
            The pinned fact. For a list, a list of them.

        Raises:
            NotFoundError: There is no such fact.
        """
        return direct.mark(self._runtime, "pin", id)

    @overload
    def unpin(self, id: str) -> Fact: ...
    @overload
    def unpin(self, id: Ids) -> Results[Fact]: ...
    def unpin(self, id: str | Ids) -> Fact | Results[Fact]:
        """Make a pinned fact an ordinary one.

        Args:
            id: The pinned fact, or a list of ids, which is one run.

        Returns:
            The fact, no longer pinned. For a list, a list of them.

        Raises:
            NotFoundError: There is no such fact.
        """
        return direct.mark(self._runtime, "unpin", id)

    def connect(self, source: str, target: str, relation: str, description: str = "") -> Edge:
        """Relate two active facts. Doing so again reinforces the edge.

        Args:
            source: The id of the fact where the edge starts.
            target: The id of the fact where it ends.
            relation: A verb phrase, such as "depends_on".
            description: More about how they are related.

        Returns:
            The edge.

        Raises:
            NotFoundError: One of the facts does not exist.
            BadInputError: They are not two active facts, or the relation is empty or too long.
        """
        return direct.connect(self._runtime, source, target, relation, description)

    def note(self, kind: NoteKind, text: str) -> Note:
        """Add a line to the handoff.

        Args:
            kind: A "decision" or a "constraint" is stored as a fact. "resolved" closes the failure or to-do
                that shares most of its words.
            text: Up to 1,000 characters.

        Returns:
            The note, with the id of its fact if it became one.

        Raises:
            BadInputError: There is no such kind, or the text is empty or too long.
        """
        return direct.note(self._runtime, kind, text)

    def set_outcome(self, session: str, outcome: Outcome) -> Episode:
        """Record how a session ended. No model overwrites it, and `context` marks the claims of a failed one.

        Args:
            session: A session that was ingested. If it has no episode yet, it gets one from the template.
            outcome: "succeeded", "failed" or "unknown".

        Returns:
            The session's episode, with its outcome and its lessons.

        Raises:
            NotFoundError: There is no such session.
            BadInputError: There is no such outcome.
        """
        from factstore.curation.outcomes import set_outcome

        return set_outcome(self._runtime, session, outcome)
