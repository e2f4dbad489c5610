"""Variables: `[env]`, the cron line, and what programs and downloads are given."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import wire
from factstore import FactStore, FactStoreError, config
from factstore.models import downloads
from helpers import NOTHING, PASSWORD, claude_session, cli, cli_json, put, services

SECRET = "Hq4vN8rTz2Kd"


def set_env(**variables):
    put(config.user_file(), "[env]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in variables.items()))


def program(path, script):
    put(path, f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def extract(model):
    with FactStore(":memory:") as store:
        store.ingest(services(1), "s")
        return store.extract(model)


def run_as_cron(*arguments):
    command = cli("install", "cron", *arguments).stdout.split(maxsplit=5)[5]
    return subprocess.run(["/bin/sh", "-c", command], env={}, cwd="/", capture_output=True, text=True)


def test_cron_sends_to_the_shells_server_with_the_key_from_env(serve, monkeypatch):
    server = serve(lambda *_: wire.openai(NOTHING))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    set_env(OPENAI_API_KEY=SECRET, HTTPS_PROXY=server.url)  # so that no fault can reach a real provider
    claude_session("s", Path.cwd())
    run_as_cron("--model", "openai:m")
    assert server.requests[0][2]["authorization"] == f"Bearer {SECRET}"


def test_cron_keeps_relative_paths_and_the_shells_variables(monkeypatch):
    shell = {
        "PATH": "bin:/opt/node@20:/usr/bin:/bin",
        "TZ": "Asia/Tokyo",
        "PGHOST": "/run/a b",
        "HF_HOME": "cache",
        "XDG_CACHE_HOME": "/a\\\\b%c",
        "https_proxy": "http://127.0.0.1:9",
        "REQUESTS_CA_BUNDLE": "ca.pem",
        "LOCAL_BASE_URL": "http://127.0.0.1:9/v1",
    }
    for name, value in (shell | {"HF_TOKEN": SECRET, "PGPASSWORD": SECRET}).items():
        monkeypatch.setenv(name, value)
    program(Path("bin/model"), 'env > "$1"')
    claude_session("s", Path.cwd())
    run_as_cron("--model", "command:model seen.txt")
    seen = Path("seen.txt").read_text()
    assert {f"{name}={value}" for name, value in shell.items()} <= set(seen.splitlines())
    assert SECRET not in seen


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPENAI_BASE_URL", f"http://me:{SECRET}@127.0.0.1:9/v1"),
        ("GEMINI_BASE_URL", f"http://127.0.0.1:9/v1?code={SECRET}"),
        ("https_proxy", f"me:{SECRET}@127.0.0.1:9"),
        ("OLLAMA_HOST", f"http://{SECRET}@127.0.0.1:9"),
    ],
)
def test_an_address_with_a_secret_must_be_under_env(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    set_env(**{name: "http://127.0.0.1:8"})
    refused = cli("install", "cron")
    assert refused.exit_code == 1
    assert f"{name} seems to hold a secret" in refused.stderr
    set_env(**{name: value})
    made = cli("install", "cron")
    assert made.exit_code == 0
    assert SECRET not in refused.output + made.output


@pytest.mark.parametrize(
    ("variables", "arguments"),
    [
        ({"FACTSTORE_ENV": json.dumps({"OPENAI_API_KEY": SECRET})}, []),
        ({"FACTSTORE_REDACT": SECRET}, []),
        ({"FACTSTORE_MODEL": f"command:ask --api-key {SECRET}"}, []),
        ({}, ["--model", f"command:env MY_TOKEN={SECRET} ask"]),
        ({"MY_KEY": SECRET}, ["--model", f"command:ask -k {SECRET}"]),
    ],
)
def test_a_setting_with_a_secret_is_refused(monkeypatch, variables, arguments):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    done = cli("install", "cron", *arguments)
    assert done.exit_code == 1
    assert SECRET not in done.output


def test_a_key_that_cron_will_lack_is_named(monkeypatch):
    monkeypatch.setenv("MISTRAL_API_KEY", SECRET)
    done = cli("install", "cron", "--model", "mistral:m")
    assert "MISTRAL_API_KEY is only in your shell" in done.stderr
    assert SECRET not in done.output
    set_env(MISTRAL_API_KEY=SECRET)
    assert "MISTRAL_API_KEY" not in cli("install", "cron", "--model", "mistral:m").output


@pytest.mark.parametrize("character", ["\n", "\r", "\x1b", "\u2028"])
@pytest.mark.parametrize("where", ["--scope", "--db", "--project", "--model", "TZ"])
def test_a_control_character_makes_no_line(monkeypatch, where, character):
    text = f"a{character}b"
    Path(text).mkdir()
    monkeypatch.setenv("TZ", text if where == "TZ" else "UTC")
    done = cli("install", "cron", *([] if where == "TZ" else [where, text]))
    assert done.stdout == ""
    assert "control character" in done.stderr


def test_ollama_host_under_env_serves_auto_and_the_embedder(serve, monkeypatch):
    reply = {"models": [{"name": "m"}], "message": {"content": NOTHING}, "embeddings": [[1.0, 0.0]]}
    server = serve(lambda *_: (200, reply | {"done_reason": "stop"}))
    monkeypatch.delenv("OLLAMA_HOST")
    set_env(OLLAMA_HOST=server.url)
    assert extract("auto").model == "ollama:m"
    with FactStore(":memory:", embedder="ollama:e") as store:
        store.remember("A fact")
    assert server.requests[-1][0] == "/api/embed"
    assert "OLLAMA_HOST" not in os.environ


def test_a_proxy_under_env_is_used_unless_the_host_is_exempt(serve):
    proxy, server = (serve(lambda *_: wire.openai(NOTHING)) for _ in range(2))
    url = f"http://127.1:{server.server_port}"  # this machine, by a name that is not known as loopback
    set_env(OPENAI_BASE_URL=url, HTTP_PROXY=proxy.url)
    extract("openai:m")
    assert proxy.requests[0][0] == f"{url}/chat/completions"
    assert server.requests == []
    set_env(OPENAI_BASE_URL=url, HTTP_PROXY=proxy.url, NO_PROXY="example.com, 127.1")
    extract("openai:m")
    assert server.requests != []


def test_an_agents_folder_under_env_is_read_and_installed_into(scratch_home):
    claude_session("s", Path.cwd())
    (scratch_home / ".claude").rename(scratch_home / "work")
    set_env(CLAUDE_CONFIG_DIR="~/work")
    assert cli_json("extract")["messages"] == 1
    assert cli_json("status")["transcripts"]["claude-code"] == 1
    cli("install", "claude-code")
    assert (scratch_home / "work/settings.json").exists()


@pytest.mark.only_on("postgres")
def test_pg_variables_under_env_fill_in_what_the_url_lacks(db):
    url = urlsplit(db)
    set_env(PGPASSWORD=PASSWORD, PGUSER=url.username, PGDATABASE="overruled")
    with FactStore(f"postgresql://{url.netloc.rpartition('@')[2]}{url.path}?{url.query}") as store:
        assert store.remember("A fact").content == "A fact"


@pytest.mark.parametrize("name", ["TZ", "HOME", "FACTSTORE_MODEL", "PGSERVICEFILE", "HF_HOME"])
def test_what_env_cannot_honour_is_refused(name):
    set_env(**{name: "relative"})
    with pytest.raises(FactStoreError, match=name):
        FactStore(":memory:")


@pytest.mark.parametrize(
    ("agent", "key"),
    [
        ("claude", "ANTHROPIC_API_KEY"),
        ("claude", "ANTHROPIC_AUTH_TOKEN"),
        ("codex", "CODEX_API_KEY"),
        ("pi", "OPENAI_API_KEY"),
    ],
)
def test_an_agent_gets_a_key_only_from_env(tmp_path, monkeypatch, agent, key):
    seen = tmp_path / "seen"
    program(tmp_path / "bin" / agent, f'printf %s "${key}" > {shlex.quote(str(seen))}; exit 1')
    monkeypatch.setenv("PATH", str(tmp_path / "empty"))
    monkeypatch.setenv(key, "from-the-shell")
    set_env(PATH=str(tmp_path / "bin"))
    assert key in extract(f"{agent}-cli:m").errors[0]
    assert seen.read_text() == ""
    set_env(PATH=str(tmp_path / "bin"), **{key: "from-env"})
    extract(f"{agent}-cli:m")
    assert seen.read_text() == "from-env"


def test_codex_is_refused_where_it_would_pass_over_the_users_server(scratch_home, monkeypatch):
    monkeypatch.setenv("PATH", "")
    put(scratch_home / ".codex/config.toml", 'model_provider = "ours"')
    assert "names another server" in extract("codex-cli:m").errors[0]


@pytest.mark.parametrize("under_env", [False, True])
def test_the_download_is_pinned_and_sends_no_token(serve, tmp_path, under_env):
    pytest.importorskip("huggingface_hub")
    hub = serve(lambda *_: (200, b"{}", {"etag": '"e"', "x-repo-commit": downloads.REVISION}))
    hub.RequestHandlerClass.do_HEAD = hub.RequestHandlerClass.do_GET
    variables = {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "hf"), "HF_TOKEN": SECRET}
    table, shell = (variables, {}) if under_env else ({}, variables)
    fetch = f"from factstore.models.downloads import fetch; print(fetch('tokenizer.json', {table}))"
    path = subprocess.check_output([sys.executable, "-c", fetch], env=os.environ | shell, text=True).strip()
    assert Path(path).is_relative_to(tmp_path / "hf")
    assert Path(path).read_text() == "{}"
    asked = [asked for asked, *_ in hub.requests if "tokenizer.json" in asked]
    assert {downloads.REVISION in each for each in asked} == {True}
    assert not any(SECRET in str(headers) for *_, headers in hub.requests)
