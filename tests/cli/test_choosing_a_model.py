"""With no model, the commands name those that this machine could use, and `use` chooses one."""

import os

import pytest

from factstore import FactStore, config
from helpers import cli, cli_json, jsonl, put, services

COMMANDS = [["extract"], ["status"], ["install", "claude-code"], ["install", "cron"]]


@pytest.fixture(autouse=True)
def pending(scratch_home, tmp_path, monkeypatch):
    """Work is pending, and the only agent is a `claude` that notes when it is run."""
    put(claude := tmp_path / "bin/claude", f"#!/bin/sh\n: > {tmp_path}/ran\n")
    claude.chmod(0o755)
    monkeypatch.setenv("PATH", str(claude.parent))
    cli("extract", "-", input=jsonl(services(1)))


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_each_choice_is_named_and_none_is_tried(command, serve, tmp_path, monkeypatch):
    cloud = serve(lambda *_: (500, {}))
    monkeypatch.setenv("MISTRAL_API_KEY", "dummy")
    monkeypatch.setenv("MISTRAL_BASE_URL", cloud.url.replace("//", "//me:hunter2@") + "/v1")
    put(config.user_file(), f'[env]\nMISTRAL_BASE_URL = "{os.environ["MISTRAL_BASE_URL"]}"')
    output = cli(*command).output
    assert "factstore use claude-cli:haiku" in output
    assert "Anthropic" in output
    assert "factstore use mistral:NAME" in output
    assert cloud.url.removeprefix("http://") in output
    assert "hunter2" not in output
    assert "codex-cli" not in output
    assert cloud.requests == []
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("command", COMMANDS[1:], ids=" ".join)
def test_nothing_is_offered_once_a_model_is_chosen(command):
    cli("use", "claude-cli:haiku")
    assert "factstore use" not in cli(*command).output


def test_a_local_model_is_offered_when_the_chosen_one_is_missing(serve, monkeypatch):
    ollama = serve(lambda path, _: (200, {"models": [{"name": "tiny"}]} if path == "/api/tags" else {}))
    monkeypatch.setenv("OLLAMA_HOST", ollama.url)
    cli("use", "pi-cli:some/model")
    assert cli_json("status")["choices"][0]["command"] == "factstore use ollama:tiny"


def test_the_choice_lasts_and_the_rest_of_the_file_stays(tmp_path):
    put(config.user_file(), '# mine\n[env]\nSOME_KEY = "x"\n')
    assert "Anthropic" in cli("use", "claude-cli:haiku").output
    assert "# mine" in config.user_file().read_text()
    with FactStore() as store:
        assert store.extract().model == "claude-cli:haiku"


@pytest.mark.parametrize("spec", ["openai:", "openai:NAME", "pi-cli:PROVIDER/MODEL"])
def test_what_names_no_model_is_refused(spec):
    assert cli("use", spec).exit_code == 1
    assert not config.user_file().exists()


def test_it_says_what_would_defeat_the_choice(monkeypatch):
    monkeypatch.setenv("FACTSTORE_MODEL", "none")
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    said = cli("use", "openai:m").stderr
    assert "FACTSTORE_MODEL" in said
    assert "OPENAI_API_KEY" in said
