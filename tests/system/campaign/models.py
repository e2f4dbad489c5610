"""Bad replies: one among good ones at any call, and a server that hangs, drips, floods, hangs up or lies."""

import json
import os
import threading
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from unittest.mock import patch

from cast import SAID, Meddled, faithful
from checks import Outcome, differences, memory, unsound
from factstore import FactStore
from helpers import action, observe, shown_facts
from interruptions import rehearsed
from operations import Extract


def _raises(error):
    def spoil(_):
        raise error

    return spoil


SPOILT = {
    "empty": lambda _: "",
    "prose": lambda _: "You have no credit left until Friday.",
    "cut off": lambda reply: reply[: len(reply) // 2],
    "doubled": lambda reply: f"{reply}\n{reply}",
    "with a broken line": lambda reply: f'{reply}\n{{"type":"observe","content":"Service s9 lis',
    "no text": lambda _: b"\xff",
    "an error": _raises(ValueError("Bad request")),
    "an outage": _raises(ConnectionResetError()),
}


def _run(operation, db, meddle):
    with patch.object(operation, "model", lambda: Meddled(meddle)):
        operation.run(db)


def spoilt_reply(kind, spoil, share):
    """Spoil the reply that comes when that `share` of the calls is done."""
    operation, scene, _, calm = rehearsed(kind, on_server=False)
    chosen, numbers = int(share * _calls(kind)), count()
    _run(operation, db := scene.enter(), lambda _, reply: spoil(reply) if next(numbers) == chosen else None)
    assert next(numbers) > chosen
    with FactStore(db) as store:
        faults = unsound(store)
        operation.write(store, int)
        operation.mend(store)
    return Outcome(faults, [], differences(memory(db), calm))


@cache
def _calls(kind):
    operation, scene, *_ = rehearsed(kind, on_server=False)
    prompts = []
    _run(operation, scene.enter(), lambda prompt, _: prompts.append(prompt))
    return len(prompts)


over = threading.Event()


def hangs(send, _):
    over.wait()


def drips(send, _):
    while not over.wait(0.05):
        send(b" ")


def floods(send, _):
    while not over.is_set():
        send(b"[" * 1_000_000)


def hangs_up(send, _):
    send(b'{"choices": [{"message": {"content": "')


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
            return store.extract("openai:m", call_timeout=1 if behave in (hangs, drips) else 60)
        finally:
            over.set()
            server.shutdown()


SERVERS = (hangs, drips, floods, hangs_up, lies)


def bad_server(behave):
    _, scene, _, calm = rehearsed(Extract, on_server=False)
    with FactStore(db := scene.enter()) as store:
        report = extract_with(store, behave)
        assert report.errors or report.rejected
        faults = unsound(store) + [f"It believed: {fact.content}" for fact in store.facts()]
        # A lie is an answer, and settles its window: the remedy is to have the run read again.
        left = report.pending + (store.undo(report.run, redo=True).requeued if behave is lies else 0)
        store.extract(faithful(), retry=True)
    lost = [] if left == len(SAID) else [f"{len(SAID) - left} windows"]
    return Outcome(faults, lost, differences(memory(db), calm))
