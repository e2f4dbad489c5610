"""What a session's commands teach: what failed, with which error, and what then worked. Pure."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from factstore.extraction.pairing import pairs
from factstore.records import Command, Outcome
from factstore.storage.tables.activity import Traffic
from factstore.text.normalise import shorten
from factstore.text.paths import from_folder
from factstore.text.programs import Program
from factstore.text.shell import Step, steps
from factstore.verify import failures
from factstore.verify.outcomes import has_finished

_MOST_LESSONS = 6
_MOST_NAMED = 3  # files, and commands, in one fix
_SOON = 6  # within so many commands or calls, another use of a program is taken for a second try
_LEAD_IN = 80  # characters; a shorter remark that ends in a colon only announces the next call
_COMMAND, _RESULT, _REMARK, _EDIT = 110, 110, 180, 120  # characters shown
_NEW_TEXT = re.compile(r"^(?:new_string|new_str|newString|newText|content): (.+?)(?=\n\w+: |\Z)", re.M | re.S)


class _Use(NamedTuple):
    """A tool call with its result."""

    result: Command  # its text is the shell's command, or ""
    tool: str
    call: str
    files: list[str]  # that it changed
    remark: str  # what the assistant said just before it

    @property
    def name(self) -> str:
        """What was used: the last program of a command, or else the tool."""
        found = steps(self.result.text)
        return Program.of(found[-1].words).name if found else self.tool


class Work:
    """The tool calls of one session. Texts go through `mask` before they are cut, since half a secret is not recognised."""

    def __init__(self, traffic: Sequence[Traffic], cwd: str | None, mask: Callable[[str], str]) -> None:
        self._cwd, self._mask = cwd, mask
        self._uses = list(_paired(traffic))
        places = {use.result.message: n for n, use in enumerate(self._uses)}
        commands = [use.result for use in self._uses if use.result.text]
        self._attempts = {places[each.command.message]: each for each in failures.attempts(commands)}

    def outcome(self) -> Outcome:
        """Go by the checks of the project since the last edit. Success needs tests, and no check left failing."""
        edited = max((n for n, use in enumerate(self._uses) if use.files), default=0)
        checks = {n: attempt for n, attempt in self._attempts.items() if attempt.is_check}
        since = [attempt for n, attempt in checks.items() if n >= edited]
        if since and since[-1].failed:
            return "failed"
        is_tested = any(attempt.purposes & {"test", "check"} for attempt in since)
        is_open = any(attempt.failed and self._next_try(n) is None for n, attempt in checks.items())
        return "succeeded" if is_tested and not is_open else "unknown"

    def results(self) -> list[str]:
        """Return a line for each command that did more than look, with how it ended."""
        return [
            f"{self._shown(n)} failed: {self._error(n)}"
            if attempt.failed
            else f"{self._shown(n)} ended: {self._cut(failures.last_line(attempt.command.output), _RESULT)}"
            for n, attempt in self._attempts.items()
        ]

    def lessons(self) -> list[str]:
        """Return a line for each error, in order. Of too many, those of checks are kept, then the latest."""
        # The last time that an error was met is the nearest to its fix.
        met = {(self._uses[n].name, self._error(n)): n for n in range(len(self._uses)) if self._teaches(n)}
        kept = sorted(met.values(), key=lambda n: (self._is_check(n), n))[-_MOST_LESSONS:]
        return [f"{self._shown(n)} failed: {self._error(n)} -> {self._sequel(n)}" for n in sorted(kept)]

    def _teaches(self, n: int) -> bool:
        """A file that a look did not find, or an edit that did not apply, says nothing about the next task."""
        if n in self._attempts:
            return self._attempts[n].failed
        result = self._uses[n].result
        return result.failed and has_finished(result) and failures.names_an_exception(result.output)

    def _is_check(self, n: int) -> bool:
        return n in self._attempts and self._attempts[n].is_check

    def _failed(self, n: int) -> bool:
        return self._attempts[n].failed if n in self._attempts else self._uses[n].result.failed

    def _next_try(self, n: int) -> int | None:
        if earlier := self._attempts.get(n):
            later = [m for m in self._attempts if m > n][: None if earlier.is_check else _SOON]
            return next((m for m in later if self._attempts[m].settles(earlier)), None)
        soon, name = enumerate(self._uses[n + 1 : n + 1 + _SOON], n + 1), self._uses[n].name
        return next((m for m, use in soon if use.name == name and has_finished(use.result)), None)

    def _sequel(self, n: int) -> str:
        """Say what came after a failure. It is only the order of events: nothing shows what the cause was."""
        first = last = self._next_try(n)
        while last is not None and self._failed(last):
            last = self._next_try(last)
        if first is None or last is None:
            instead = self._attempts.get(n + 1)
            if instead and not instead.failed and not self._is_check(n):
                return f"The next command was {self._shown(n + 1)}, which worked."
            return "No fix was seen."
        done = self._changes(range(n + 1, first))
        again = "it" if self._shown(last) == self._shown(n) else self._shown(last)
        worked = f"{again} {'passed' if self._is_check(n) else 'worked'}"
        ending = worked if first == last else f"after other errors {worked}"
        remarks = (use.remark for use in self._uses[n + 1 : first + 1] if use.remark)
        remark = next((text for text in remarks if len(text) > _LEAD_IN or not text.endswith(":")), "")
        said = f' The assistant said: "{self._cut(remark, _REMARK)}"' if remark else ""
        return f"Then {done}, and {ending}.{said}" if done else f"Then {ending}.{said}"

    def _changes(self, between: range) -> str:
        edits = [self._uses[n] for n in between if self._uses[n].files]
        files = list(dict.fromkeys(from_folder(self._cwd, file) for use in edits for file in use.files))
        ran = [self._shown(n) for n in between if self._is_a_change(n)]
        new = _NEW_TEXT.search(edits[0].call) if len(edits) == 1 else None
        text = f" to have `{self._cut(new[1], _EDIT)}`" if new and len(new[1]) <= _EDIT else ""
        parts = [files and f"changed {_some(files)}{text}", ran and f"ran {_some(ran)}"]
        return ", ".join(part for part in parts if part)

    def _is_a_change(self, n: int) -> bool:
        result = self._uses[n].result
        if self._failed(n) or not has_finished(result):
            return False
        if n in self._attempts:
            return not self._is_check(n) or "format" in self._attempts[n].purposes
        return any(map(_writes, steps(result.text)))

    def _shown(self, n: int) -> str:
        use = self._uses[n]
        if found := steps(use.result.text):
            line, start = use.result.text, found[0].start  # without the `cd` before it
            if attempt := self._attempts.get(n):
                line = line[: max(step.end for step in attempt.runs)]  # and without `| tail`
                if len(line) - start > _COMMAND:
                    checks = (step for step, run in attempt.runs.items() if run.program.purpose)
                    start = next(checks, attempt.step).start
            return f"`{self._cut(line[start:], _COMMAND)}`"
        text = f"{use.tool} {use.call}".strip()
        return f"`{self._cut(text, _COMMAND)}`" if text else "A tool call"

    def _error(self, n: int) -> str:
        result = self._uses[n].result
        found = failures.summarise(result, self._mask(result.output))
        is_new = found.frame and found.frame.partition(":")[0] not in found.error
        where = ", ".join(filter(None, [found.test, found.frame if is_new else ""]))
        return (found.error or "no output") + (f" ({where})" if where else "")

    def _cut(self, text: str, width: int) -> str:
        return shorten(self._mask(text), width)


def _writes(step: Step) -> bool:
    """Whether a program that mostly looks is changing a file, as in `sed -i` or `cat > file`."""
    in_place = step.words[0] == "sed" and any(word.startswith("-i") for word in step.words)
    return in_place or any(not name.startswith(("/dev/", "/tmp/", "&")) for name in step.redirected)


def _some(items: Sequence[str]) -> str:
    rest = len(items) - _MOST_NAMED
    return ", ".join(items[:_MOST_NAMED]) + (f" and {rest} more" if rest > 0 else "")


def _paired(traffic: Sequence[Traffic]) -> Iterator[_Use]:
    for call, row, remark in pairs(traffic):
        if row:
            result = Command(row.id, row.command or "", row.failed, row.text, row.said_at)
            yield _Use(result, row.name or "", call.text if call else "", row.files or [], remark)
