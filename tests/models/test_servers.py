"""Where servers and models differ: reasoning, limits, odds, keys, waits and proxies."""

import json
import math
import socket
import socketserver
import threading

import pytest

import wire
from factstore.jobs.call import Call
from factstore.jobs.run import RunContext
from factstore.models.base import ModelError
from factstore.models.meter import size
from factstore.store import runtime_of

pytestmark = pytest.mark.only_on("sqlite")  # these are not about the store


@pytest.fixture
def asker(store):
    """Gives a function that asks the model within one run, and returns the whole reply."""

    def start(spec, cancel=None, **settings):
        call = Call(RunContext(runtime_of(store).for_one_run(settings), cancel).chain_of([spec]), "Answer.")
        return lambda **options: call.ask(["Is it so?"], lambda reply: reply, **options)[0]

    return start


@pytest.fixture
def openai(serve, monkeypatch):
    def start(answer):
        server = serve(lambda _, body: answer(body))
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        return server

    return start


def bodies(server):
    return [body for _, body, _ in server.requests]


def thinks_for(tokens):
    return lambda body: wire.openai("Yes") if body["max_tokens"] > tokens else wire.openai(None, "length")


def test_a_reasoning_model_gets_a_larger_limit_within_its_context_and_keeps_it(asker, openai):
    server, ask = openai(thinks_for(4000)), asker("openai:m")
    assert [ask().text, ask().text] == ["Yes", "Yes"]
    assert len(server.requests) == 3
    assert all(size(body["messages"]) + body["max_tokens"] <= 8000 for body in bodies(server))


def test_a_reply_that_is_cut_off_again_is_not_asked_for_a_third_time(asker, openai):
    server = openai(thinks_for(math.inf))
    assert asker("openai:m")().cut_off
    assert len(server.requests) == 2


def test_the_first_reply_is_kept_if_the_larger_limit_is_refused(asker, openai):
    refusal = 400, {"error": {"message": "max_tokens must be at most 2048"}}
    openai(lambda body: refusal if body["max_tokens"] > 2048 else wire.openai("Half", "length"))
    assert asker("openai:m")().text == "Half"


def test_the_first_reply_is_kept_if_the_run_may_make_no_more_calls(asker, openai):
    openai(lambda _: wire.openai("Half", "length"))
    assert asker("openai:m", max_calls=1)().text == "Half"


@pytest.mark.parametrize(
    ("text", "answer", "cut_off"),
    [
        ("<think>No</think>Yes", "Yes", False),
        ("No\n</think>\n\nYes", "Yes", False),
        ("<Thought>No</Thought>Yes<reasoning>or", "Yes", True),
        ('<think>{"a": "No</think>{"a": "b"}', '{"a": "b"}', False),
        ('{"a": "Drop \\"</think>\\" and <think>"}', None, False),
        ("We strip `<think>` and `</think>`.", None, False),
    ],
)
def test_reasoning_is_taken_out_of_every_reply(asker, text, answer, cut_off):
    reply = asker(lambda _: text)()
    assert reply.text == (answer or text)
    assert reply.cut_off == cut_off


def with_odds(text, end="stop", **message):
    status, answer = wire.openai(text, end, **message)
    likeliest = [{"token": "Yes", "logprob": math.log(0.75)}, {"token": "No", "logprob": math.log(0.25)}]
    answer["choices"][0]["logprobs"] = {"content": [{**likeliest[0], "top_logprobs": likeliest}]}
    return status, answer


@pytest.mark.parametrize("end", ["stop", "length"])
def test_the_odds_of_the_first_token_take_one_call(asker, openai, end):
    server = openai(lambda body: with_odds("Yes", end) if body.get("logprobs") else None)
    assert asker("openai:m")(wants_odds=True).odds == pytest.approx({"Yes": 0.75, "No": 0.25})
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "answer", [with_odds("<think>Hm</think>No"), with_odds("No", reasoning_content="Hm")]
)
def test_the_first_token_of_reasoning_gives_no_odds(asker, openai, answer):
    openai(lambda _: answer)
    assert asker("openai:m")(wants_odds=True).odds is None


@pytest.mark.parametrize(
    "refusal",
    [
        (400, [{"error": {"message": "Logprobs is not enabled for models/m"}}]),
        (403, {"error": {"message": "You are not allowed to request logprobs from this model"}}),
        (422, {"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "logprobs"]}]}}),
    ],
)
def test_odds_that_are_refused_are_asked_for_once(asker, openai, refusal):
    server = openai(lambda body: refusal if "logprobs" in body else wire.openai("Yes"))
    ask = asker("openai:m")
    assert [ask(wants_odds=True).text, ask(wants_odds=True).text] == ["Yes", "Yes"]
    assert len(server.requests) == 3


def test_a_deployment_that_refuses_max_tokens_gets_the_newer_name(asker, openai):
    message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    server = openai(
        lambda b: (400, {"error": {"message": message}}) if "max_tokens" in b else wire.openai("Yes")
    )
    ask = asker("openai:our-deployment")
    assert [ask().text, ask().text] == ["Yes", "Yes"]
    assert ["max_completion_tokens" in body for body in bodies(server)] == [False, True, True]


@pytest.mark.parametrize("end", ["eos", None])
def test_other_ways_to_end_a_whole_reply(asker, openai, end):
    openai(lambda _: wire.openai("Yes", end))
    reply = asker("openai:m")()
    assert reply.text == "Yes"
    assert not reply.cut_off


def test_a_reply_with_no_ending_that_used_its_whole_limit_is_cut_off(asker, openai):
    openai(lambda b: (200, wire.openai("Half", None)[1] | {"usage": {"completion_tokens": b["max_tokens"]}}))
    assert asker("openai:m")().cut_off


def test_thinking_that_only_the_total_shows_is_counted(asker, openai):
    usage = {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 425}
    openai(lambda _: (200, wire.openai("Yes")[1] | {"usage": usage}))
    assert asker("openai:m")().output_tokens == 405


def test_a_wait_of_a_minute_is_obeyed(asker, openai):
    class Impatient(threading.Event):
        def wait(self, seconds):
            waits.append(seconds)

    waits = []
    openai(lambda _: wire.openai("Yes") if waits else (429, {"error": "Later"}, {"retry-after": "60"}))
    assert asker("openai:m", Impatient())().text == "Yes"
    assert waits == [60]


def test_anthropics_token_is_sent_as_a_bearer_and_never_shown(asker, serve, monkeypatch):
    server = serve(lambda *_: (401, {"error": {"message": "dummy-token has expired"}}))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-token")
    with pytest.raises(ModelError, match=r"\[REDACTED\] has expired"):
        asker("anthropic:m")()
    assert server.requests[0][2]["authorization"] == "Bearer dummy-token"
    assert "x-api-key" not in server.requests[0][2]


class Socks(socketserver.StreamRequestHandler):
    """Lets the client in, and then answers in the place of the server that it names."""

    def handle(self):
        self.rfile.read(3)
        self.wfile.write(self.server.greeting)
        if not (start := self.rfile.read(5)):
            return
        host = self.rfile.read(start[4] + 2)[:-2].decode()
        self.wfile.write(b"\5\0\0\1" + bytes(6))
        self.rfile.readline()
        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(wire.openai(host)[1]).encode())
        self.request.shutdown(socket.SHUT_WR)
        self.rfile.read()


@pytest.fixture
def socks(monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as server:
        server.daemon_threads, server.greeting = True, b"\5\0"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", "http://model.invalid")
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{server.server_address[1]}")
        yield server
        server.shutdown()


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_is_used(asker, socks, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://127.0.0.1:{socks.server_address[1]}")
    assert asker("openai:m")().text == "model.invalid"


def test_a_proxy_that_does_not_speak_socks_is_named(asker, socks):
    socks.greeting = b"What?"
    with pytest.raises(ModelError, match="SOCKS5"):
        asker("openai:m")()


def test_a_kind_of_proxy_that_cannot_be_used_is_named(asker, socks, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks4://127.0.0.1:{socks.server_address[1]}")
    with pytest.raises(ModelError, match="socks4"):
        asker("openai:m")()
