"""Each row of docs/limits.md is tried, under a cap on memory and time."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

capped = pytest.importorskip("capped", reason="needs POSIX resource limits")


def test_every_limit_in_the_docs_has_a_trial():
    table = (Path(__file__).parents[2] / "docs/limits.md").read_text("utf-8").partition("\n## ")[0]
    assert re.findall(r"^\| (.+?) \|", table, re.MULTILINE)[1:] == list(capped.LIMITS)


@pytest.mark.slow
@pytest.mark.parametrize("name", [trial.__name__ for trial in [*capped.LIMITS.values(), capped.patterns]])
def test_under_a_cap(name):
    done = subprocess.run(
        [sys.executable, capped.__file__, name], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout[-200:]
    assert done.stderr == "", done.stdout[-200:]
