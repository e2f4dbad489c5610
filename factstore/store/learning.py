"""The facade's methods that take conversations in, and those that put a model to work."""

import os
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, Unpack

from factstore.config import RunSettings
from factstore.jobs.claims import is_extracting
from factstore.models import specs
from factstore.models.specs import Spec
from factstore.project.locations import PathLike
from factstore.records import Answer, Compacted, Ingested, Report
from factstore.store.base import HasRuntime

if TYPE_CHECKING:
    from factstore.extraction.worker import Worker

Models = Spec | Sequence[Spec] | None
TaskState = Literal["running", "pending", "waiting"]


class Learning(HasRuntime):
    def ingest(
        self,
        source: os.PathLike[str] | Iterable[Any],
        session: str | None = None,
        *,
        append: bool = False,
        metadata: Mapping[str, Any] | None = None,
    ) -> Ingested:
        """Store a conversation, and leave what is new in it pending for `extract`. It needs no model.

        Args:
            source: The `Path` of a transcript or of a folder of them, or a list of messages. A list may be the
                whole history again.
            session: The conversation's name. Default: the one in the transcript, or the one that the list continues.
            append: Take every message of the list as new.
            metadata: Your own keys with JSON values, for the new messages and the facts that are learned from them.

        Returns:
            How many messages were new, and the lines that could not be read.

        Raises:
            BadInputError: `source` is a string, cannot be read, or is not a conversation, or `metadata` is not JSON.
        """
        from factstore.ingest.intake import ingest

        ingested = ingest(self._runtime.db, source, session, append=append, metadata=metadata)
        self._runtime.vectors.catch_up(self._runtime.db, "messages")
        return ingested

    def extract(
        self,
        model: Models = None,
        *,
        paths: PathLike | Iterable[PathLike] = (),
        session: str | Iterable[str] | None = None,
        discover: bool = False,
        since: str | date | None = None,
        retry: bool = False,
        dry_run: bool = False,
        episode_model: Models = None,
        judge: Models = None,
        cancel: threading.Event | None = None,
        progress: Callable[[int, int], object] | None = None,
        **settings: Unpack[RunSettings],
    ) -> Report:
        """Learn facts and episodes from all that is pending, or from the sessions that you choose.

        Args:
            model: A spec such as "ollama:qwen3:8b", a function (plain or async) from messages to the reply's text,
                or a list of those to try in turn. Default: the `model` setting.
            paths: Transcripts or folders to ingest first. Without `discover`, only their sessions are worked on.
            session: Work only on this session, or on these.
            discover: First ingest this project's sessions from the agents' own folders.
            since: Ingest only what was said since this date. With `discover`, later runs keep to it too, until
                you give an earlier date or "all".
            retry: Take up again the work that was parked after failing.
            dry_run: Store nothing and call no model. The report's `planned` has the requests.
            episode_model: The model for episodes. Default: `model`.
            judge: The model that settles doubts, or "none". One that you name sees every proposal. Default: `model`.
            cancel: Set it from another thread to end the run. What was committed stays.
            progress: Is called with the number of messages read so far, and the total.
            **settings: Settings for this run alone, such as `max_cost`.

        Returns:
            The report. A model's failure does not raise: it is in `errors`, and its work stays pending.

        Raises:
            BadInputError: A model, a date or a setting is not valid, or none of `paths` can be read.
            NotFoundError: There is no such session.
        """
        from factstore.extraction.options import ExtractOptions
        from factstore.extraction.run import extract

        options = ExtractOptions.of(
            self._runtime.settings,
            model,
            episode_model,
            judge,
            paths=paths,
            session=session,
            discover=discover,
            since=since,
            retry=retry,
            dry_run=dry_run,
            progress=progress,
        )
        return extract(self._runtime.for_one_run(settings), options, cancel)

    @property
    def extracting(self) -> bool:
        """Whether an extraction is running on this scope, in any process."""
        with self._runtime.db.read() as tx:
            return is_extracting(tx)

    def worker(self, model: Models = None, *, idle: float = 60) -> "Worker":
        """Start a thread that extracts in the background, for every scope.

        Args:
            model: As for `extract`.
            idle: Seconds of silence after which a session is read. One that has a window's worth is read at once.

        Returns:
            The worker. Close it, or leave its `with` block, before you close the store.

        Raises:
            BadInputError: The model is not valid.
        """
        from factstore.extraction.options import ExtractOptions
        from factstore.extraction.worker import Worker

        return Worker(self._runtime, ExtractOptions.of(self._runtime.settings, model), float(idle))

    def prune(
        self, section: str | None = None, ceiling: int | None = None, *, model: Models = None
    ) -> Report:
        """Have a model archive the least useful facts of each section that has too many.

        Args:
            section: Only this section.
            ceiling: The most facts that a section may keep. Default: the `ceilings` setting.
            model: As for `extract`. With none, nothing is archived.

        Returns:
            The report. `suggested` has the facts that would bring a section that is still too large to its ceiling.

        Raises:
            BadInputError: No ceiling is set, or there is no such section.
        """
        from factstore.extraction.pruning import prune

        return prune(self._runtime, specs.listed(model or self._runtime.settings.model), section, ceiling)

    def offload(self, messages: Iterable[Any], session: str | None = None) -> Compacted:
        """Replace old, long tool results by pointers, which `read` follows. Each tool keeps its newest three.

        Args:
            messages: In the shape of OpenAI's chat API or Anthropic's. They are ingested, and not changed.
            session: The conversation's name.

        Returns:
            The shortened messages, with their size before and after.

        Raises:
            BadInputError: One of them is not a message.
        """
        from factstore.agent.compaction.compact import offload

        return offload(self._runtime, messages, session)

    def ask(
        self,
        question: str,
        model: Models = None,
        *,
        budget: int = 2500,
        cancel: threading.Event | None = None,
    ) -> Answer:
        """Answer a question from memory, with a source for each claim. It stores nothing.

        Args:
            question: Plain text.
            model: Reads what was found, and may search twice more. As for `extract`.
            budget: The most tokens of facts and messages in one request, at 4 characters each.
            cancel: Set it from another thread to end the model's call.

        Returns:
            The `text` and its `citations`. If there is no model, or it fails, they are the best evidence.

        Raises:
            BadInputError: The question is empty or too long, or the budget is too small.
        """
        from factstore.agent.asking.ask import ask

        models = specs.listed(model or self._runtime.settings.model)
        return ask(self._runtime, question, models, budget, cancel)

    def compact(
        self,
        messages: Iterable[Any],
        model: Models = None,
        *,
        budget: int,
        session: str | None = None,
        fork: Callable[[list[dict[str, Any]]], str | Awaitable[str]] | None = None,
        keep_recent: int = 0,
        keep_files: int = 0,
        tasks: Mapping[str, TaskState] | None = None,
        tools: object = None,
        cancel: threading.Event | None = None,
    ) -> Compacted:
        """Shorten a live conversation: first by `offload`, then by a summary. What goes is ingested first.

        Args:
            messages: In the shape of OpenAI's chat API or Anthropic's. They are not changed.
            model: Writes the summary, if `fork` does not. As for `extract`.
            budget: The most tokens that the result may take.
            session: The conversation's name.
            fork: Your function that calls your own model with its usual system prompt and tools. It is tried
                first, since the provider's cache then pays for most of the request.
            keep_recent: How many tokens of the latest turns to keep as they are.
            keep_files: How many tokens of the files that the agent read last to attach to the summary.
            tasks: The state of each background task, by its name, for the summary to list.
            tools: Tool definitions, and all else that takes room beside the messages.
            cancel: Set it from another thread to end the model's call.

        Returns:
            The shortened messages. If they still do not fit, `fits` is false and `reason` says why.

        Raises:
            BadInputError: One of them is not a message, or a task's state is unknown.
        """
        from factstore.agent.compaction.compact import compact

        return compact(
            self._runtime,
            messages,
            specs.listed(model or self._runtime.settings.model),
            budget=budget,
            session=session,
            fork=fork,
            keep_recent=keep_recent,
            keep_files=keep_files,
            tasks=tasks or {},
            tools=tools,
            cancel=cancel,
        )
