"""What the usual programs of a developer are for: looking, a chore, or a check of the project."""

import posixpath
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

Purpose = Literal["test", "build", "lint", "types", "format", "check"]

_LAUNCHER = re.compile(
    r"""(?:(?:\w+=\S*|env|time|sudo|do|then|timeout[ ]\S+|npx(?:[ ]-\S+)*|bunx|uvx|\S*python[\d.]*[ ]-m|(?:ba|z)?sh(?![ ]-)
    |(?:uv|poetry|pdm|pipenv)[ ]run(?:[ ]-\S+)*|(?:bundle|pnpm|npm|yarn)[ ]exec)[ ])*""",
    re.VERBOSE,
)
# These run what the project has defined under a name.
_SCRIPT_RUNNERS = "npm pnpm yarn bun make just mise task rake composer hatch pixi turbo nx".split()
_TOOLCHAINS = (
    "go cargo dotnet mvn mvnw gradle gradlew swift mix deno zig bazel sbt stack cabal flutter dart".split()
)
_WITH_VERBS = "git gh docker kubectl pip uv poetry terraform".split()
_TOOLS: dict[Purpose, str] = {
    "test": "pytest unittest tox nox jest vitest mocha rspec phpunit ctest",
    "build": "ninja xcodebuild",
    "lint": "ruff flake8 pylint eslint biome golangci-lint rubocop shellcheck stylelint",
    "types": "mypy pyright tsc tsgo",
    "format": "black prettier gofmt rustfmt",
}
# The first purpose that a name has a word of is its own: "check-types" checks types.
_NAMES: dict[Purpose, str] = {
    "types": "typecheck types type",
    "lint": "lint clippy vet",
    "format": "fmt format",
    "build": "build compile",
    "test": "test tests e2e",
    "check": "check verify ci",
}
_NO_CHECKS = {"watch", "dev", "clean", "deploy", "publish", "release", "install", "generate", "gen", "update"}
_LOOKS = """[ [[ test true false echo printf pwd ls tree find fd stat file du df wc cat nl head tail less grep egrep rg
    ag sed awk cut tr sort uniq jq yq tee xargs diff cmp which type command printenv ps pgrep lsof sleep date
    set export for done if fi else while""".split()
_LOOKING_VERBS = """status log logs diff show view list ls ps get describe inspect info grep blame ls-files rev-parse
    check-ignore help version""".split()
_CHORES = "git gh cp mv rm mkdir rmdir touch chmod ln kill pkill curl wget open".split()
_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl|php")
_ASKS_ONLY = {"--help", "-h", "--version", "--list", "--collect-only", "--co", "--init"}
_MANNER = re.compile(
    r"-[vqxs]+|--|--(?:verbose|quiet|silent|no-header|(?:no-)?color\S*|tb=\S+|reporter=\S+)|-count=1"
)
_SELECTS = re.compile(
    r"--?(?:[kmtp]|run|lf|last-failed|\S*(?:filter|grep|[tT]est|only|changed|package|workspace=)\S*)(?:=|$)"
)
_EVERYTHING = re.compile(r"\.|\./\.\.\.|(?:\./)?(?:src|lib|tests?|spec)/?|\d+|auto")


class Program(NamedTuple):
    """A step without its spelling: `uv run pytest -q` is `pytest`, and `npm run test` is `npm test`."""

    name: str
    verb: str  # its subcommand or script, or ""
    arguments: tuple[str, ...]

    @classmethod
    def of(cls, words: Sequence[str]) -> "Program":
        launcher = _LAUNCHER.match(" ".join(word.replace(" ", "_") for word in words))
        path, *rest = words[launcher[0].count(" ") if launcher else 0 :]
        name, rest = posixpath.basename(path), [word for word in rest if not _MANNER.fullmatch(word)]
        if name in _SCRIPT_RUNNERS and rest[:1] == ["run"]:
            rest = rest[1:]
        if name in _SCRIPT_RUNNERS and rest and _with_word(_TOOLS, {rest[0]}):  # as in `pnpm vitest`
            return cls.of(rest)
        at = 2 if rest[:1] in (["-C"], ["--filter"], ["--prefix"]) else 0  # these come before the verb
        has_verb = (
            rest[at:] and re.fullmatch(r"[a-z][\w:-]*", rest[at]) and not _EVERYTHING.fullmatch(rest[at])
        )
        verb = rest.pop(at) if has_verb or (rest[at:] and name in _SCRIPT_RUNNERS + _TOOLCHAINS) else ""
        return cls(name, verb, tuple(rest))

    @property
    def label(self) -> str:
        """Its name, with its verb where that is known to be one: `npm test` and `git push`, but `grep`."""
        has_verbs = self.name in _SCRIPT_RUNNERS + _TOOLCHAINS + _WITH_VERBS
        return f"{self.name} {self.verb}" if has_verbs and self.verb else self.name

    @property
    def only_looks(self) -> bool:
        """Whether it reads, or tries something out. Its failure is an answer, and leaves nothing to be mended."""
        is_inline = _INTERPRETER.fullmatch(self.name) and {self.verb, *self.arguments[:1]} & {
            "-c",
            "-e",
            "-p",
            "-",
        }
        verbs = {self.verb, *self.arguments[:1]} if self.verb else set()
        asks = verbs.intersection(_LOOKING_VERBS) or _ASKS_ONLY & {self.verb, *self.arguments}
        return self.name in _LOOKS or "=" in self.name or bool(is_inline or asks)

    @property
    def is_chore(self) -> bool:
        """Whether it works the same in every project."""
        return self.only_looks or self.name in _CHORES

    @property
    def is_script(self) -> bool:
        """Whether the project itself says what it does."""
        return self.name in _SCRIPT_RUNNERS or self.name.endswith(".sh")

    @property
    def purpose(self) -> Purpose | None:
        """What it checks, if it is a check."""
        if self.is_chore or (self.name, self.verb) == ("npm", "ci"):
            return None
        if tool := _with_word(_TOOLS, {self.name}):
            return "format" if self.verb == "format" else tool
        named = self.name if self.name.endswith(".sh") else self.verb
        parts = set(re.split(r"[\W_]+", named))
        if not (self.is_script or self.name in _TOOLCHAINS) or parts & _NO_CHECKS:
            return None
        return _with_word(_NAMES, parts)

    @property
    def selection(self) -> set[str]:
        """The arguments that may narrow it down to some files or tests."""
        return {
            word
            for word in self.arguments
            if (_SELECTS.match(word) if word.startswith("-") else not _EVERYTHING.fullmatch(word))
        }


def _with_word(table: dict[Purpose, str], words: set[str]) -> Purpose | None:
    return next((purpose for purpose, listed in table.items() if words.intersection(listed.split())), None)
