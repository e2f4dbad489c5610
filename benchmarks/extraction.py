"""Measures what extraction finds, and how much junk it stores.

    python benchmarks/extraction.py --model ollama:qwen3:8b --model none

compares models on the labelled histories beside this file, which a model wrote and labelled. Each is
extracted once with the checks and once without, so a paid model costs twice as much.

    python benchmarks/extraction.py --model ollama:qwen3:8b --data FOLDER

compares factstore with mem0 on ten conversations of FOLDER/scenarios.jsonl. Both get the same model at
OLLAMA_HOST and the same local embedder. It needs `pip install mem0ai==2.2.1 ollama` and the `semantic` extra.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from factstore import FactStore
from factstore.config import Settings
from factstore.models import embedders
from factstore.models.hosts import ollama_address
from factstore.verify import checks
from factstore.verify.quotes import Span

CONVERSATIONS = 10
# mem0 asks for no size of context, and Ollama's default would cut off its long instructions.
MEM0_CONTEXT = 16_384


def unchecked(action, window, _):
    """Accept every action, as a memory without checks would. The window's last message is its evidence."""
    last = window.speech[-1]
    return checks.Ruling("applied", evidence=Span(last, 0, len(last.text)).evidence())


def matches(patterns, text):
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def is_junk(history, fact):
    expected = history["want"] + history["allow"] + history.get("stale", [])
    return matches(history.get("never", []), fact) or not matches(expected, fact)


def with_factstore(history, model, spent, embedder="none"):
    with FactStore(":memory:", embedder=embedder, profile=history.get("profile")) as store:
        for n, session in enumerate(history["sessions"]):
            store.ingest(
                [{**message, "timestamp": session["at"]} for message in session["messages"]], f"s{n}"
            )
            report = store.extract(model, episode_model="none")
            spent.update(
                calls=report.model_calls,
                tokens=report.input_tokens + report.output_tokens,
                errors=len(report.errors),
            )
        return [fact.content for fact in store.facts()]


def with_mem0(history, model, spent, embedder):
    """mem0 as installed by default, with one `add` for each session."""
    from mem0 import Memory
    from mem0.exceptions import LLMError

    folder = tempfile.mkdtemp(dir=os.environ["MEM0_DIR"])
    ollama = {"model": model.removeprefix("ollama:"), "ollama_base_url": ollama_address({})}
    vectors = {"path": f"{folder}/qdrant", "embedding_model_dims": len(embedder(["size"])[0])}
    memory = Memory.from_config(
        {
            "llm": {"provider": "ollama", "config": ollama},
            "embedder": {"provider": "openai", "config": {"api_key": "unused"}},  # replaced below
            "vector_store": {"provider": "qdrant", "config": vectors},
            "history_db_path": f"{folder}/history.db",
        }
    )
    memory.embedding_model.embed = lambda text, *_, **__: embedder([text])[0].tolist()
    memory.embedding_model.embed_batch = lambda texts, *_, **__: [each.tolist() for each in embedder(texts)]
    chat = memory.llm.client.chat

    def counted_chat(options, **request):
        spent.update(calls=1)
        reply = chat(options=options | {"num_ctx": MEM0_CONTEXT}, **request)
        spent.update(tokens=(reply.prompt_eval_count or 0) + (reply.eval_count or 0))
        return reply

    memory.llm.client.chat = counted_chat
    for session in history["sessions"]:
        try:
            memory.add(session["messages"], user_id="u")
        except LLMError as error:
            print(error, file=sys.stderr)
            spent.update(errors=1)
    return [each["memory"] for each in memory.get_all(filters={"user_id": "u"}, top_k=1000)["results"]]


def score(learn, histories, model, **options):
    total, started = Counter(), time.perf_counter()
    for history in histories:
        facts = learn(history, model, total, **options)
        total.update(
            wanted=len(history["want"]),
            found=sum(any(matches([want], fact) for fact in facts) for want in history["want"]),
            facts=len(facts),
            junk=sum(is_junk(history, fact) for fact in facts),
            stale=sum(matches(history.get("stale", []), fact) for fact in facts),
        )
        for fact in facts if arguments.verbose else ():
            print(learn.__name__, "junk:" if is_junk(history, fact) else "good:", fact, file=sys.stderr)
    return {
        "Found": f"{total['found']} of {total['wanted']}",
        "Junk": f"{total['junk']} of {total['facts']}",
        "Stale left": total["stale"],
        **{name.capitalize(): total[name] for name in ("calls", "tokens", "errors")},
        "Seconds": round(time.perf_counter() - started),
    }


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines() if line]


def with_and_without_checks():
    histories = read(Path(__file__).with_name("histories.jsonl"))[: arguments.limit]
    for model in arguments.model:
        for state, switch in {"on": nullcontext(), "off": patch.object(checks, "_rule", unchecked)}.items():
            with switch:
                yield {"Model": model, "Checks": state, **score(with_factstore, histories, model)}


def against_mem0():
    every = read(arguments.data / "scenarios.jsonl")
    wanted = min(arguments.limit or CONVERSATIONS, len(every))
    histories = [every[n * len(every) // wanted] for n in range(wanted)]
    embed = embedders.resolve("local", Settings()).embed
    embed(["Load it before the clock starts."])
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)
        import mem0  # noqa: F401 (so that its import is not timed, and a missing one fails at once)

        sides = {"factstore": (with_factstore, "local"), "mem0": (with_mem0, embed)}
        for model in arguments.model:
            for side, (learn, embedder) in sides.items():
                figures = score(learn, histories, model, embedder=embedder)
                del figures["Stale left"]  # these labels count an outdated fact as junk
                yield {"Model": model, "Memory": side, **figures}


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--model", action="append", required=True, metavar="SPEC")
parser.add_argument("--data", type=Path, metavar="FOLDER", help="compare with mem0 on its scenarios.jsonl")
parser.add_argument("--limit", type=int, help="use only LIMIT conversations")
parser.add_argument("--verbose", "-v", action="store_true", help="list each fact on stderr")
arguments = parser.parse_args()
if arguments.data and not all(model.startswith("ollama:") for model in arguments.model):
    parser.error("With --data, name a model that both sides can use, such as ollama:qwen3:8b.")
for n, row in enumerate(against_mem0() if arguments.data else with_and_without_checks()):
    if not n:
        print(f"| {' | '.join(row)} |\n" + "|---" * len(row) + "|")
    print(f"| {' | '.join(map(str, row.values()))} |", flush=True)
