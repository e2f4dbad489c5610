"""Installing factstore into an agent's settings, and taking it out again."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from helpers import (
    cli,
    cli_json,
    put,
)

SETTINGS = {
    "claude-code": {
        ".claude.json": '{\n\t"theme": "é"\n}\n',
        ".claude/settings.json": json.dumps({"hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}}, indent=2)
        + "\n",
    },
    "codex": {".codex/config.toml": '# mine\nmodel = "x"  # keep\n\n[mcp_servers.other]\ncommand = "y"\n'},
    "gemini": {".gemini/settings.json": '{\n  "mcpServers": {\n    "other": {}\n  }\n}\n'},
    "opencode": {".config/opencode/opencode.json": '{\r\n    "theme": "x"\r\n}\r\n'},
    "cursor": {
        ".cursor/mcp.json": '\ufeff{\n  "mcpServers": {\n    // "old": {},\n  }\n}\n',
        ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {"stop": [{"command": "mine"}]} // mine\n}\n',
    },
    "copilot": {
        ".copilot/mcp-config.json": '/* mine */ {\n  "mcpServers": {\n    "a": {"url": "//x/*,]"}, // why\n  },\n}\n',
        ".config/Code/User/mcp.json": '{\n\t"servers": {\n\t\t"a": {} // "why\n\t}\n}\n',
    },
}


@pytest.mark.parametrize("agent", SETTINGS)
def test_install_keeps_the_rest_and_uninstall_gives_it_back(scratch_home, agent):
    def files():
        return {name: (scratch_home / name).read_bytes().decode().strip() for name in SETTINGS[agent]}

    for name, text in SETTINGS[agent].items():
        (scratch_home / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch_home / name).write_bytes(text.encode())
    before = files()
    assert sys.executable in cli("install", agent, "--dry-run").stdout
    assert files() == before
    assert list(Path().iterdir()) == []
    cli("install", agent)
    assert all(sys.executable in text for text in files().values())
    assert cli_json("install", agent) == []
    cli("uninstall", agent)
    assert files() == before


@pytest.mark.parametrize(
    ("agent", "name"), [("gemini", ".gemini/settings.json"), ("opencode", ".config/opencode/opencode.jsonc")]
)
def test_a_comment_in_what_is_removed_is_kept(scratch_home, agent, name):
    (file := scratch_home / name).parent.mkdir(parents=True)
    file.write_text("// first\n")
    cli("install", agent)
    file.write_text(file.read_text().replace('"factstore": {', '"factstore": { // second'))
    cli("uninstall", agent)
    assert re.findall("// (.*)", file.read_text()) == ["first", "second"]
    assert "factstore" not in file.read_text()
    assert list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize(
    ("agent", "own_files"),
    [
        ("cursor", [".cursor/rules/factstore.mdc"]),
        ("copilot", ["~/.copilot/instructions/factstore.instructions.md", "~/.copilot/hooks/factstore.json"]),
    ],
)
def test_uninstall_deletes_its_own_files_but_no_rule_that_was_changed(agent, own_files):
    files = [Path(name).expanduser() for name in own_files]
    cli("install", agent)
    assert all("factstore" in file.read_text() for file in files)
    cli("uninstall", agent)
    assert not any(file.exists() for file in files)
    files[0].write_text("Mine")
    cli("install", agent)
    cli("uninstall", agent)
    assert files[0].read_text() == "Mine"


@pytest.mark.parametrize("text", ["{oops", "[]", '{"hooks": 3}', "{,}", "// Claude Code allows none\n{}"])
def test_a_file_that_cannot_be_parsed_changes_nothing(scratch_home, text):
    (scratch_home / ".claude").mkdir()
    (scratch_home / ".claude/settings.json").write_text(text)
    done = cli("install", "claude-code")
    assert done.exit_code == 1
    assert "settings.json" in done.stderr
    assert not (scratch_home / ".claude.json").exists()


@pytest.mark.parametrize(
    ("agent", "program"), [("claude-code", "claude"), ("codex", "codex"), ("gemini", "gemini")]
)
def test_the_real_agent_lists_the_server(agents, scratch_home, agent, program):
    agents("")
    (scratch_home / ".gemini").mkdir()
    quiet = {"privacy": {"usageStatisticsEnabled": False}, "security": {"folderTrust": {"enabled": False}}}
    (scratch_home / ".gemini/settings.json").write_text(json.dumps(quiet))
    cli("install", agent)
    done = subprocess.run(
        [program, "mcp", "list"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0
    assert "-m factstore mcp" in done.stdout + done.stderr


def test_an_older_installation_gets_the_new_hooks_and_keeps_what_the_user_changed(scratch_home):
    old = {"hooks": [{"type": "command", "command": "/old/python -m factstore hook prompt", "timeout": 99}]}
    put(scratch_home / ".codex/hooks.json", json.dumps({"hooks": {"UserPromptSubmit": [old]}}))
    put(scratch_home / ".codex/config.toml", '[mcp_servers.factstore]\ncommand = "x"\nenv_vars = ["MINE"]\n')
    cli("install", "codex")
    hooks = json.loads((scratch_home / ".codex/hooks.json").read_text())["hooks"]
    assert [group["hooks"][0]["timeout"] for group in hooks["UserPromptSubmit"]] == [99]
    assert hooks["PreToolUse"][0]["hooks"][0]["command"].endswith("hook tool")
    assert hooks["SubagentStart"][0]["hooks"][0]["command"].endswith("hook subagent-start")
    server = tomllib.loads((scratch_home / ".codex/config.toml").read_text())["mcp_servers"]["factstore"]
    assert {"MINE", "FACTSTORE_DB"} <= set(server["env_vars"])


def test_toml_that_would_change_its_meaning_is_refused(scratch_home):
    (scratch_home / ".codex").mkdir()
    (scratch_home / ".codex/config.toml").write_text(
        text := 'mcp_servers.a.command = "x"\nmodel = "m"\n[tui]\n'
    )
    assert cli("install", "codex").exit_code == 1
    assert (scratch_home / ".codex/config.toml").read_text() == text


def test_settings_of_the_wrong_shape_are_refused_in_plain_words(scratch_home):
    (scratch_home / ".claude.json").write_text('{"mcpServers": null}')
    assert "not of the type that the agent expects" in cli("install", "claude-code").stderr


@pytest.mark.parametrize(
    ("agent", "python", "start"),
    [
        ("codex", r"C:\Users\zoë\python.exe", "C:/Users/zoë/python.exe -P"),
        ("codex", r"C:\Program Files\o'b\python.exe", "& 'C:/Program Files/o''b/python.exe' -P"),
        ("claude-code", r"C:\Program Files\python.exe", "'C:/Program Files/python.exe' -P"),
    ],
)
def test_on_windows_a_hook_is_quoted_for_the_agents_shell(monkeypatch, agent, python, start):
    monkeypatch.setattr("factstore.text.command_lines.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("factstore.integrations.installers.PROGRAM", [python, "-P", "-m", "factstore"])
    cli("install", agent)
    settings = Path.home() / (".codex/hooks.json" if agent == "codex" else ".claude/settings.json")
    ((stop,),) = (group["hooks"] for group in json.loads(settings.read_bytes())["hooks"]["Stop"])
    assert stop["command"] == f"{start} -m factstore hook stop"
