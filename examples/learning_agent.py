"""An agent that fails a task, records the outcome, and finds the error's fix in its next context.

The tools are real. `stand_in` takes the place of a chat model, so that this runs without one.
"""

import json
import re
import tempfile
from contextlib import chdir
from pathlib import Path

from factstore import FactStore

MOST_STEPS = 2  # so the agent has no step to waste


def read_file(path, encoding="utf-8"):
    return Path(path).read_text(encoding)


def write_file(path, text):
    Path(path).write_text(text, "utf-8")
    return "Written."


TOOLS = {"read_file": read_file, "write_file": write_file}


def attempt(memory, session, task, chat, is_solved):
    """Run the agent once, and store what happened. Return the context that it was given, and its episode."""
    context = str(memory.context(task))
    history = [{"role": "system", "content": context}, {"role": "user", "content": task}]
    for _ in range(MOST_STEPS):
        history.append(reply := chat(history))
        history += map(run_tool, reply.get("tool_calls", []))
    history.append(chat([*history, {"role": "system", "content": "No steps are left. Report."}]))
    memory.ingest(history, session)
    return context, memory.set_outcome(session, "succeeded" if is_solved() else "failed")


def run_tool(call):
    result = {"role": "tool", "tool_call_id": call["id"]}
    try:
        tool = TOOLS[call["function"]["name"]]
        return result | {"content": tool(**json.loads(call["function"]["arguments"]))}
    except (OSError, ValueError) as error:
        return result | {"content": f"{type(error).__name__}: {error}", "is_error": True}


def stand_in(history):
    """Do what a model might: use an encoding that is known to work, try another after an error, and claim success."""
    last = history[-1]
    source, target = re.findall(r"\S+\.(?:csv|txt)", history[1]["content"])
    if last["role"] == "system":
        return {"role": "assistant", "content": "Done. The customers are counted."}
    if last["role"] == "user":
        known = re.search(r"encoding: (\S+)` worked", history[0]["content"])
        name, arguments = "read_file", {"path": source} | ({"encoding": known[1]} if known else {})
    elif last.get("is_error"):
        name, arguments = "read_file", {"path": source, "encoding": "latin-1"}
    else:
        name, arguments = "write_file", {"path": target, "text": str(len(last["content"].splitlines()))}
    call = {"id": f"call-{len(history)}", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def main():
    """Count the customers of two months, in files that are not UTF-8. It writes to the working folder."""
    with FactStore("memory.db") as memory:
        for month in ("march", "april"):
            Path(f"{month}.csv").write_text("Zoë\nJosé\nRenée\n", "latin-1")
            answer = Path(f"{month}.txt")

            def is_solved(answer=answer):
                return answer.exists() and answer.read_text("utf-8") == "3"

            task = f"Count the customers in {month}.csv, and write the number to {answer}"
            context, episode = attempt(memory, month, task, stand_in, is_solved)
            print(f"Task: {task}\n{context or 'Nothing is remembered.'}\nOutcome: {episode.outcome}\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
