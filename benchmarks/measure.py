"""Timing, shared by the benchmarks."""

import os
import subprocess
import sys
import time
from statistics import median


def interleaved(contenders, rounds):
    """The median seconds of each, taking turns so that all meet the same noise. Each gets the round's number."""
    taken = {name: [] for name in contenders}
    for n in range(rounds):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender(n)
            taken[name].append(time.perf_counter() - start)
    return {name: median(times) for name, times in taken.items()}


def compare(title, times, base):
    cells = (
        f"{name} {seconds * 1000:,.2f} ms ({seconds / times[base]:.2f}×)" for name, seconds in times.items()
    )
    print(f"{title}: {', '.join(cells)}", flush=True)


def python(*arguments, home, cwd=None, input=None, **variables):
    """A new process with a scratch home, and no Ollama."""
    env = {
        "HOME": str(home),
        "PATH": os.defpath,
        "OLLAMA_HOST": "127.0.0.1:0",
        "FACTSTORE_EMBEDDER": "none",
        **variables,
    }
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=env, cwd=cwd or home, input=input, text=True, check=True, capture_output=True
    ).stdout
