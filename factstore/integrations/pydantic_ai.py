"""pydantic-ai: a toolset, and a history processor."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from factstore.errors import needs_extra
from factstore.integrations.tool_errors import failing_as, unknown_arguments
from factstore.integrations.tools import Tools
from factstore.store import FactStore
from factstore.text import wrapper
from factstore.transcripts.entry import text_of

with needs_extra("pydantic-ai"):
    from pydantic_ai import FunctionToolset, RunContext, ToolFailed, ToolsetTool
    from pydantic_ai.messages import ModelMessage, ModelRequest, UserPromptPart

__all__ = ["history_processor", "toolset"]


@dataclass(frozen=True, slots=True)
class _NamingValidator:
    """pydantic-ai refuses an unknown argument, and this also names the right ones.

    A bad call is a failed result, since pydantic-ai ends the run once a tool has used up its retries.
    """

    tool: ToolsetTool[Any]

    def validate_json(self, input: str | bytes | bytearray, **options: Any) -> Any:
        return self._checked(self.tool.args_validator.validate_json, input, options)

    def validate_python(self, input: Any, **options: Any) -> Any:
        return self._checked(self.tool.args_validator.validate_python, input, options)

    def _checked(self, validate: Callable[..., Any], given: object, options: dict[str, Any]) -> Any:
        known = self.tool.tool_def.parameters_json_schema["properties"]
        if refusal := unknown_arguments(self.tool.tool_def.name, known, given):
            raise ToolFailed(refusal)
        try:
            return validate(given, **options)
        except ValidationError as error:
            raise ToolFailed(error.json(include_url=False)) from error


class _Toolset(FunctionToolset[Any]):
    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await super().get_tools(ctx)
        return {name: replace(tool, args_validator=_NamingValidator(tool)) for name, tool in tools.items()}


def toolset(store: FactStore, session: str = "agent", *, read_only: bool = False) -> FunctionToolset[Any]:
    """Give an agent the memory as tools.

    Args:
        store: The tools see only its scope.
        session: The conversation's name. A fact that the agent repeats within it counts once.
        read_only: Leave out the tools that write.

    Returns:
        The toolset, for `Agent(toolsets=…)`.
    """
    functions = Tools(lambda _: store, session).functions(read_only=read_only)
    return _Toolset([failing_as(ToolFailed, function) for function in functions])


def history_processor(
    store: FactStore, session: str | None = None, budget: int = 1000
) -> Callable[[list[ModelMessage]], list[ModelMessage]]:
    """Make a function that stores the history, and puts the context before the user's last words.

    Args:
        store: Its scope is the user's memory.
        session: The conversation's name.
        budget: The most tokens of context.

    Returns:
        The function, for `ProcessHistory`.
    """

    def process(messages: list[ModelMessage]) -> list[ModelMessage]:
        messages = [_without_memory(message) for message in messages]  # its result is the next call's history
        for n, message in reversed(list(enumerate(messages))):
            asked = [part for part in message.parts if isinstance(part, UserPromptPart)]
            if asked and isinstance(message, ModelRequest):
                if memory := str(store.context(text_of(asked[-1].content), budget)):
                    at = message.parts.index(asked[0])
                    messages[n] = replace(
                        message, parts=[*message.parts[:at], UserPromptPart(memory), *message.parts[at:]]
                    )
                break
        store.ingest(messages, session)
        return messages

    return process


def _without_memory(message: ModelMessage) -> ModelMessage:
    if not isinstance(message, ModelRequest):
        return message
    parts = [
        p
        for p in message.parts
        if not (isinstance(p, UserPromptPart) and str(p.content).startswith(f"<{wrapper.TAG}>"))
    ]
    return replace(message, parts=parts or message.parts)
