"""One row adds a provider or an agent."""

import json

import pytest

import wire
from factstore.agents import AGENTS, Agent, HookSettings, McpSettings, Place
from factstore.integrations import installers
from factstore.models.base import Model
from factstore.models.specs import back_end_of
from factstore.providers import PROVIDERS, Provider
from factstore.transcripts import discovery, opening
from helpers import contents, observe, user


@pytest.mark.parametrize("name", PROVIDERS)
def test_each_provider_has_a_back_end(name):
    assert issubclass(back_end_of(f"{name}:m"), Model)


def test_each_agent_has_a_reader():
    assert AGENTS.keys() <= {reader.AGENT for reader in opening.READERS}


@pytest.mark.only_on("sqlite")
def test_one_row_adds_a_provider(store, serve, monkeypatch):
    said = "Invoices are never deleted."
    server = serve(lambda *_: wire.openai(observe(said)))
    monkeypatch.setitem(PROVIDERS, "acme", Provider(url=server.url, key_variables=("ACME_KEY",)))
    monkeypatch.setenv("ACME_KEY", "dummy")
    store.ingest([user(said)], session="s")
    store.extract(model="acme:m")
    assert contents(store.facts()) == [said]
    assert server.requests[0][2]["authorization"] == "Bearer dummy"


def test_one_row_adds_an_agent(monkeypatch, tmp_path):
    home, variables = Place("ACME_HOME", "~/.acme"), {"ACME_HOME": str(tmp_path)}
    row = Agent((home / "logs",), mcp=McpSettings(home / "acme.json"), hooks=HookSettings(home / "acme.json"))
    monkeypatch.setitem(AGENTS, "acme", row)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/chat.jsonl").touch()

    assert [found.agent for found in discovery.candidates([], variables, [])] == ["acme"]
    [edit] = installers.edits("acme", variables, tmp_path, install=True)
    assert edit.path == tmp_path / "acme.json"
    assert json.loads(edit.new).keys() == {"mcpServers", "hooks"}
