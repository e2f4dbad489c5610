"""The agents' own command lines as models, with their tools, hooks and project files turned off."""

import json
import os
import tempfile
import tomllib
from abc import abstractmethod
from pathlib import Path
from typing import Any

from factstore.agents import CODEX_CONFIG
from factstore.config import Settings
from factstore.models.base import ModelError, Reply, Request
from factstore.models.command import Program
from factstore.models.usage import anthropic_tokens, codex_tokens, pi_tokens
from factstore.providers import provider_of
from factstore.text.normalise import shorten

_KEY_ENDINGS = ("_API_KEY", "ANTHROPIC_AUTH_TOKEN")  # of keys that are billed by the token
_SERVER_ERRORS = (500, 502, 503, 529)
_CODEX_FEATURES = (
    *("shell_tool", "unified_exec", "hooks", "apps", "plugins", "multi_agent", "view_image"),
    *("image_generation", "browser_use", "computer_use", "goals", "sleep_tool", "tool_suggest"),
    "unbounded_connection_retries",
)


class _AgentCli(Program):
    """A subclass gives the agent's arguments, and finds the reply in the JSON that it prints."""

    paid = True
    key_prefixes: tuple[str, ...] = ("",)  # of the keys that it can use

    def check(self) -> None:
        self.find(provider_of(self.name).program)

    def complete(self, request: Request) -> Reply:
        system, prompt = (message["content"] for message in request.messages)
        program, model = self.find(provider_of(self.name).program), self.name.partition(":")[2]
        with tempfile.TemporaryDirectory(prefix="factstore-") as folder:  # so it finds no project's files
            instructions = Path(folder, "instructions.txt")
            instructions.write_text(system, "utf-8")
            argv = [program, *self._arguments(model, instructions, request.schema)]
            # Fixed text first: a leading slash or @ would be read as a command or a file.
            done = self.run(argv, f"The data follows.\n\n{prompt}", request, folder)
        records = [record for line in done.stdout.split("\n") for record in _records(line)]
        if reply := self._read(records, request):
            return reply
        raise self.failure(done.summary())

    def variables(self) -> dict[str, str]:
        """Pass on only the keys under `[env]`: given a key, an agent bills it and not the subscription."""
        inherited = {n: v for n, v in super().variables().items() if not n.endswith(_KEY_ENDINGS)}
        return inherited | {n: v for n, v in self.settings.env.items() if n.endswith(_KEY_ENDINGS)}

    def failure(self, message: object) -> ModelError:
        error = super().failure(message)
        withheld = sorted(
            name
            for name in os.environ.keys() - self.settings.env.keys()
            if name.endswith(_KEY_ENDINGS) and name.startswith(self.key_prefixes)
        )
        if withheld and error.fault == "fatal":
            remedy = f"If it needs {' or '.join(withheld)}, put that under [env] in your config file."
            error.args = (f"{str(error).rstrip('.')}. {remedy}",)
        return error

    @abstractmethod
    def _arguments(self, model: str, instructions: Path, schema: dict[str, Any] | None) -> list[str]: ...

    @abstractmethod
    def _read(self, records: list[dict[str, Any]], request: Request) -> Reply | None: ...


class Claude(_AgentCli):
    key_prefixes = ("ANTHROPIC_",)
    takes_schema = True

    def variables(self) -> dict[str, str]:
        return super().variables() | {
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an @path in the prompt would send that file
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }

    def _arguments(self, model: str, instructions: Path, schema: dict[str, Any] | None) -> list[str]:
        return [
            *("--print", "--output-format", "json", "--model", model),
            *("--system-prompt-file", str(instructions), "--safe-mode"),
            *("--tools", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
            *(("--json-schema", json.dumps(schema)) if schema else ()),
        ]

    def _read(self, records: list[dict[str, Any]], request: Request) -> Reply | None:
        result = next(
            (record for record in reversed(records) if "is_error" in record or "result" in record), None
        )
        if result is None:
            return None
        text = str(result.get("result") or "")
        if result.get("stop_reason") == "refusal":
            return Reply("", self.name, refusal=shorten(text, 200) or "no reason given")
        tokens = anthropic_tokens(result.get("usage"))
        if result.get("is_error") and result.get("subtype") != "error_max_structured_output_retries":
            error = self.failure(text)
            if result.get("api_error_status") in _SERVER_ERRORS:
                error.fault = "transient"
            raise error
        if (document := result.get("structured_output")) is not None:
            return Reply(json.dumps(document, ensure_ascii=False), self.name, False, None, *tokens)
        # Claude Code continues a cut-off reply in further turns, and then prints only the last piece.
        cut_off = result.get("num_turns", 1) != 1
        if request.schema and (cut_off or result.get("is_error")):  # it asked again for the document, in vain
            return Reply("", self.name, False, None, *tokens, missed_schema=True)
        return Reply(text, self.name, cut_off, None, *tokens)


class Codex(_AgentCli):
    key_prefixes = ("CODEX_", "OPENAI_")
    takes_schema = True

    def __init__(self, spec: str, settings: Settings) -> None:
        """Refuse if the user's config.toml names another server, since Codex is run without that file."""
        super().__init__(spec, settings)
        file = CODEX_CONFIG.path(self.variables())
        try:
            chosen = tomllib.loads(file.read_text("utf-8"))
        except FileNotFoundError:
            return
        except (OSError, ValueError) as error:
            raise ModelError(f"Cannot read {file} to see which server Codex uses: {error}.") from error
        chosen |= _field(chosen.get("profiles"), str(chosen.get("profile"))) or {}
        if chosen.get("model_provider", "openai") != "openai" or chosen.get("openai_base_url"):
            raise ModelError(
                f"{file} names another server, and {spec} would send to OpenAI's. "
                "Use openai:NAME with OPENAI_BASE_URL instead."
            )

    def _arguments(self, model: str, instructions: Path, schema: dict[str, Any] | None) -> list[str]:
        options = [f"model_instructions_file={json.dumps(str(instructions))}", 'web_search="disabled"']
        options += ["project_doc_max_bytes=0", "analytics.enabled=false"]
        # Not --disable, which refuses a feature that this version of Codex does not know.
        options += [f"features.{feature}=false" for feature in _CODEX_FEATURES]
        schema_file = instructions.with_name("schema.json")
        if schema:
            schema_file.write_text(json.dumps(schema), "utf-8")
        return [
            *("exec", "--json", "--model", model, "--ephemeral", "--ignore-user-config", "--ignore-rules"),
            *("--skip-git-repo-check", "--sandbox", "read-only"),
            *(word for option in options for word in ("--config", option)),
            *(("--output-schema", str(schema_file)) if schema else ()),
            "-",
        ]

    def _read(self, records: list[dict[str, Any]], request: Request) -> Reply | None:
        text = ""
        for record in records:
            if _field(record.get("item"), "type") == "agent_message":
                text = str(record["item"].get("text", ""))
            elif record.get("type") == "turn.failed":
                raise self.failure(_field(record.get("error"), "message"))
            elif record.get("type") == "turn.completed":
                return Reply(text, self.name, False, None, *codex_tokens(record.get("usage")))
        return None


class Pi(_AgentCli):
    def _arguments(self, model: str, instructions: Path, schema: dict[str, Any] | None) -> list[str]:
        return [
            *("--print", "--mode", "json", "--model", model),
            *("--system-prompt", str(instructions), "--no-tools", "--no-session"),
            *("--no-extensions", "--no-skills", "--no-prompt-templates", "--no-context-files", "--offline"),
        ]

    def _read(self, records: list[dict[str, Any]], request: Request) -> Reply | None:
        for record in reversed(records):
            message: Any = record.get("message")
            if record.get("type") == "message_end" and _field(message, "role") == "assistant":
                if (reason := message.get("stopReason")) not in ("stop", "length"):  # it may still exit 0
                    raise self.failure(message.get("errorMessage") or reason)
                text = "".join(str(_field(block, "text") or "") for block in message.get("content") or ())
                return Reply(text, self.name, reason == "length", None, *pi_tokens(message.get("usage")))
        return None


def _records(line: str) -> list[dict[str, Any]]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return []  # a banner or a warning
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _field(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None
