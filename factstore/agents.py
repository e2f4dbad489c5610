"""The table of coding agents: where each keeps its transcripts and its settings.

To add an agent, add a row. If its transcripts have a new format, add a reader to transcripts/ too.
"""

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple


class Place(NamedTuple):
    """A path that starts at the value of a variable, or else at a default. Extend it with `/`."""

    variable: str
    default: "str | Place"
    below: "tuple[str | Place, ...]" = ()

    def __truediv__(self, part: "str | Place") -> "Place":
        return self._replace(below=(*self.below, part))

    def path(self, variables: Mapping[str, str]) -> Path:
        parts = (variables.get(self.variable) or self.default, *self.below)
        return Path(*(p.path(variables) if isinstance(p, Place) else Path(p).expanduser() for p in parts))

    def variables(self) -> Iterator[str]:
        """Yield the name of each variable that can move this path."""
        yield self.variable
        for part in (self.default, *self.below):
            if isinstance(part, Place):
                yield from part.variables()


class McpSettings(NamedTuple):
    """Where an agent lists its MCP servers, and what an entry looks like."""

    file: Place
    key: str = "mcpServers"
    type: str = ""  # the entry's `type`, if it needs one
    separate_args: bool = True  # else `command` is a list that includes the arguments
    preferred_suffix: str = ""  # a file that has it instead is used, if there is one
    project: str = ""  # its variable for the open folder, if it starts a server somewhere else
    passed_on: str = ""  # the entry's key for the variables that a server gets, if it gets no others


class HookSettings(NamedTuple):
    """Where an agent lists its hooks, and what it calls their events."""

    file: Place
    prompt_event: str = "UserPromptSubmit"
    turn_end_event: str = "Stop"
    timeout_units_per_second: int = 1
    start_event: str = "SessionStart"
    end_event: str = "SessionEnd"
    # Where a hook that fails before a call would deny it, or can add no context, this is the event after it.
    tool_event: str = "PreToolUse"
    tools: str = ""  # a pattern for the names of the tools that read, edit or run; "" for all tools
    subagent_event: str | None = "SubagentStart"  # None if it has none that takes context
    windows_shell: Literal["bash", "powershell"] = "powershell"  # what runs a hook's command there
    flat: bool = False  # the file has a `version`, and an event lists its hooks without groups


class RuleFile(NamedTuple):
    """A file of instructions that an agent reads in every session."""

    file: Place | str  # a string is a path in the project
    front_matter: str


class Agent(NamedTuple):
    """One agent. `factstore install` offers those that have `mcp`."""

    transcripts: tuple[Place, ...]  # folders, files or databases. A `*` stands for any name
    layout: Literal["folder", "file in project"] = "folder"
    suffixes: tuple[str, ...] = (".jsonl",)  # of the transcripts in a folder; none if it has only a database
    mcp: McpSettings | None = None
    editor_mcp: McpSettings | None = None  # of an editor that the agent also runs in, if that is installed
    hooks: HookSettings | None = None
    rule: RuleFile | None = None
    json_comments: bool = False  # it allows comments in its JSON settings
    after_install: str = ""  # what the user must still do
    session_variables: tuple[str, ...] = ()  # prefixes of the variables that it sets for its child processes


_CLAUDE = Place("CLAUDE_CONFIG_DIR", "~/.claude")
_CODEX = Place("CODEX_HOME", "~/.codex")
_GEMINI = Place("GEMINI_CLI_HOME", "~") / ".gemini"
_CURSOR = Place("CURSOR_CONFIG_DIR", "~/.cursor")
_COPILOT = Place("COPILOT_HOME", "~/.copilot")
_CURSOR_SETTINGS = Place("HOME", "~") / ".cursor"  # the editor ignores its command line's variable
_DATA = Place("XDG_DATA_HOME", "~/.local/share")
_CLINE = Place("CLINE_DATA_DIR", Place("CLINE_DIR", "~/.cline") / "data")
_APPS = {
    "darwin": Place("HOME", "~") / "Library/Application Support",
    "win32": Place("APPDATA", "~/AppData/Roaming"),
}.get(sys.platform, Place("XDG_CONFIG_HOME", "~/.config"))
_VS_CODES = (
    *(_APPS / name / "User" for name in ("Code", "Code - Insiders", "VSCodium")),
    Place("VSCODE_AGENT_FOLDER", "~/.vscode-server") / "data/User",
)
_CLINE_TASKS = tuple(
    editor / "globalStorage" / extension / "tasks/*/api_conversation_history.json"
    for editor in (*_VS_CODES, _APPS / "Cursor/User", _APPS / "Windsurf/User")
    for extension in ("saoudrizwan.claude-dev", "rooveterinaryinc.roo-cline", "kilocode.kilo-code")
)
CODEX_CONFIG = _CODEX / "config.toml"
COPILOT_SESSIONS = _COPILOT / "session-state"

AGENTS = {
    "claude-code": Agent(
        transcripts=(_CLAUDE / "projects",),
        mcp=McpSettings(Place("CLAUDE_CONFIG_DIR", "~") / ".claude.json", type="stdio"),
        hooks=HookSettings(
            _CLAUDE / "settings.json",
            tools="Read|Edit|MultiEdit|Write|NotebookEdit|Bash",
            windows_shell="bash",
        ),
        session_variables=(
            "CLAUDECODE",
            "CLAUDE_CODE_ENTRYPOINT",
            "CLAUDE_CODE_SSE_PORT",
            "CLAUDE_CODE_SESSION",
        ),
    ),
    "codex": Agent(
        transcripts=(_CODEX / "sessions", _CODEX / "archived_sessions"),
        suffixes=(".jsonl", ".jsonl.zst"),
        mcp=McpSettings(CODEX_CONFIG, "mcp_servers", passed_on="env_vars"),
        hooks=HookSettings(_CODEX / "hooks.json", tools="Bash|apply_patch"),
        after_install="Codex runs a hook only once you have trusted it: review them with /hooks.",
        session_variables=("CODEX_THREAD_ID",),
    ),
    "pi": Agent(
        transcripts=(
            Place("PI_CODING_AGENT_SESSION_DIR", Place("PI_CODING_AGENT_DIR", "~/.pi/agent") / "sessions"),
        ),
    ),
    "gemini": Agent(
        transcripts=(_GEMINI / "tmp/*/chats",),
        suffixes=(".json", ".jsonl"),
        mcp=McpSettings(_GEMINI / "settings.json"),
        hooks=HookSettings(
            _GEMINI / "settings.json",
            "BeforeAgent",
            "AfterAgent",
            timeout_units_per_second=1000,
            tool_event="AfterTool",
            tools="read_file|write_file|replace|run_shell_command",
            subagent_event=None,
        ),
        json_comments=True,
    ),
    "opencode": Agent(
        transcripts=(_DATA / "opencode" / Place("OPENCODE_DB", "opencode*.db"),),
        suffixes=(),
        mcp=McpSettings(
            Place("XDG_CONFIG_HOME", "~/.config") / "opencode/opencode.json",
            "mcp",
            type="local",
            separate_args=False,
            preferred_suffix=".jsonc",
        ),
        json_comments=True,
        after_install="opencode has no hooks, so add `factstore install cron` to keep its memory current.",
    ),
    "cursor": Agent(
        transcripts=(
            _CURSOR / "projects/*/agent-transcripts",
            _APPS / "Cursor/User/globalStorage/state.vscdb",
            _APPS / "Cursor/User/workspaceStorage/*/state.vscdb",
        ),
        suffixes=(".jsonl", ".txt"),
        mcp=McpSettings(_CURSOR_SETTINGS / "mcp.json", type="stdio", project="${workspaceFolder}"),
        hooks=HookSettings(
            _CURSOR_SETTINGS / "hooks.json",
            "beforeSubmitPrompt",
            "stop",
            start_event="sessionStart",
            end_event="sessionEnd",
            tool_event="postToolUse",
            subagent_event=None,
            flat=True,
        ),
        rule=RuleFile(".cursor/rules/factstore.mdc", "alwaysApply: true"),
        json_comments=True,
    ),
    "copilot": Agent(
        transcripts=(
            _COPILOT / "session-state/*/events.jsonl",
            _COPILOT / "session-state/*.jsonl",
            *(editor / "workspaceStorage/*/chatSessions" for editor in _VS_CODES),
        ),
        suffixes=(".json", ".jsonl"),
        mcp=McpSettings(_COPILOT / "mcp-config.json", type="local"),
        editor_mcp=McpSettings(
            _APPS / "Code/User/mcp.json", "servers", "stdio", project="${workspaceFolder}"
        ),
        hooks=HookSettings(_COPILOT / "hooks/factstore.json", tool_event="PostToolUse", flat=True),
        rule=RuleFile(_COPILOT / "instructions/factstore.instructions.md", 'applyTo: "**"'),
        json_comments=True,
    ),
    "cline": Agent(  # with Roo and Kilo, which began as copies of it
        transcripts=(
            *_CLINE_TASKS,
            _CLINE / "tasks/*/api_conversation_history.json",
            Place("CLINE_SESSION_DATA_DIR", _CLINE / "sessions") / "*/*.messages.json",
            _DATA / "kilo/kilo.db",
        ),
        suffixes=(".json",),
    ),
    "aider": Agent(
        transcripts=(Place("AIDER_CHAT_HISTORY_FILE", ".aider.chat.history.md"),), layout="file in project"
    ),
}
