"""OpenAI's Agents SDK: a Session that remembers, with tools."""

import asyncio
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from factstore.errors import needs_extra
from factstore.ingest.reading import read_list, take_back
from factstore.integrations.tool_errors import unknown_arguments
from factstore.integrations.tools import Tools
from factstore.storage.tables import items as stored
from factstore.store import FactStore, runtime_of
from factstore.text.ids import new_id
from factstore.transcripts.entry import text_of
from factstore.transcripts.message_list import is_message

with needs_extra("openai-agents"):
    from agents import (
        Tool,
        ToolGuardrailFunctionOutput,
        ToolInputGuardrail,
        ToolInputGuardrailData,
        function_tool,
    )
    from agents.run import CallModelData, ModelInputData

__all__ = ["AgentSession"]


def _tool(function: Callable[..., str]) -> Tool:
    def check(call: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        known = inspect.signature(function).parameters
        if refusal := unknown_arguments(function.__name__, known, call.context.tool_arguments):
            return ToolGuardrailFunctionOutput.reject_content(f"Error: {refusal}")
        return ToolGuardrailFunctionOutput.allow()

    return function_tool(
        function,
        failure_error_function=lambda _, error: f"Error: {error}",
        tool_input_guardrails=[ToolInputGuardrail(check)],
    )


class AgentSession:
    """A Session of the Agents SDK. It gives items back as they were given, and also ingests them.

    Args:
        store: Its scope is the user's memory.
        session_id: The conversation's name.
    """

    session_settings = None

    def __init__(self, store: FactStore, session_id: str) -> None:
        self.session_id, self._store = session_id, store
        self._space = stored.of_session(session_id)

    def tools(self, *, read_only: bool = False) -> list[Tool]:
        """Give an agent the memory as tools.

        Args:
            read_only: Leave out the tools that write.

        Returns:
            The tools, for `Agent(tools=…)`.
        """
        return list(map(_tool, Tools(lambda _: self._store, self.session_id).functions(read_only=read_only)))

    async def with_memory(self, call: CallModelData[Any]) -> ModelInputData:
        """Add the context for the user's last words. Pass it as `RunConfig(call_model_input_filter=…)`.

        Args:
            call: What the SDK is about to send.

        Returns:
            The same input, with the context after the instructions.
        """
        given: Any = call.model_data
        asked = next(
            (text_of(item.get("content")) for item in reversed(given.input) if item.get("role") == "user"), ""
        )
        memory = await asyncio.to_thread(self._store.context, asked)
        return ModelInputData(given.input, "\n\n".join(filter(None, [given.instructions, str(memory)])))

    async def get_items(self, limit: int | None = None) -> list[Any]:
        """Fetch the conversation.

        Args:
            limit: Only the latest so many items.

        Returns:
            The items, oldest first.
        """

        def read() -> list[Any]:
            with runtime_of(self._store).db.read() as tx:
                return [item.value for item in stored.listed(tx, self._space, last=limit)]

        return await asyncio.to_thread(read)

    async def add_items(self, items: list[Any]) -> None:
        """Append to the conversation, and leave its messages pending for `extract`.

        Args:
            items: The new items.

        Raises:
            BadInputError: An item is not JSON.
        """

        def write() -> None:
            db = runtime_of(self._store).db
            with db.write() as tx:
                for item in items:
                    stored.put(tx, self._space, new_id(), item)
                read_list(replace(db, within=tx), filter(is_message, items), self.session_id, append=True)
            runtime_of(self._store).vectors.catch_up(db, "messages")

        await asyncio.to_thread(write)

    async def pop_item(self) -> Any:
        """Remove the latest item, and take back what was learned only from it.

        Returns:
            The item, or None if there is none.
        """

        def pop() -> Any:
            db = runtime_of(self._store).db
            with db.write() as tx:
                for item in stored.listed(tx, self._space, last=1):
                    stored.remove(tx, self._space, item.key)
                    take_back(replace(db, within=tx), filter(is_message, [item.value]), self.session_id)
                    return item.value
            return None

        return await asyncio.to_thread(pop)

    async def clear_session(self) -> None:
        """Remove every item. What was learned from them stays, until `forget(session=…)`."""

        def clear() -> None:
            with runtime_of(self._store).db.write() as tx:
                stored.remove(tx, self._space)

        await asyncio.to_thread(clear)
