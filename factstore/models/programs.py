"""Programs as models: any command, and the agents' own command lines with all that they can do turned off."""

import json
import os
import shlex
import shutil
import tempfile
import tomllib
from abc import abstractmethod
from pathlib import Path
from typing import Any

from factstore import environment
from factstore.config import Settings
from factstore.models import child
from factstore.models.base import TOO_LONG, Fault, Model, ModelError, Reply, Request
from factstore.project.places import from_environment
from factstore.text.normalise import shorten

# What an agent leaves in the environment, and which makes another copy of it refuse to start or join its session.
_OF_A_PARENT = (
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_SESSION",
    "CODEX_THREAD_ID",
)
_KEY_ENDINGS = ("_API_KEY", "ANTHROPIC_AUTH_TOKEN")  # of keys that are billed by the token
_CODEX_FEATURES = (
    *(
        "shell_tool",
        "unified_exec",
        "hooks",
        "apps",
        "plugins",
        "multi_agent",
        "view_image",
        "image_generation",
    ),
    *("browser_use", "computer_use", "goals", "sleep_tool", "tool_suggest", "unbounded_connection_retries"),
)


class Command(Model):
    """`command:ARGV` gets the prompt on standard input, and prints the reply."""

    def __init__(self, spec: str, settings: Settings) -> None:
        try:
            self._argv = shlex.split(spec.partition(":")[2])
        except ValueError as error:
            raise ModelError(f"The model's command cannot be read: {error}.") from error
        super().__init__(f"command:{Path(self._argv[0]).name}", settings)  # its arguments may hold a key

    def check(self) -> None:
        self._found(self._argv[0])

    def complete(self, request: Request) -> Reply:
        prompt = "\n\n".join(message["content"] for message in request.messages)
        done = child.run(self.name, self._argv, prompt, request, self._environment())
        if done.status:
            raise self._failure(f"exit status {done.status}: {done.stderr[-300:] or done.stdout[-300:]}")
        return Reply(done.stdout, self.name)

    def _environment(self) -> dict[str, str]:
        variables = environment.variables(self.settings.env)
        return {name: value for name, value in variables.items() if not name.startswith(_OF_A_PARENT)}

    def _found(self, program: str) -> str:
        if path := shutil.which(program, path=self._environment().get("PATH")):
            return os.path.abspath(path)
        raise ModelError(f"{self.name} needs the program `{program}`, which is not on the PATH.")

    def _failure(self, said: object) -> ModelError:
        fault: Fault = "too-long" if TOO_LONG.search(str(said)) else "fatal"
        return ModelError(f"{self.name} failed: {shorten(str(said), 300)}", fault)


class _Agent(Command):
    paid = True
    program = ""
    key_prefixes: tuple[str, ...] = ("",)  # of the keys that it can use

    def __init__(self, spec: str, settings: Settings) -> None:
        Model.__init__(self, spec, settings)
        self._argv = [self.program, "--model", spec.partition(":")[2]]

    def complete(self, request: Request) -> Reply:
        system, prompt = (message["content"] for message in request.messages)
        with tempfile.TemporaryDirectory(prefix="factstore-") as folder:  # so it finds no project's files
            instructions = Path(folder, "instructions.txt")
            instructions.write_text(system, "utf-8")
            argv = [self._found(self.program), *self._arguments(self._argv[1:], str(instructions))]
            # Fixed text first: a leading slash or @ would be read as a command or a file.
            done = child.run(
                self.name, argv, f"The data follows.\n\n{prompt}", request, self._environment(), folder
            )
        if reply := self._read([record for line in done.stdout.split("\n") for record in _records(line)]):
            return reply
        raise self._failure(f"exit status {done.status}: {done.stderr[-300:] or done.stdout[-300:]}")

    def _environment(self) -> dict[str, str]:
        """An agent prefers a key to its subscription, so it gets only the keys that are under `[env]`."""
        inherited = {n: v for n, v in super()._environment().items() if not n.endswith(_KEY_ENDINGS)}
        return inherited | {n: v for n, v in self.settings.env.items() if n.endswith(_KEY_ENDINGS)}

    def _failure(self, said: object) -> ModelError:
        error = super()._failure(said)
        withheld = sorted(
            name
            for name in os.environ.keys() - self.settings.env.keys()
            if name.endswith(_KEY_ENDINGS) and name.startswith(self.key_prefixes)
        )
        if withheld and error.fault == "fatal":
            remedy = f"If it needs {' or '.join(withheld)}, put that under [env] in your config file."
            return ModelError(f"{str(error).rstrip('.')}. {remedy}")
        return error

    @abstractmethod
    def _arguments(self, model: list[str], instructions: str) -> list[str]: ...

    @abstractmethod
    def _read(self, records: list[dict[str, Any]]) -> Reply | None: ...


class Claude(_Agent):
    program = "claude"
    key_prefixes = ("ANTHROPIC_",)

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an @path in the prompt would send that file
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }

    def _arguments(self, model: list[str], instructions: str) -> list[str]:
        return [
            *(
                "--print",
                "--output-format",
                "json",
                *model,
                "--system-prompt-file",
                instructions,
                "--safe-mode",
            ),
            *("--tools", "", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"),
        ]

    def _read(self, records: list[dict[str, Any]]) -> Reply | None:
        result = next(
            (record for record in reversed(records) if "is_error" in record or "result" in record), None
        )
        if result is None:
            return None
        text = str(result.get("result") or "")
        if result.get("stop_reason") == "refusal":
            return Reply("", self.name, refusal=shorten(text, 200) or "no reason given")
        if result.get("is_error"):
            error = self._failure(text)
            if result.get("api_error_status") in (500, 502, 503, 529):
                error.fault = "transient"
            raise error
        usage = result.get("usage")
        cached = _count(usage, "cache_read_input_tokens")
        sent = _count(usage, "input_tokens") + _count(usage, "cache_creation_input_tokens") + cached
        # It continues a cut-off reply by itself, and then gives only the last piece.
        return Reply(
            text,
            self.name,
            result.get("num_turns", 1) != 1,
            None,
            sent,
            cached,
            _count(usage, "output_tokens"),
        )


class Codex(_Agent):
    program = "codex"
    key_prefixes = ("CODEX_", "OPENAI_")

    def __init__(self, spec: str, settings: Settings) -> None:
        """Codex runs without the user's config.toml, so it would pass over a server that is named there."""
        super().__init__(spec, settings)
        file = from_environment("CODEX_HOME", Path.home() / ".codex", self._environment()) / "config.toml"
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

    def _arguments(self, model: list[str], instructions: str) -> list[str]:
        options = [f"model_instructions_file={json.dumps(instructions)}", 'web_search="disabled"']
        options += ["project_doc_max_bytes=0", "analytics.enabled=false"]
        options += [
            f"features.{feature}=false" for feature in _CODEX_FEATURES
        ]  # --disable refuses unknown ones
        return [
            *("exec", "--json", *model, "--ephemeral", "--ignore-user-config", "--ignore-rules"),
            *("--skip-git-repo-check", "--sandbox", "read-only"),
            *(word for option in options for word in ("--config", option)),
            "-",
        ]

    def _read(self, records: list[dict[str, Any]]) -> Reply | None:
        text = ""
        for record in records:
            if _field(record.get("item"), "type") == "agent_message":
                text = str(record["item"].get("text", ""))
            elif record.get("type") == "turn.failed":
                raise self._failure(_field(record.get("error"), "message"))
            elif record.get("type") == "turn.completed":
                names = ("input_tokens", "cached_input_tokens", "output_tokens")
                return Reply(
                    text, self.name, False, None, *(_count(record.get("usage"), name) for name in names)
                )
        return None


class Pi(_Agent):
    program = "pi"

    def _arguments(self, model: list[str], instructions: str) -> list[str]:
        return [
            *(
                "--print",
                "--mode",
                "json",
                *model,
                "--system-prompt",
                instructions,
                "--no-tools",
                "--no-session",
            ),
            *("--no-extensions", "--no-skills", "--no-prompt-templates", "--no-context-files", "--offline"),
        ]

    def _read(self, records: list[dict[str, Any]]) -> Reply | None:
        for record in reversed(records):
            message: Any = record.get("message")
            if record.get("type") == "message_end" and _field(message, "role") == "assistant":
                if (reason := message.get("stopReason")) not in ("stop", "length"):  # it may still exit 0
                    raise self._failure(message.get("errorMessage") or reason)
                text = "".join(str(_field(block, "text") or "") for block in message.get("content") or ())
                sent, cached, received = (
                    _count(message.get("usage"), n) for n in ("input", "cacheRead", "output")
                )
                return Reply(text, self.name, reason == "length", None, sent + cached, cached, received)
        return None


PROGRAMS: dict[str, type[Command]] = {
    "command": Command,
    "claude-cli": Claude,
    "codex-cli": Codex,
    "pi-cli": Pi,
}


def _records(line: str) -> list[dict[str, Any]]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return []  # a banner or a warning
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _field(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _count(usage: object, name: str) -> int:
    return count if isinstance(count := _field(usage, name), int) else 0
