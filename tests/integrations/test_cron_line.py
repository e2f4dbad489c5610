"""The line for crontab."""

import re
import subprocess

from helpers import (
    claude_session,
    cli,
    cli_json,
    git,
    hook,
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


def test_one_line_serves_three_repositories_which_share_a_global_rule(tmp_path, monkeypatch):
    ban = "Never add a Co-Authored-By line."
    said = {"shop": "Never delete an invoice.", "blog": "Never commit drafts.", "api": "Never log a token."}
    cli("remember", "--global", "--section", "Constraints", ban)
    command = cli("install", "cron", "--all-projects").stdout.split(maxsplit=5)[5]
    for name, rule in said.items():
        git("init", "-q", tmp_path / name)
        cli("extract", "--project", tmp_path / name)
        claude_session(name, tmp_path / name, rule)

    done = subprocess.run(["/bin/sh", "-c", command], env={}, cwd="/", capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    for name, rule in said.items():
        monkeypatch.chdir(root := tmp_path / name)
        briefing = hook("session-start", cwd=str(root))
        assert [text for text in (ban, *said.values()) if text in briefing] == [ban, rule]
        cli("sync", "--chat")
        synced = (root / ".factstore/memory.jsonl").read_text("utf-8")
        assert rule in synced
        assert "Co-Authored-By" not in synced
    for find in ("recall", "search"):
        hits = cli_json(find, "drafts", "--all-projects")
        assert [hit["project"] for hit in hits] == [str(tmp_path / "blog")]
    assert cli("status", "--check", "--all-projects").exit_code == 0
