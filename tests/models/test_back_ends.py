"""One contract for every back end."""

import json
import os
import shlex
import sys
import threading
import time
from pathlib import Path

import pytest

import wire
from helpers import cli, contents, observe, services, store_bytes, user

pytestmark = pytest.mark.only_on("sqlite")  # these are not about the store

FACT = "Service s0 listens on port 8000."
GOOD = observe(FACT) + '\n{"title":"Told","narrative":"It happened."}'
KEY = "dummy-key-4711"
HTTP = ["ollama", "openai", "gemini", "mistral", "cohere", "openrouter", "anthropic"]
PROGRAMS = ["command", "claude-cli", "codex-cli", "pi-cli"]

LOOKUPS = ("/api/show", "/api/ps")

PROGRAM = """
import json, sys, time, urllib.request
prompt = json.dumps({"argv": sys.argv, "stdin": sys.stdin.read()}).encode()
status, printed = json.load(urllib.request.urlopen(URL, prompt))
print(printed)
sys.exit(status)
"""


def over_http(name, case):
    shape = getattr(wire, name, wire.openai)
    ends = {
        "anthropic": ("max_tokens", "refusal"),
        "ollama": ("length", "stop"),
        "mistral": ("model_length", "odd"),
    }
    cut, refused = ends.get(name, ("length", "content_filter"))
    errors = {
        "denied": (401, f"Incorrect key {KEY}" if name != "ollama" else "unauthorized"),
        "long": (
            400,
            "prompt is too long" if name == "anthropic" else "This model's maximum context length is 9",
        ),
    }
    if case in errors:
        body = {"error": errors[case][1] if name == "ollama" else {"message": errors[case][1]}}
        return errors[case][0], [body] if name == "gemini" else body
    return {"good": shape(GOOD), "cut": shape(GOOD, cut), "refused": shape("", refused)}[case]


def from_a_program(name, case):
    text = {"refused": "", "cut": GOOD + '\n{"type":"obs'}.get(case, GOOD)
    error = {"denied": "Please log in", "long": "Prompt is too long"}.get(case)
    message = {"role": "assistant", "content": [{"type": "text", "text": text}], "errorMessage": error}
    records = {
        "claude-cli": [
            {"type": "result", "subtype": "success", "is_error": bool(error), "result": error or text}
        ],
        "codex-cli": [
            {"type": "item.completed", "item": {"type": "agent_message", "text": text}},
            {"type": "turn.failed", "error": {"message": error}} if error else {"type": "turn.completed"},
        ],
        "pi-cli": [
            {"type": "message_end", "message": {**message, "stopReason": "error" if error else "stop"}}
        ],
    }
    printed = "\n".join(map(json.dumps, records[name])) if name in records else error or text
    return 200, [int(bool(error) and name != "pi-cli"), printed]


@pytest.fixture
def back_end(serve, monkeypatch, tmp_path, store):
    """Gives the spec of a back end that plays these cases, and then answers well."""
    store.ingest(services(1, padding=40), session="s")
    released = threading.Event()

    def start(name, *cases):
        def answer(path, _):
            if path in LOOKUPS:
                return 200, {}
            case = next(script, "good")
            if case == "hang":
                return released.wait(20) and None
            return (
                (over_http if name in HTTP else from_a_program)(name, case) if isinstance(case, str) else case
            )

        script, start.server = iter(cases), serve(answer)
        monkeypatch.setenv(
            "OLLAMA_HOST" if name == "ollama" else f"{name.upper()}_BASE_URL", start.server.url
        )
        monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
        program = tmp_path / name.removesuffix("-cli")
        program.write_text(f"#!{sys.executable} -IS\n{PROGRAM.replace('URL', repr(start.server.url))}")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
        return f"command:{shlex.quote(str(program))} '; not a shell'" if name == "command" else f"{name}:m"

    yield start
    released.set()


every = pytest.mark.parametrize("name", HTTP + PROGRAMS)


@every
def test_a_reply_is_applied_and_credited(store, back_end, name):
    report = store.extract(back_end(name))
    assert contents(store.facts()) == [FACT]
    assert report.pending == 0
    assert report.errors == []
    assert report.proposals[0].author == store.episodes()[0].author == report.model
    if name not in PROGRAMS:
        assert report.input_tokens == 2000
        assert report.output_tokens == 200
    _, body, headers = back_end.server.requests[-1]
    assert FACT in json.dumps(body)
    assert (KEY in str(headers)) == (name in HTTP[1:])


@every
@pytest.mark.parametrize("case", ["cut", "refused"])
def test_an_unfinished_reply_leaves_the_window_pending(store, back_end, name, case):
    asked_again = case == "cut" and name in HTTP[1:]  # with a larger limit
    report = store.extract(back_end(name, *[case] * (2 if asked_again else 1)))
    assert report.pending > 0
    assert len(report.errors) == 1
    assert store.status(probe=False).troubles[0].tries == 1


@every
def test_a_request_that_is_too_long_is_cut_smaller(store, back_end, name):
    report = store.extract(back_end(name, "long"))
    assert report.pending == 0
    assert report.errors == []


@every
def test_a_bad_key_stops_the_run_and_uses_up_no_try(store, db, back_end, name):
    store.ingest(services(1), session="another")
    report = store.extract(back_end(name, "denied"))
    assert report.model_calls == 1
    assert report.pending == 2
    assert store.status(probe=False).troubles[0].tries == 0
    assert len(report.errors) == 1
    assert KEY.encode() not in store_bytes(db) + repr(report).encode()


@every
def test_a_call_in_flight_is_cancelled(store, back_end, name):
    spec, cancel = back_end(name, "hang"), threading.Event()

    def cancel_once_it_is_asked():
        while not any(path not in LOOKUPS for path, *_ in back_end.server.requests):
            time.sleep(0.01)
        seen.append(store.extracting)
        cancel.set()

    seen = []
    threading.Thread(target=cancel_once_it_is_asked, daemon=True).start()
    assert "Cancelled" in store.extract(spec, cancel=cancel).errors[0]
    assert seen == [True]
    assert not store.extracting
    assert store.extract(spec).pending == 0


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("openai", (429, {"error": {"message": "Slow down"}}, {"retry-after-ms": "10"})),
        ("openai", None),
        ("anthropic", (529, {"error": {"type": "overloaded_error"}}, {"retry-after": "0"})),
        ("gemini", (429, [{"error": {"details": [{"retryDelay": "0.01s"}]}}])),
        ("openrouter", (200, {"error": {"code": 502, "message": "Upstream failed"}})),
        ("mistral", wire.openai("", "error")),
    ],
)
def test_a_passing_fault_is_retried(store, back_end, name, fault):
    assert store.extract(back_end(name, fault)).errors == []


@pytest.mark.parametrize(
    ("name", "fault", "words"),
    [
        ("openai", (429, {"error": {"type": "insufficient_quota"}}), "used up"),
        ("openai", (404, {"error": {"message": "No such model"}}), "model's name"),
        ("openai", (429, {"error": {"message": "Later"}}, {"retry-after": "3600"}), "Later"),
        ("openai", (500, {"error": {"message": "Stop"}}, {"x-should-retry": "false"}), "Stop"),
        ("openai", wire.openai("You've hit your usage limit."), "notice"),
        ("anthropic", (429, {"error": {"details": {"error_code": "org_spend_limit_reached"}}}), "used up"),
        ("gemini", (429, [{"error": {"details": [{"quotaId": "RequestsPerDay"}]}}]), "used up"),
        ("openrouter", (402, {"error": {"message": "Pay"}}), "used up"),
    ],
)
def test_a_lasting_fault_is_not(store, back_end, name, fault, words):
    assert words in store.extract(back_end(name, fault)).errors[0]
    assert len(back_end.server.requests) == 1


def test_a_missing_key_or_program_is_named(store, monkeypatch):
    monkeypatch.setenv("PATH", "")
    store.ingest(services(1), session="s")
    errors = store.extract(["anthropic:m", "claude-cli:m", "gpt-6-luna"]).errors
    for words in ("ANTHROPIC_API_KEY", "`claude`", "`openai:gpt-6-luna`"):
        assert words in " ".join(errors)


def test_keys_are_no_consent_and_an_installed_agent_is_only_suggested(back_end, monkeypatch):
    down, servers = os.environ["OLLAMA_HOST"], []
    for name in [*HTTP[1:], "claude-cli"]:
        back_end(name)
        servers.append(back_end.server)
    monkeypatch.setenv("OLLAMA_HOST", down)
    done = cli("extract", "-", input=json.dumps([user("Hello there")]))
    assert done.exit_code == 0
    assert "factstore use claude-cli:" in done.stdout
    assert [server.requests for server in servers] == [[]] * len(servers)


STUBBORN = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.fork()
open(sys.argv[1], "a").write(f"{os.getpid()} ")
print("halfway", flush=True)
time.sleep(60)
"""


def is_running(pid):
    state = os.popen(f"ps -o stat= -p {int(pid)}").read().strip()
    return bool(state) and not state.startswith("Z")


def test_a_child_that_ignores_sigterm_and_its_own_child_are_gone_after_a_timeout(store):
    store.ingest(services(1), session="s")
    report = store.extract(
        "command:" + shlex.join([sys.executable, "-IS", "-c", STUBBORN, "pids"]), call_timeout=1.5
    )
    assert report.pending == 1
    assert "halfway" in report.errors[0]
    assert [is_running(pid) for pid in Path("pids").read_text().split()] == [False, False]


def test_a_flood_of_output_is_ended(store):
    store.ingest(services(1), session="s")
    assert "printed over" in store.extract("command:yes").errors[0]


@pytest.mark.parametrize("name", ["openai", "anthropic"])
def test_the_real_ollama_in_the_other_protocols(store, real_ollama, monkeypatch, name):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{real_ollama}/v1")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", real_ollama)
    store.ingest([user("Good morning.")], session="s")
    assert "404" in store.extract(f"{name}:nope").errors[0]
    report = store.extract(f"{name}:smol360", context_tokens=2000, max_calls=1)
    assert report.input_tokens > 300
    assert report.output_tokens > 0
    assert store.facts() == []


@pytest.mark.parametrize("name", ["claude-cli:m", "codex-cli:m", "pi-cli:mock/m"])
def test_the_real_agents_answer_with_no_tools_hooks_files_or_session(
    store, agents, scratch_home, tmp_path, monkeypatch, name
):
    fact = {"quote": FACT, "kind": "design", "content": FACT, "section": "Architecture"}
    server = agents(json.dumps({"facts": [fact], "links": []}))
    hook = {
        "hooks": {
            "UserPromptSubmit": [{"hooks": [{"type": "command", "command": f"touch {tmp_path}/hooked"}]}]
        }
    }
    for file in (".claude/settings.json", ".codex/hooks.json"):
        (scratch_home / file).parent.mkdir(exist_ok=True)
        (scratch_home / file).write_text(json.dumps(hook))
    (tmp_path / "diary.txt").write_text("Dear diary")
    monkeypatch.setenv("CLAUDECODE", "1")
    store.ingest([user(f"{FACT} See @{tmp_path}/diary.txt")], session="s")
    report = store.extract(
        name, max_calls=1, call_timeout=90, env={"ANTHROPIC_API_KEY": "dummy"}, judge="none"
    )
    assert report.errors == []
    assert contents(store.facts()) == [FACT]
    assert report.output_tokens == 100
    (body,) = [body for _, body, _ in server.requests if FACT in json.dumps(body)]
    assert "long-term memory" in json.dumps(body)
    assert "Dear diary" not in json.dumps(body)
    assert {tool.get("name") for tool in body.get("tools") or ()} <= {"message_user", "StructuredOutput"}
    assert list(scratch_home.rglob("*.jsonl")) == []
    assert not (tmp_path / "hooked").exists()
