"""Measures how often `ask` answers a LoCoMo question rightly. A model compares each answer with the authors'.

The conversations are ingested and no facts are extracted, so the answers come from the messages.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

from factstore import FactStore
from factstore.jobs.call import Call
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError
from factstore.store import runtime_of

GRADING = """You grade an answer to a question against the expected answer.

It is right if it gives what the expected answer gives, in any words. It may say more, and it may hedge. A date is \
right if it means the same day or period, in any form. It is wrong if it contradicts the expected answer, or lacks \
its main point.

Reply with one word: RIGHT or WRONG."""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("--model", required=True)
parser.add_argument("--judge", help="the model that grades; default: --model")
parser.add_argument("--embedder", default="local")
parser.add_argument("--questions", type=int, default=100, help="how many, taken at even steps")
parser.add_argument("--conversation", type=int, help="only this one, counted from 0")
parser.add_argument("--stores", type=Path, help="a folder that keeps the stores, to embed only once")
parser.add_argument("-v", action="store_true", help="print each answer on stderr")
args = parser.parse_args()


def chosen_questions():
    """Return the number of a conversation, the conversation and a question, for each question."""
    with (args.data / "locomo.jsonl").open(encoding="utf-8") as lines:
        chats = [(n, chat) for n, chat in enumerate(map(json.loads, lines)) if args.conversation in (None, n)]
    everything = [(n, chat, question) for n, chat in chats for question in chat["questions"]]
    count = min(args.questions, len(everything))
    return [everything[n * len(everything) // count] for n in range(count)]


def read_grade(reply):
    word = reply.text.strip(" \n*\"'").lower()[:5]
    if word not in ("right", "wrong"):
        raise ModelError(f"{reply.model} gave no grade.", "refused")
    return word


def grade(store, question, answer):
    if not answer.model:
        print(answer.text, *answer.errors, file=sys.stderr)
        return "no_reply"
    if not answer.answered:
        return "not_answered"
    chain = RunContext(runtime_of(store), None).chain_of([args.judge or args.model], read_only=True)
    data = f"Question: {question['text']}\nExpected answer: {question['answer']}\nAnswer: {answer.text}"
    try:
        return Call(chain, GRADING).ask([data], read_grade)[0]
    except ModelError as error:
        print(error, file=sys.stderr)
        return "not_graded"


counts, searches = Counter(), 0
with tempfile.TemporaryDirectory() as scratch:
    for (n, chat), asked in groupby(chosen_questions(), lambda each: each[:2]):
        db = Path(args.stores or scratch, f"locomo-{n}.db")
        with FactStore(db, embedder=args.embedder, profile="person") as store:
            for session, messages in groupby(chat["messages"], lambda message: message["session"]):
                store.ingest(messages, session)
            for *_, question in asked:
                answer = store.ask(question["text"], args.model)
                counts[verdict := grade(store, question, answer)] += 1
                searches += len(answer.searches)
                if args.v:
                    print(
                        verdict, question["text"], question["answer"], answer.text, sep=" | ", file=sys.stderr
                    )
accuracy = round(100 * counts["right"] / counts.total(), 1)
print(json.dumps({"accuracy": accuracy, "questions": counts.total(), **counts, "searches": searches}))
