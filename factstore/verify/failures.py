"""Which commands failed, what settled them, and why in a few lines. Pure."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from factstore.records import Command, Failure
from factstore.text.escaping import without_colours
from factstore.text.normalise import shorten
from factstore.text.programs import Program, Purpose
from factstore.text.shell import Step, steps
from factstore.verify.outcomes import has_finished, seems_failed

# For each thing worth keeping, patterns for a line of output, the most telling first.
_PATTERNS = {
    "test": (
        r"^(?:FAILED|ERROR) (\S+::\S+)",  # pytest
        r"^(?:FAIL|ERROR): (\w+ \(.+\))",  # unittest
        r"^[ \t]*+--- FAIL: (\S+)",  # go
        r"^test (\S+) \.\.\. FAILED",  # cargo
        r"^[ \t]*+(?:●|✕|×|FAIL|not ok \d+ -) +(.*\S)",  # jest, vitest, TAP
        r"^rspec (\S+)",
    ),
    "error": (
        r"^E {2,}(\w.*)",
        r"^[ \t]*+((?:[\w.]+\.)?\w*(?:Error|Exception)\b(?: \[\w+\])?:.*)",
        r"^(.*\berror(?:\[\w+\]| \w+\d+| \(.+\))?:.*)",
        r"^(panic: .*|thread .* panicked .*|fatal: .*)",
        r"^[ \t]*+(\S+\.\w+:\d+(?::\d+)?: .+)",
    ),
}
_FRAME = re.compile(r'File "([^"\n]+)", line (\d+)|(?<![\w./@-])([\w./@-]{1,300}\.[a-z]{1,4})[:(](\d+)')
_EXCEPTION = re.compile(r"[a-z](?:Error|Exception)\b[:(]")
_ADDED = re.compile(r"<.*>|(?:\w+ exited with code|Exit code:?) -?\d+")
_NOT_OURS = re.compile(
    r"site-packages|node_modules|/lib/python|/pkg/mod/|\.cargo/|/rustc/|^/usr/|^node:|^<|^//"
)
_LOOKED_AT = 30_000  # characters at each end of an output
_MOVED_ON = 5  # commands that succeed, after which a failure that is no check counts as left behind
_WHOLE_FAMILY = ("all", "ci")  # as in `test:all`


class _Run(NamedTuple):
    program: Program
    folder: str


class Attempt(NamedTuple):
    """A command that finished, and did more than look."""

    command: Command
    failed: bool
    step: Step  # that is blamed if it failed
    runs: dict[Step, _Run]  # of its steps that did more than look

    @property
    def is_check(self) -> bool:
        return bool(self.runs[self.step].program.purpose)

    @property
    def purposes(self) -> set[Purpose]:
        return {run.program.purpose for run in self.runs.values() if run.program.purpose}

    def settles(self, earlier: "Attempt") -> bool:
        """Whether this one has the last word on an earlier failure."""
        old = earlier.runs[earlier.step]
        tried = [self.runs[self.step]] if self.failed else self.runs.values()
        return any(run == old or _settles(run, old) for run in tried)


def attempts(commands: Sequence[Command]) -> list[Attempt]:
    found = []
    for command in filter(has_finished, commands):
        runs = {step: _Run(Program.of(step.words), step.folder) for step in steps(command.text)}
        if work := {step: run for step, run in runs.items() if not _is_a_probe(step, run.program)}:
            # Of `a && b`, either may have failed. Once b passes, a is behind it.
            blamed = ([step for step, run in work.items() if run.program.purpose] or list(work))[-1]
            found.append(Attempt(command, seems_failed(command, blamed), blamed, work))
    return found


def still_failing(commands: Sequence[Command]) -> list[Command]:
    """Return the commands that failed, and that nothing later has settled.

    A check of the project, such as its tests, stays open until it passes. Any other command was a means to an end.
    """
    tried = attempts(commands)
    return [each.command for n, each in enumerate(tried) if each.failed and _is_open(each, tried[n + 1 :])]


def _is_open(failure: Attempt, later: Sequence[Attempt]) -> bool:
    if any(attempt.settles(failure) for attempt in later):
        return False
    return failure.is_check or sum(not attempt.failed for attempt in later) < _MOVED_ON


def _is_a_probe(step: Step, program: Program) -> bool:
    """Whoever throws a command's errors away expects that it may fail."""
    return program.only_looks or (step.hides_errors and not program.purpose)


def _settles(later: _Run, earlier: _Run) -> bool:
    """Whether the later run has the last word on the earlier one: it is the same in any spelling, or wider."""
    new, old = later.program, earlier.program
    if not old.purpose:  # the program was used in another way. Each of git's commands is a program
        return new.name == old.name and (new.name != "git" or new.verb == old.verb)
    if not (new.purpose and _takes_in(new.selection, old.selection)):
        return False
    here, there = (PurePosixPath(run.folder).parts for run in (later, earlier))
    is_same_folder = not (here and there) or here[-len(there) :] == there or there[-len(here) :] == here
    if new.is_script and not old.is_script:  # the project's script runs the tool
        is_wider = new.purpose == old.purpose or (new.purpose == "check" and old.purpose != "test")
        return is_wider and (is_same_folder or there[: len(here)] == here)
    if not (is_same_folder and (new.name == old.name or (new.is_script and new.verb))):
        return False
    family, _, member = new.verb.partition(":")
    # `lint` runs each `lint:…`, whereas the slow tests are often left out of `test`.
    is_family = member in _WHOLE_FAMILY or (not member and new.purpose != "test")
    is_same_tool = not new.is_script and new.purpose == old.purpose
    return new.verb == old.verb or is_same_tool or (is_family and old.verb.partition(":")[0] == family)


def _takes_in(wide: set[str], narrow: set[str]) -> bool:
    """Whether a run with the first arguments has all that one with the second has, as a folder has its files."""
    starts = tuple(word.removesuffix("...") for word in wide)
    return wide <= narrow or (bool(narrow) and all(word.startswith(starts) for word in narrow))


def names_an_exception(output: str) -> bool:
    return bool(_EXCEPTION.search(output))


def last_line(output: str) -> str:
    """Return the last line that says something: not a tag or an exit status, which an agent adds."""
    lines = (line.strip() for line in reversed(without_colours(output).splitlines()))
    return next((line for line in lines if line and not _ADDED.fullmatch(line)), "")


def summarise(command: Command, output: str) -> Failure:
    """Pick out the error, the failing test, and the top frame in the project's own code."""
    output = without_colours(
        output if len(output) < 2 * _LOOKED_AT else output[:_LOOKED_AT] + output[-_LOOKED_AT:],
    )
    output = "\n".join(line[:500] for line in output.split("\n"))
    test, error = (
        next((found[1] for pattern in patterns if (found := re.search(pattern, output, re.MULTILINE))), "")
        for patterns in _PATTERNS.values()
    )
    frames = [f"{a or c}:{b or d}" for a, b, c, d in _FRAME.findall(output) if not _NOT_OURS.search(a or c)]
    innermost_last = "Traceback (most" in output or "\nE  " in output  # as Python prints them
    frame = frames[-1 if innermost_last else 0] if frames else ""
    error = error or last_line(output)
    return Failure(shorten(command.text, 150), shorten(error, 200), shorten(test, 150), frame[-150:])
