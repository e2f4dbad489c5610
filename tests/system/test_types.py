"""What mypy tells the author of a program that uses factstore."""

import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = """
from pathlib import Path
from factstore import AsyncFactStore, FactStore

store = FactStore("memory.db", max_calls=3, profile="person", sections=["Notes"])
store.extract("none", max_cost=0.5, redact=["ORD-1"], paths=[Path("a.jsonl")])
store.facts(status="all")
FactStore(max_cals=3)  # wrong
FactStore(profile="people")  # wrong
FactStore(max_calls="three")  # wrong
store.extract(dryrun=True)  # wrong
store.extract(embedder="none")  # wrong
store.facts(status="retired")  # wrong
store.recall("invoices", status="retired")  # wrong
store.search("invoices", role="human")  # wrong
store.note("idea", "text")  # wrong
store.exchange.export(format="csv")  # wrong


async def model(messages: list[dict[str, str]]) -> str:
    return ""


async def main() -> None:
    memory = AsyncFactStore("memory.db", max_calls=3)
    await memory.extract("none", dry_run=True, max_calls=1)
    AsyncFactStore(max_cals=3)  # wrong
    await memory.extract(dryrun=True)  # wrong
    await memory.facts(status="retired")  # wrong
    async with memory.worker(model, idle=5):
        print((await memory.extract(model, session="s")).added, (await memory.runs.list(3))[0].kind)
    memory.worker(idel=5)  # wrong
    await memory.scopes.erase(42)  # wrong
    print((await memory.pin("id")).text)  # wrong
"""


@pytest.mark.slow
def test_a_misspelt_setting_option_or_status_is_a_type_error(tmp_path):
    (file := tmp_path / "program.py").write_text(PROGRAM)
    done = subprocess.run([sys.executable, "-m", "mypy", file], cwd=ROOT, capture_output=True, text=True)
    errors = {int(line.split(":")[1]) for line in done.stdout.splitlines() if ": error:" in line}
    assert errors == {n for n, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# wrong")}
