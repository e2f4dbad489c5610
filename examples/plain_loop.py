"""Adds memory to any chat function: get the context before each call, and ingest the history after it."""

import httpx

from factstore import FactStore


def turn(memory, history, session, text, chat):
    history.append({"role": "user", "content": text})
    system = {"role": "system", "content": f"Be brief.\n{memory.context(text)}"}
    history.append({"role": "assistant", "content": chat([system, *history])})
    memory.ingest(history, session)
    return history[-1]["content"]


def ollama(model, url="http://127.0.0.1:11434"):
    def chat(messages):
        body = {"model": model, "messages": messages, "stream": False, "options": {"num_predict": 40}}
        return httpx.post(f"{url}/api/chat", json=body, timeout=300, trust_env=False).json()["message"][
            "content"
        ]

    return chat


if __name__ == "__main__":
    with FactStore("memory.db", profile="person") as store, store.worker():
        history = []
        while text := input("> "):
            print(turn(store.scoped("user-42"), history, "today", text, ollama("qwen3:8b")))
