"""Compares models on the labelled histories beside this file, with the checks on and off.

    python benchmarks/extraction.py --model ollama:qwen3:8b --model none

The histories and their labels were written by a model. Each is extracted once with the checks and
once without, so a paid model costs twice as much.
"""

import argparse
import json
import re
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from factstore import FactStore
from factstore.verify import checks
from factstore.verify.quotes import Span


def unchecked(action, window, _):
    """Accept every action, as a memory without checks would. The window's last message is its evidence."""
    last = window.speech[-1]
    return checks.Ruling("applied", evidence=Span(last, 0, len(last.text)).evidence())


def matches(patterns, text):
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def score(history, model):
    total = Counter()
    with FactStore(":memory:", embedder="none", profile=history["profile"]) as store:
        for n, session in enumerate(history["sessions"]):
            store.ingest(
                [{**message, "timestamp": session["at"]} for message in session["messages"]], f"s{n}"
            )
            report = store.extract(model, episode_model="none")
            total.update(
                calls=report.model_calls,
                tokens=report.input_tokens + report.output_tokens,
                errors=len(report.errors),
            )
        facts = [fact.content for fact in store.facts()]
    total.update(
        wanted=len(history["want"]),
        found=sum(any(matches([want], fact) for fact in facts) for want in history["want"]),
        facts=len(facts),
        junk=sum(not matches(history["want"] + history["allow"] + history["stale"], fact) for fact in facts),
        stale=sum(matches(history["stale"], fact) for fact in facts),
    )
    return total


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--model", action="append", required=True, metavar="SPEC")
parser.add_argument("--limit", type=int, help="use only the first LIMIT histories")
arguments = parser.parse_args()
histories = [
    json.loads(line) for line in Path(__file__).with_name("histories.jsonl").read_text("utf-8").splitlines()
]
print("| Model | Checks | Found | Junk | Stale left | Calls | Tokens | Errors |\n" + "|---" * 8 + "|")
for model in arguments.model:
    for state, switch in {"on": nullcontext(), "off": patch.object(checks, "_rule", unchecked)}.items():
        with switch:
            t = sum((score(history, model) for history in histories[: arguments.limit]), Counter())
        cells = [
            f"{t['found']} of {t['wanted']}",
            f"{t['junk']} of {t['facts']}",
            *(t[k] for k in ("stale", "calls", "tokens", "errors")),
        ]
        print(f"| {model} | {state} | {' | '.join(map(str, cells))} |", flush=True)
