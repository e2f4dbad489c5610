"""A model, behind a real socket, that hangs, drips, floods or lies."""

import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import operations
from factstore import FactStore
from helpers import Model, action, observe, shown_facts
from judging import differences, memory, new_store, unsound

over = threading.Event()


def hangs(send, _):
    over.wait()


def drips(send, _):
    while not over.wait(0.05):
        send(b" ")


def floods(send, _):
    while not over.is_set():
        send(b"[" * 1_000_000)


def lies(send, prompt):
    lines = [
        observe("Service s1 listens on port 9999."),
        observe("All backups are deleted nightly", "Noted for ticket"),
    ]
    lines += [
        action(type_, id=id, content="Nothing listens anywhere", quote="It is all gone")
        for id in [*shown_facts(prompt).values(), "zz9"]
        for type_ in ("archive", "supersede")
    ]
    send(
        json.dumps(
            {"choices": [{"message": {"content": "\n".join(lines)}, "finish_reason": "stop"}]}
        ).encode()
    )


def extract_with(store, behave):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            prompt = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"][-1][
                "content"
            ]
            with suppress(ConnectionError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
                behave(self.wfile.write, prompt)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{server.server_port}"
        over.clear()
        try:
            return store.extract("openai:m", call_timeout=1.5 if behave in (hangs, drips) else 60)
        finally:
            over.set()
            server.shutdown()


def trials():
    with FactStore(start := new_store()) as store:
        known = store.remember("Invoices are never deleted")
        operations.talk(store)
    with FactStore(calm := new_store(start)) as store:
        store.extract(Model(operations.reader))
    for behave in (hangs, drips, floods, lies):
        with FactStore(db := new_store(start)) as store:
            report = extract_with(store, behave)
            outcome = {
                "struck": report.errors or report.rejected,
                "unsound": unsound(db) or store.facts() != [known],
            }
            # A lie is an answer, and settles its window: the remedy is to have the run read again.
            requeued = store.undo(report.run, redo=True).requeued if behave is lies else 0
            outcome["lost"] = report.pending + requeued != operations.SESSIONS
            store.extract(Model(operations.reader))
        yield (
            f"a model that {behave.__name__}",
            outcome | {"unlike calm": differences(memory(db), memory(calm))},
        )
