"""What an agent tells a hook, and the form in which it takes the answer. Agents differ in both.

The first look uses it, so it needs the standard library alone, and imports late what few hooks need.
"""

import json
import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from factstore.project.root import Project, folder_for_hooks
from factstore.storage.hook_queries import Audience, HookQueries

if TYPE_CHECKING:
    from factstore.agent.tool_match import ToolCall

# The hooks that an agent runs, each with the name of Claude Code's event.
HOOKS = {
    "session-start": "SessionStart",
    "subagent-start": "SubagentStart",
    "prompt": "UserPromptSubmit",
    "tool": "PreToolUse",
    "stop": "Stop",
}
HOOK_SECONDS = 8  # under the shortest timeout that `install` writes for a hook that answers
_VS_CODE_FOLDER = "github.copilot-chat"
_GEMINI_EVENTS = ("BeforeAgent", "AfterTool")


class Event(NamedTuple):
    """A hook's input."""

    agent: str | None  # "cursor" or "copilot"; None for those that follow Claude Code
    name: str  # as the agent spells it
    session: str
    subagent: str  # its id, if the event is a subagent's
    summary: str  # tells one compression of the chat from the next, where no event announces them
    folder: str | None  # in the project
    cwd: str | None  # where a tool's relative paths start
    transcript: Path | None
    prompt: str
    arguments: object  # of a tool call
    source: str  # why the session started

    @classmethod
    def of(cls, raw: bytes, agent: str | None) -> Self:
        """Read the input. Without `agent`, tell it from the input: Cursor and Copilot run Claude Code's hooks too."""
        payload = json.loads(raw.strip() or b"{}")
        if not isinstance(payload, dict):
            raise ValueError("its input is not a JSON object")

        def text(*keys: str) -> str:
            return next((str(payload[key]) for key in keys if payload.get(key)), "")

        name, transcript = text("hook_event_name", "hookEventName"), text("transcript_path", "transcriptPath")
        if "cursor_version" in payload or "workspace_roots" in payload:
            agent = agent or "cursor"
        elif _VS_CODE_FOLDER in transcript.lower():
            agent = agent or "copilot"
        session = text("conversation_id", "session_id", "sessionId") or "unnamed"
        path = Path(transcript).expanduser() if transcript else None
        cwd = _first_folder(payload.get("cwd"))
        start = _first_folder(os.environ.get("CLAUDE_PROJECT_DIR"), *payload.get("workspace_roots", ()))
        return cls(
            agent=agent,
            name=name,
            session=session,
            subagent=text("agent_id"),
            summary=_last_summary(path) if path and name in _GEMINI_EVENTS else "",
            folder=folder_for_hooks(start if start and (not cwd or _has_left(start, cwd)) else cwd),
            cwd=cwd or start,
            transcript=_copilot_transcript(path, session) if agent == "copilot" else path,
            prompt=text("prompt"),
            arguments=payload.get("tool_input") or payload.get("toolArgs"),
            source=text("source"),
        )

    @property
    def ends_session(self) -> bool:
        return self.name.lower() == "sessionend"

    @property
    def audience(self) -> Audience:
        return Audience(self.session, self.subagent or self.summary)

    def needs_briefing(self, store: HookQueries) -> bool:
        """Tell whether the chat was compressed, and has had no briefing since."""
        return bool(self.summary) and not store.was_given_anything() and store.has_more_to_give()

    def needs_global_rules(self, store: HookQueries) -> bool:
        """Tell the same for a project that has nothing to give. `store` is the global one."""
        return bool(self.summary) and not store.was_given_anything() and store.has_rules()

    def tool_call(self, project: Project) -> "ToolCall":
        from factstore.agent.tool_match import ToolCall

        return ToolCall.of(self.arguments, Path(self.cwd or ".").absolute(), project)

    def takes_answer(self, hook: str) -> bool:
        """Cursor runs Claude Code's hooks before a tool call or a subagent, but takes only a permission there."""
        is_gate = hook == "subagent-start" or (hook == "tool" and self.name.lower() != "posttooluse")
        return not (self.agent == "cursor" and is_gate)

    def answer(self, hook: str, context: str) -> dict[str, Any]:
        """Return the output that adds `context` to the agent's. It never holds a decision on a permission."""
        if self.agent == "cursor":
            return {"additional_context": context} | ({"continue": True} if hook == "prompt" else {})
        specific = {"hookEventName": self.name or HOOKS[hook], "additionalContext": context}
        # Copilot's command line reads the outer key, and VS Code the inner one. Codex refuses an extra key.
        outer = {"additionalContext": context} if self.agent == "copilot" else {}
        return {**outer, "hookSpecificOutput": specific}


def _first_folder(*names: object) -> str | None:
    return next((name for name in names if isinstance(name, str) and os.path.isdir(name)), None)


def _has_left(start: str, cwd: str) -> bool:
    """Tell whether a session has stepped out of a project with a store, to which it still belongs."""
    if start == cwd:
        return False
    project = Project(start)
    return os.path.exists(project.store) and not project.owns(os.path.abspath(cwd))


def _last_summary(transcript: Path) -> str:
    """Return a mark of Gemini CLI's latest summary. Its PreCompress event comes at every turn, so it cannot tell."""
    chat = transcript.read_bytes() if transcript.is_file() else b""
    end = chat.rfind(b"</state_snapshot>")
    start = chat.rfind(b"<state_snapshot>", 0, max(end, 0))
    return f"summary {zlib.crc32(chat[start:end]):08x}" if start >= 0 else ""


def _copilot_transcript(named: Path | None, session: str) -> Path:
    if named is None:  # the command line names it only at the end of a turn
        from factstore.agents import COPILOT_SESSIONS

        return COPILOT_SESSIONS.path(os.environ) / session / "events.jsonl"
    if named.parent.parent.name.lower() == _VS_CODE_FOLDER:
        # That is a second record of the chat which `extract` finds. Reading both would store it twice.
        return named.parent.parent.parent / "chatSessions" / named.name
    return named
