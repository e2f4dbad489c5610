"""Which commands are still failing, and why in a few lines. Pure."""

import re
from collections.abc import Sequence

from factstore.records import Command, Failure
from factstore.text.normalise import one_line, shorten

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
_NOT_OURS = re.compile(
    r"site-packages|node_modules|/lib/python|/pkg/mod/|\.cargo/|/rustc/|^/usr/|^node:|^<|^//"
)
# A pipe hides the exit status.
_FAILED_ANYWAY = re.compile(r"\b[1-9]\d* (?:failed|failing|errors?)\b|^(?:--- )?FAIL(?:ED)?\b", re.MULTILINE)
_ONLY_LOOKS = re.compile(
    r"(?:grep|rg|ls|cat|find|which|test|head|tail|sed|diff|cd|echo|stat|\[|git (?:diff|grep|log|show))(?: |$)"
)
_WRAPPING = re.compile(r"^(?:\S*sh -l?c )| ?2>&1| ?\|[^|].*$| -{1,2}(?:[vqx]+|verbose|quiet)\b")
_NOT_RUN = re.compile(r"The user doesn't want|Permission (?:to use|for this)")
_LOOKED_AT = 30_000  # characters at each end of an output


def _bare(command: str) -> str:
    """Strip pipes and flags for verbosity, so that two runs of one command are equal."""
    return _WRAPPING.sub("", _WRAPPING.sub("", one_line(command)))


def _covers(passed: str, failed: str) -> bool:
    """Whether a command that passed settles one that failed: it is the same or wider, or it continues it."""
    here, there = (re.match(r"(cd \S+ *(?:&&|;) *)?(.*)", text) or ["", "", ""] for text in (passed, failed))
    if here[1] and there[1] and here[1] != there[1]:
        return False
    passed, failed = here[2], there[2]
    narrowed = failed.startswith(f"{passed} ") and re.match(r"-|\S*[/.:]", failed[len(passed) + 1 :])
    resumed = re.search(r"(git \w+) --(?:continue|abort|skip)", passed)
    return passed == failed or bool(narrowed) or bool(resumed and resumed[1] in failed)


def still_failing(commands: Sequence[Command]) -> list[Command]:
    """Return the commands that failed and have not passed since. `pytest` passing settles `pytest a.py`."""
    failing: dict[str, Command] = {}
    for command in commands:
        bare = _bare(command.text)
        if _ONLY_LOOKS.match(re.split("&& |; ", bare)[-1]) or _NOT_RUN.match(command.output):
            continue
        if command.failed or ("|" in command.text and _FAILED_ANYWAY.search(command.output)):
            failing.pop(bare, None)
            failing[bare] = command
        else:
            failing = {old: c for old, c in failing.items() if not _covers(bare, old)}
    return list(failing.values())


def summarise(command: Command, output: str) -> Failure:
    """Pick out the error, the failing test, and the top frame in the project's own code."""
    output = re.sub(
        r"\x1b\[[\d;]*m",
        "",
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
    error = error or output.strip().rpartition("\n")[2]
    return Failure(shorten(command.text, 150), shorten(error, 200), shorten(test, 150), frame[-150:])
