"""The line for crontab."""

import re
import subprocess

from helpers import (
    claude_session,
    cli,
    cli_json,
    put,
)


def test_the_cron_line_works_with_no_environment_and_prints_only_trouble(tmp_path):
    project = tmp_path / "my 100% shop"
    project.mkdir()
    transcript = claude_session("s", project, "Never deploy on Fridays")
    command = cli("install", "cron", "--project", project).stdout.split(maxsplit=5)[5]
    assert not re.search(r"(?<!\\)%", command)

    def cron():
        done = subprocess.run(["/bin/sh", "-c", command], env={}, cwd="/", capture_output=True, text=True)
        return done.returncode, done.stdout, done.stderr

    assert cron() == (0, "", "")
    assert cli_json("status", "--project", project)["facts"] == 1
    put(transcript, transcript.read_text() + "{broken\n")
    assert cron() == (3, "", f"{project}: {transcript}, line 2: not valid JSON; the line was skipped.\n")
    put(transcript, transcript.read_text() + "\n")
    assert cron() == (0, "", "")
