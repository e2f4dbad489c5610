"""Runs the real command line on three sample sessions, with a temporary store."""

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SESSIONS = sorted(f"sessions/{path.name}" for path in (HERE / "sessions").iterdir())


def main(store: Path) -> None:
    def run(*arguments: str) -> str:
        command = [sys.executable, "-m", "factstore", *arguments, "--db", str(store)]
        done = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, encoding="utf-8", check=False)
        if done.returncode not in (0, 3):  # 3 means that a model failed; the command has printed why
            sys.exit(done.returncode)
        return done.stdout

    def show(*arguments: str) -> None:
        print(f"\n$ factstore {shlex.join(arguments)}", flush=True)
        print(run(*arguments), end="", flush=True)

    show("extract", *SESSIONS)
    if not json.loads(run("facts", "--json")):
        print("\nThat model gave no fact that passed the checks, so here are the built-in rules.")
        store = store.with_name("rules.db")
        show("extract", *SESSIONS, "--model", "none")
    show("facts")
    facts = json.loads(run("facts", "--json"))
    for fact in sorted(facts, key=lambda fact: -fact["reinforcements"])[:2]:
        show("why", fact["id"])
    show("episodes")
    show("recall", "can I delete old invoices?")


with tempfile.TemporaryDirectory() as folder:
    main(Path(folder, "memory.db"))
