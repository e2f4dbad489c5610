"""Replies that fit a schema, and the way back to JSON lines where a server cannot enforce one."""

import json
import os
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import wire
from factstore.extraction.dry_run import Listener
from factstore.jobs.call import Call
from factstore.jobs.run import RunContext
from factstore.models.base import Form, ModelError, Stopped
from factstore.storage.maintenance.scratch import scratch_copy
from factstore.store import runtime_of

sqlite_only = pytest.mark.only_on("sqlite")

ITEM = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
OPEN_SCHEMA = {
    "type": "object",
    "properties": {"pets": {"type": "array", "items": ITEM}},
    "required": ["pets"],
}
SCHEMA = {
    **OPEN_SCHEMA,
    "properties": {
        "pets": {"type": "array", "minItems": 2, "items": {**ITEM, "additionalProperties": False}}
    },
    "additionalProperties": False,
}
ONE_ITEM = {**SCHEMA, "properties": {"pets": {**SCHEMA["properties"]["pets"], "minItems": 1}}}
FORM = Form(SCHEMA, "Fill in the form.")
DOCUMENT, LINE = '{"pets": [{"name": "Rex"}, {"name": "Bo"}]}', '{"name": "Rex"}'
STRICT = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": SCHEMA}}
REFUSAL = (400, {"error": {"message": "'response_format' of type 'json_schema' is not supported"}})


def read(reply):
    if "usage limit" in reply.text:
        raise ModelError("A notice", "notice")
    if "{" not in reply.text or reply.cut_off:
        raise ModelError("Unusable", "refused")
    return reply.text


def ask(store, spec, **settings):
    """Ask once, in a run of its own."""
    return ask_in(RunContext(runtime_of(store).for_one_run(settings), None), spec)


def ask_in(context, spec):
    return Call(context.chain_of([spec]), "Write lines.").ask(["Rex is a dog."], read, form=FORM)[0]


@pytest.fixture
def provider(serve, monkeypatch):
    """Starts a server that answers a schema with `answer`, and lines with `plain`. `asked` lists which came."""

    def start(name, answer=None, plain=None):
        shape = getattr(wire, name, wire.openai)

        def respond(path, body):
            if path in ("/api/show", "/api/ps"):
                return 200, {}
            has_schema = '"required"' in json.dumps(body)
            assert (FORM.instructions in json.dumps(body)) == has_schema
            server.asked.append("schema" if has_schema else "lines")
            return (answer or shape(DOCUMENT)) if has_schema else (plain or shape(LINE))

        server = serve(respond)
        server.asked = []
        monkeypatch.setenv("OLLAMA_HOST" if name == "ollama" else f"{name.upper()}_BASE_URL", server.url)
        return server

    return start


@sqlite_only
@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("openai", {"response_format": STRICT}),
        ("gemini", {"response_format": STRICT}),
        ("mistral", {"response_format": STRICT}),
        ("openrouter", {"response_format": STRICT, "provider": {"require_parameters": True}}),
        ("cohere", {"response_format": {"type": "json_object", "schema": OPEN_SCHEMA}}),
        ("anthropic", {"output_config": {"format": {"type": "json_schema", "schema": ONE_ITEM}}}),
        ("ollama", {"format": SCHEMA}),
    ],
)
def test_each_provider_gets_the_schema_in_its_own_way(store, provider, name, fields):
    server = provider(name)
    assert ask(store, f"{name}:m") == DOCUMENT
    assert server.requests[-1][1].items() >= fields.items()


@sqlite_only
@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("openai", REFUSAL),
        ("openai", (400, {"error": {"message": "Unsupported value", "param": "response_format"}})),
        ("gemini", (400, [{"error": {"message": "JSON mode is not enabled for models/m"}}])),
        ("mistral", (422, {"message": {"detail": [{"loc": ["body", "response_format"]}]}})),
        ("openrouter", (404, {"error": {"message": "No endpoints can handle the requested parameters"}})),
        ("anthropic", (400, {"error": {"message": "output_config: Extra inputs are not permitted"}})),
        ("ollama", (400, {"error": "cannot unmarshal object into ChatRequest.format of type string"})),
        ("ollama", wire.ollama("There is a dog.")),
        ("openai", wire.openai("There is a dog.")),
    ],
)
def test_a_schema_that_is_refused_or_ignored_is_not_sent_again(store, provider, name, answer):
    server = provider(name, answer)
    assert ask(store, f"{name}:m") == LINE
    assert ask(store, f"{name}:m") == LINE
    assert server.asked == ["schema", "lines", "lines"]


@sqlite_only
def test_a_usable_reply_that_ignores_the_schema_is_not_asked_for_again(store, provider):
    server = provider("openai", wire.openai('{"name": "Tom"}'))
    assert ask(store, "openai:m") == '{"name": "Tom"}'
    ask(store, "openai:m")
    assert server.asked == ["schema", "lines"]


@sqlite_only
@pytest.mark.parametrize(
    "answer",
    [
        wire.openai(""),
        wire.openai("<think>Hm</think>"),
        wire.openai(DOCUMENT[:15], "length"),
        wire.openai(DOCUMENT[:15], None),
        wire.openai("No.", refusal="No."),
        wire.openai("You have hit your usage limit."),
        (500, {"error": {"message": "The schema service is down"}}, {"retry-after": "0"}),
        (401, {"error": {"message": "Wrong key"}}),
    ],
)
def test_other_failures_say_nothing_about_the_schema(store, provider, answer):
    server = provider("openai", answer)
    for _ in range(2):
        with pytest.raises(ModelError):
            ask(store, "openai:m")
    assert set(server.asked) == {"schema"}


@sqlite_only
def test_the_schema_is_not_blamed_if_lines_fail_too(store, provider):
    server = provider("openai", wire.openai("Come back later."), plain=wire.openai("Come back later."))
    for _ in range(2):
        with pytest.raises(ModelError):
            ask(store, "openai:m")
    assert server.asked == ["schema", "lines"] * 2


@sqlite_only
def test_runs_of_one_call_each_get_past_a_refusal(store, provider):
    provider("openai", REFUSAL)
    with pytest.raises(Stopped):
        ask(store, "openai:m", max_calls=1)
    assert ask(store, "openai:m", max_calls=1) == LINE


def test_a_refusal_holds_for_one_model_at_one_address(store, provider):
    server = provider("openai", REFUSAL)
    ask(store, "openai:m")
    ask(store, "openai:m")
    ask(store, "openai:other")
    assert server.asked == ["schema", "lines", "lines", "schema", "lines"]
    provider("openai")
    assert ask(store, "openai:m") == DOCUMENT


def test_a_refusal_lapses_after_some_weeks(store, provider):
    server = provider("openai", REFUSAL)
    ask(store, "openai:m")
    runtime, then = runtime_of(store), datetime.now(UTC) + timedelta(weeks=5)
    later = replace(runtime, db=replace(runtime.db, clock=lambda: then))
    for _ in range(2):
        ask_in(RunContext(later, None), "openai:m")
    assert server.asked == ["schema", "lines"] * 2 + ["lines"]


@sqlite_only
def test_a_reply_that_anthropic_could_not_hold_to_the_schema_is_dropped_this_once(store, provider):
    server = provider("anthropic", wire.anthropic(DOCUMENT, "schema_enforcement_failed"))
    assert ask(store, "anthropic:m") == LINE
    ask(store, "anthropic:m")
    assert server.asked == ["schema", "lines"] * 2


@sqlite_only
def test_a_document_that_the_server_filed_as_reasoning_is_found(store, provider):
    provider("openai", wire.openai("", reasoning_content=DOCUMENT))
    assert ask(store, "openai:m") == DOCUMENT


@sqlite_only
def test_a_dry_run_plans_the_form_that_would_be_sent(store, provider):
    def plan():
        runtime, planned = runtime_of(store), []
        with scratch_copy(runtime.db, ()) as copy:
            context = RunContext(runtime, None, copy)
            context.wrap_model = lambda model: Listener(model, planned)
            ask_in(context, "openai:m")
            ask_in(context, "openai:m")
        return planned

    provider("openai", REFUSAL)
    before = plan()
    ask(store, "openai:m")
    after = plan()
    assert [each.messages[0]["content"] for each in before] == [FORM.instructions] * 2
    assert [each.messages[0]["content"] for each in after] == ["Write lines."] * 2
    assert before[0].tokens > after[0].tokens + len(json.dumps(SCHEMA)) // 5


AGENT = """
import json, sys
flag = next((word for word in sys.argv if word.endswith("-schema")), None)
if flag:
    given = sys.argv[sys.argv.index(flag) + 1]
    assert json.loads(open(given).read() if flag == "--output-schema" else given) == SCHEMA
for record in WITH_SCHEMA if flag else WITHOUT:
    print(json.dumps(record))
"""


def codex_says(*texts):
    items = [{"type": "item.completed", "item": {"type": "agent_message", "text": text}} for text in texts]
    return [*items, {"type": "turn.completed"}]


@sqlite_only
@pytest.mark.parametrize(
    ("name", "printed", "expected"),
    [
        ("claude", [{"result": "", "num_turns": 2, "structured_output": json.loads(DOCUMENT)}], DOCUMENT),
        ("claude", [{"is_error": True, "subtype": "error_max_structured_output_retries"}], LINE),
        ("claude", [{"result": '{"name": "Tom"}', "num_turns": 3}], LINE),
        ("claude", ["error: unknown option '--json-schema'"], LINE),
        ("codex", codex_says('{"pets": []}', DOCUMENT), DOCUMENT),
        ("codex", [{"type": "turn.failed", "error": {"message": "invalid_json_schema"}}], LINE),
    ],
)
def test_an_agent_gets_the_schema(store, tmp_path, monkeypatch, name, printed, expected):
    without = [{"result": LINE}] if name == "claude" else codex_says(LINE)
    values = f"SCHEMA, WITH_SCHEMA, WITHOUT = {(SCHEMA, printed, without)!r}"
    (tmp_path / name).write_text(f"#!{sys.executable} -IS\n{values}{AGENT}")
    (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert ask(store, f"{name}-cli:m") == expected


@sqlite_only
@pytest.mark.parametrize("spec", ["claude-cli:m", "codex-cli:m"])
def test_the_real_agents_pass_the_schema_on(store, agents, spec):
    server = agents(DOCUMENT)
    assert ask(store, spec, call_timeout=90, env={"ANTHROPIC_API_KEY": "dummy"}) == DOCUMENT
    assert any('"required": ["pets"]' in json.dumps(body) for _, body, _ in server.requests)
    assert "Write lines." not in str([body for _, body, _ in server.requests])


@sqlite_only
def test_a_callable_is_asked_for_lines(store):
    assert "Write lines." in ask(store, json.dumps)
