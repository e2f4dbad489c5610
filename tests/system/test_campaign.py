import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_short_seeded_campaign():
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("campaign"), "--kills", "7"],
        capture_output=True,
        text=True,
    )
    print(done.stdout)
    assert done.returncode == 0
    assert done.stderr == ""
    struck = [int(row.split()[-4]) for row in done.stdout.splitlines()[1:]]
    assert len(struck) == 21
    assert all(struck)
