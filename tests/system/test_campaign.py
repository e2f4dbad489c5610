import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import OUTSIDE

pytestmark = pytest.mark.slow


def campaign(*arguments):
    server = {name: value for name, value in OUTSIDE.items() if name == "FACTSTORE_TEST_POSTGRES"}
    return subprocess.run(
        [sys.executable, Path(__file__).with_name("campaign"), *arguments],
        env=os.environ | server,
        capture_output=True,
        text=True,
    )


def test_a_short_campaign_goes_on_where_it_was_stopped():
    """The outcome from before the stop is a made-up failure, which shows that it is counted and not tried again."""
    earlier = json.dumps(["0 short busy database/first open/0", [[], ["a write"], []]])
    Path("kept.jsonl").write_text(f'{earlier}\n["0 short kill/judging/0", [[')
    done = campaign("--short", "--resume", "kept.jsonl")
    assert done.stderr == "busy database/first open/0: lost\n    a write\n"
    assert done.returncode == 1
    trials = "23" if "FACTSTORE_TEST_POSTGRES" in OUTSIDE else "22"
    assert done.stdout.splitlines()[-1].split() == ["all", trials, "0", "1", "0"]
    assert not Path("kept.jsonl").exists()
