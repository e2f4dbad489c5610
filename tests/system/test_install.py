"""Each way of installing gives a factstore that works outside the checkout, with only its core dependencies."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import OUTSIDE
from helpers import observe, user, write_jsonl

ROOT, TOOLS = Path(__file__).parents[2], Path(sys.executable).parent
WAYS = {
    "wheel": "python -m venv {venv} && {venv}/bin/pip install -q --no-compile {dist}/*.whl",
    "sdist": "uv venv -q {venv} && uv pip install -q --python {venv} {dist}/*.tar.gz",
    "git": "uv venv -q {venv} && uv pip install -q --python {venv} git+{git}",
    "pipx": "PIPX_HOME={venv} PIPX_BIN_DIR={venv}/bin PIPX_MAN_DIR={venv}/man pipx install -q {dist}/*.whl",
    "uv tool": "UV_TOOL_DIR={venv}/tools UV_TOOL_BIN_DIR={venv}/bin uv tool install -q {dist}/*.whl",
}
WITHOUT_EXTRAS = """
import importlib.util, factstore
assert not importlib.util.find_spec("numpy")
store = factstore.FactStore(":memory:")
for use in (
    lambda: factstore.FactStore(":memory:", embedder="local"),
    lambda: factstore.FactStore("postgresql://127.0.0.1:1/none"),
    store.facts().to_pandas,
    store.explore.to_networkx,
    *(lambda name=name: __import__(f"factstore.integrations.{name}") for name in ("mcp", "langgraph", "openai_agents", "pydantic_ai")),
):
    try:
        use()
    except factstore.FactStoreError as error:
        print(str(error).partition('pip install ".[')[2][:-2])
"""


def shell(command):
    """With this machine's way to its package index."""
    env = OUTSIDE | {"PATH": f"{TOOLS}{os.pathsep}{OUTSIDE['PATH']}", "UV_PYTHON": sys.executable}
    subprocess.run(command, shell=True, env=env, check=True)


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    shell(f"uv build -q --out-dir {folder} {ROOT}")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
def test_an_install_does_the_main_job(way, dist, tmp_path):
    venv = tmp_path / "venv"
    shell(WAYS[way].format(venv=venv, dist=dist, git=ROOT.as_uri()))

    def factstore(*arguments):
        return json.loads(subprocess.check_output([venv / "bin/factstore", *arguments, "--json"]))

    write_jsonl(Path("chat.jsonl"), [user("Invoices are kept for ten years.")])
    Path("reply").write_text(observe("Invoices are kept for ten years"))
    assert factstore("extract", "chat.jsonl", "--model", "command:cat reply")["added"] == 1
    assert factstore("recall", "invoice")[0]["content"] in Path(
        factstore("report", "r.html")["file"]
    ).read_text("utf-8")
    assert factstore("status", "--verify")["faults"] == []
    if way == "wheel":
        named = subprocess.check_output([venv / "bin/python", "-c", WITHOUT_EXTRAS], text=True).split()
        assert named == "semantic postgres notebook notebook mcp langgraph openai-agents pydantic-ai".split()


def test_nothing_of_posix_alone_is_needed():
    posix = {"fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"}
    for path in (ROOT / "factstore").rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        checking = [n for n in nodes if isinstance(n, ast.FunctionDef) and "os.name" in ast.unparse(n)]
        guarded = {node for function in checking for node in ast.walk(function)}
        for node in nodes:
            if isinstance(node, ast.Import | ast.ImportFrom) and node not in guarded:
                assert not posix & {getattr(node, "module", None), *(alias.name for alias in node.names)}, (
                    path
                )
    code = """
import os, signal, pkgutil, factstore
del os.fork, os.killpg, os.setsid, os.register_at_fork, signal.SIGKILL, signal.SIGHUP
for module in pkgutil.walk_packages(factstore.__path__, "factstore."):
    if not module.name.endswith(("langgraph", "openai_agents", "pydantic_ai", "mcp")):
        __import__(module.name)
factstore.FactStore(":memory:").remember("A fact")
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
