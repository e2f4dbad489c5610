"""Requests share connections, and still end when they are late or cancelled."""

import asyncio
import json
import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pydantic import BaseModel

from factstore.models.base import ModelError, Request, Stopped
from factstore.models.http import Endpoint


class Echo(BaseModel):
    path: str
    port: int  # the client's, which tells one connection from another
    cookie: str | None


class KeepAlive(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        echo = {"path": self.path, "port": self.client_address[1], "cookie": self.headers["cookie"]}
        body = json.dumps(echo).encode()
        if self.path != "/silent":
            self.send_response(200)
            self.send_header("set-cookie", "account=ann")
            self.send_header("content-length", str(10**6 if self.path == "/drip" else len(body)))
            self.end_headers()
        if self.path in ("/silent", "/drip"):
            self.stall()
        else:
            self.wfile.write(body)

    def stall(self):
        self.server.stalling.set()
        try:
            while self.path == "/drip":
                self.wfile.write(b" ")
                time.sleep(0.01)
            self.rfile.read()
        except ConnectionError:
            pass  # the client has hung up, which is what the tests wait for
        self.close_connection = True
        self.server.hung_up.set()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), KeepAlive) as server:
        server.stalling, server.hung_up = threading.Event(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def get(server, path="/", request=None):
    return Endpoint("the server", server.url, {}).call(Echo, path, request=request)


def test_a_connection_is_reused(server):
    assert get(server).port == get(server).port


def test_no_cookie_passes_from_one_call_to_the_next(server):
    get(server)
    assert get(server).cookie is None


@pytest.mark.parametrize("path", ["/silent", "/drip"])
def test_a_late_call_hangs_up(server, path):
    with pytest.raises(ModelError, match="in time"):
        get(server, path, Request.lookup(0.5))
    assert server.hung_up.wait(10)
    assert get(server, "/next").path == "/next"


@pytest.mark.parametrize("path", ["/silent", "/drip"])
def test_a_cancelled_call_hangs_up(server, path):
    get(server)
    with pytest.raises(Stopped):
        get(server, path, Request([], 0, time.monotonic() + 60, cancel=server.stalling))
    assert server.hung_up.wait(10)


def test_each_thread_gets_its_own_answer(server):
    paths = [f"/{number}" for number in range(24)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda path: get(server, path).path, paths)) == paths


def test_a_call_works_inside_the_users_event_loop(server):
    async def main():
        return get(server, "/inside").path

    assert asyncio.run(main()) == "/inside"


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_opens_its_own_connection(server):
    fork = multiprocessing.get_context("fork")
    ours, childs = get(server).port, fork.Value("i", 0)
    child = fork.Process(target=lambda: setattr(childs, "value", get(server).port), daemon=True)
    child.start()
    child.join(20)
    assert childs.value not in (0, ours)
    assert get(server).path == "/"
