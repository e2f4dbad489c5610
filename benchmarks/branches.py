"""Times `context` and each hook on a project of 10,000 facts, with no side branch and with 50 open ones.

python benchmarks/branches.py DATA

Each branch has a commit, ten facts of its own and two replacements. Times are of the processor.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

from factstore import FactStore
from hook_cases import Comparison
from measure import compare, fact_texts, interleaved, remember_all, rows

BRANCHES = [f"spike/{n}" for n in range(50)]


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *map(str, arguments)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def make_projects(home):
    """Return the folder of each side."""
    sides = {"none": home / "none", "on main": home / "main", "on a branch": home / "worktree"}
    real = [row for row in rows("omegon-facts.jsonl") if row["_type"] == "fact"]
    facts = [(f"{r['content'][:120]} ({n})", r["section"]) for n, r in enumerate(islice(cycle(real), 10_000))]
    git(home, "init", "-b", "main", sides["none"])
    git(sides["none"], "commit", "--allow-empty", "-m", "First")
    with FactStore(project=sides["none"], embedder="none") as store:
        remember_all(store, facts[:9000])
        remember_all(store, facts[9000:], paths=(f"packages/p{n // 4}/src" for n in range(1000)))
    main = shutil.copytree(sides["none"], sides["on main"])
    for n, branch in enumerate(BRANCHES):
        git(main, "checkout", "-b", branch, "main")
        (main / f"file{n}").write_text(branch)
        git(main, "add", "-A")
        git(main, "commit", "-m", branch)
    git(main, "checkout", "main")
    git(main, "worktree", "add", sides["on a branch"], BRANCHES[0])
    with FactStore(project=main, embedder="none") as store:
        texts, old = iter(fact_texts(sys.argv[1], 12 * len(BRANCHES))), iter(store.facts())
        for branch in BRANCHES:
            for text in islice(texts, 10):
                store.remember(text, "Decisions", branch=branch)
            for text in islice(texts, 2):
                store.supersede(next(old).id, text, branch=branch)
    return sides


with tempfile.TemporaryDirectory() as home, ExitStack() as stack:
    os.environ["XDG_DATA_HOME"] = home
    sides = make_projects(Path(home))
    prompts = [row["text"] for row in rows("prompts.jsonl")][::50]

    comparison = Comparison({side: {"home": home, "cwd": at} for side, at in sides.items()}, rounds=7)
    comparison.show_all(prompts)

    stores = {side: stack.enter_context(FactStore(project=at, embedder="none")) for side, at in sides.items()}
    calls = {side: lambda n, store=store: store.context(prompts[n]) for side, store in stores.items()}
    compare("context in an open store", interleaved(calls, len(prompts), time.process_time), "none")

    def commit_on_main():
        (sides["on main"] / "clock").write_text(str(time.time()))
        git(sides["on main"], "add", "clock")
        git(sides["on main"], "commit", "-m", "Main moves")

    comparison.show("stop, just after a commit on main", "hook", "stop", before=commit_on_main)
