import functools
import gc
import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

import statement_cache
import wire
from factstore import FactStore
from factstore.storage.database import open_backend
from helpers import PASSWORD, beside, run_sql, teach

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("FACTSTORE_TEST_EXAMPLES", 25)),
    phases=[Phase.generate],  # shrinking on real stores takes minutes
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# An example takes several times as long on a server, and the same test runs in full on SQLite.
settings.register_profile("server", settings(), max_examples=max(settings().max_examples // 3, 1))

statement_cache.share()

pytest_plugins = ["selection", "repository"]

OUTSIDE = dict(os.environ)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test sees the real home, keys or Ollama: its address is a port that is ours, and closed."""
    for name in os.environ.keys() - {"PATH", "TMPDIR", "SYSTEMROOT"}:
        if not name.startswith("PYTEST"):
            monkeypatch.delenv(name)
    for name in ("home", "project"):
        (tmp_path / name).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHONUTF8", "1")
    monkeypatch.setenv("FACTSTORE_EMBEDDER", "none")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    monkeypatch.chdir(tmp_path / "project")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed.getsockname()[1]}")
        yield tmp_path / "home"


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks through all that the frameworks have imported


@pytest.fixture(scope="session")
def new_database():
    """Makes a database on the tests' server, and gives the URL of its owner, who is no superuser."""
    if "FACTSTORE_TEST_POSTGRES" not in OUTSIDE:
        pytest.skip("needs PostgreSQL: run scripts/with-postgres make test")
    server = OUTSIDE["FACTSTORE_TEST_POSTGRES"].rpartition("/")[0]

    def make(*, pgvector, options=""):
        name = f"test_{secrets.token_hex(6)}"
        run_sql(f"{server}/postgres", f"CREATE ROLE {name} LOGIN PASSWORD '{PASSWORD}'")
        run_sql(f"{server}/postgres", f"CREATE DATABASE {name} OWNER {name} {options}")
        if pgvector:
            run_sql(f"{server}/{name}", "CREATE EXTENSION vector")
        return f"postgresql://{name}:{PASSWORD}@{server.rpartition('@')[2]}/{name}"

    return make


@pytest.fixture(scope="session")
def postgres(new_database):
    return new_database(pgvector=True)


@pytest.fixture(scope="session")
def postgres_without_pgvector(new_database):
    return new_database(pgvector=False)


@pytest.fixture
def db(request, tmp_path):
    if request.param == "sqlite":
        yield tmp_path / "memory.db"
        return
    url = beside(request.getfixturevalue(request.param))
    settings.load_profile("server")
    yield url
    settings.load_profile("seeded")


@pytest.fixture(scope="session")
def empty_file(tmp_path_factory):
    """Copying one is far quicker than running the migrations for each test."""
    open_backend(path := tmp_path_factory.mktemp("empty") / "memory.db").close()
    return path


@functools.cache
def empty_schema(database):
    """Return SQL that creates the schema `empty_store`. Running it is quicker than the migrations."""
    FactStore(f"{database}?schema=empty_store").close()
    pg_dump = Path(OUTSIDE["POSTGRES_BIN"], "pg_dump")
    dump = subprocess.check_output([pg_dump, "--inserts", "--schema", "empty_store", database], text=True)
    return re.sub(r"(?m)^\\.*", "", dump)  # without the commands that only psql knows


@pytest.fixture
def store(db, empty_file):
    if isinstance(db, Path):
        shutil.copy(empty_file, db)
    else:
        database, _, schema = db.partition("?schema=")
        run_sql(database, empty_schema(database).replace("empty_store", schema))
    with FactStore(db) as store:
        yield store


@pytest.fixture
def days(store):
    """The ids of three runs, a day apart, that each move the day of deploys."""
    return [
        teach(store, f"Deploys are on {name}", day)
        for day, name in enumerate(["Monday", "Tuesday", "Friday"], 1)
    ]


@pytest.fixture
def data():
    if "FACTSTORE_TEST_DATA" not in OUTSIDE:
        pytest.skip("needs the evaluation data: set FACTSTORE_TEST_DATA (see docs/benchmarks.md)")
    return Path(OUTSIDE["FACTSTORE_TEST_DATA"])


@pytest.fixture(scope="session")
def chromium():
    return shutil.which("chromium") or pytest.skip("needs Chromium on the PATH")


@pytest.fixture
def local_embedder(monkeypatch):
    if "FACTSTORE_TEST_DOWNLOADS" not in OUTSIDE:
        pytest.skip("downloads a model: set FACTSTORE_TEST_DOWNLOADS to a cache folder")
    for name in OUTSIDE:
        # Newer huggingface_hub uses httpx, which reads SSL_CERT_*. Older uses requests, which reads *_CA_BUNDLE.
        if name.startswith(("HF_HUB_", "SSL_CERT_")) or name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
            monkeypatch.setenv(name, OUTSIDE[name])
    monkeypatch.setenv("HF_HOME", OUTSIDE["FACTSTORE_TEST_DOWNLOADS"])
    monkeypatch.setenv("FACTSTORE_EMBEDDER", "local")


@pytest.fixture
def real_ollama(monkeypatch):
    if "FACTSTORE_TEST_OLLAMA" not in OUTSIDE:
        pytest.skip("needs a real Ollama: run scripts/with-ollama make test")
    monkeypatch.setenv("OLLAMA_HOST", OUTSIDE["FACTSTORE_TEST_OLLAMA"])
    return f"http://{OUTSIDE['FACTSTORE_TEST_OLLAMA']}"


@pytest.fixture
def serve():
    """Starts a loopback server. `answer(path, body)` gives (status, JSON[, headers]), or None to hang up."""
    servers = []

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
                server.requests.append((self.path, body, self.headers))
                if (answered := answer(self.path, body)) is None:
                    return
                status, value, *headers = answered
                payload = value if isinstance(value, bytes) else json.dumps(value).encode()
                self.send_response(status)
                for header in {"content-type": "application/json", **dict(*headers)}.items():
                    self.send_header(*header)
                self.send_header("content-length", str(len(payload)))
                self.end_headers()
                self.wfile.write(payload)

            do_GET = do_POST = respond

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def agents(serve, scratch_home, tmp_path, monkeypatch):
    """The real agent CLIs, with dummy keys, pointed at a loopback server that gives one reply."""
    if "FACTSTORE_TEST_AGENTS" not in OUTSIDE:
        pytest.skip("needs the agents' command lines: run scripts/with-agents make test")
    installed = OUTSIDE["FACTSTORE_TEST_AGENTS"]

    def start(reply):
        def answer(path, body):
            if any(tool.get("name") == "StructuredOutput" for tool in (body or {}).get("tools") or ()):
                return wire.anthropic_stream(reply, "StructuredOutput")
            shape = wire.responses_stream if "responses" in path else wire.anthropic_stream
            return shape(reply) if "responses" in path or "messages" in path else (404, {})

        server = serve(answer)
        provider = f'model_providers.mock={{name="mock",base_url="{server.url}",wire_api="responses"}}'
        codex = tmp_path / "bin/codex"  # it has no variable for its server
        codex.parent.mkdir()
        codex.write_text(f"#!/bin/sh\nexec {installed}/codex \"$@\" -c '{provider}' -c model_provider=mock\n")
        codex.chmod(0o755)
        mock = {
            "baseUrl": server.url,
            "api": "anthropic-messages",
            "apiKey": "dummy",
            "models": [{"id": "m"}],
        }
        (scratch_home / ".pi/agent").mkdir(parents=True)
        (scratch_home / ".pi/agent/models.json").write_text(json.dumps({"providers": {"mock": mock}}))
        variables = {
            "PATH": f"{codex.parent}:{installed}:/usr/bin:/bin",
            "ANTHROPIC_BASE_URL": server.url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "HTTPS_PROXY": server.url,  # so that whatever else they would call stays on this machine
            "NO_PROXY": "127.0.0.1",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return server

    return start
