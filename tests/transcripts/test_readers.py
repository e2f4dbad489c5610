"""One contract for every format."""

import zipfile
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

import samples
from factstore import FactStoreError
from factstore.records.text_form import as_text
from factstore.transcripts import source
from helpers import Model, claude, jsonl, stored_messages, user
from samples import ASK, DONE, SPEECH

scopes = map(str, count())
SAVED_AS = {
    "clean": str.encode,
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank-lines": lambda text: f"\n\n{text}\n\n".encode(),
    "coloured": lambda text: "".join(f"\x1b[32m{line}\x1b[0m\n" for line in text.splitlines()).encode(),
}


def speech(db, scope="default"):
    return [(kind, text) for kind, text in stored_messages(db, scope) if kind in ("prompt", "prose")]


@pytest.fixture
def read(store, tmp_path):
    def read(content, store=store):
        path = tmp_path / f"transcript-{next(scopes)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return store.ingest(path)

    return read


@pytest.mark.parametrize("sample", samples.ALL)
def test_every_format_however_it_is_saved(store, db, read, sample):
    for name, save in SAVED_AS.items() if sample in samples.TEXTS else [("clean", bytes)]:
        ingested = read(save(sample()), store.scoped(name))
        assert ingested.errors == []
        assert ingested.unknown_records == {}
        assert speech(db, name) == SPEECH
    store, model = store.scoped("clean"), Model()
    assert read(sample(), store).messages == 0
    store.extract(model)
    assert "INJECTED" not in model.prompts[0]
    (session,) = store.sessions()
    has_tools = sample not in (samples.chatgpt, samples.plain_text, samples.claude_ai)
    assert session.files_changed == ["cart.py"] * has_tools
    if has_tools and sample is not samples.aider:
        assert session.tool_calls == 2
        assert ("tool call failed" in model.prompts[0]) == (
            sample not in (samples.responses, samples.cursor, samples.cursor_text)
        )


@pytest.mark.parametrize("sample", samples.LOGS)
def test_cut_grown_reread_and_forked_files_end_like_one_clean_read(store, db, read, sample):
    whole = sample().encode()
    forks = sample in (samples.claude_code, samples.codex, samples.pi, samples.copilot_cli)
    read(whole)

    @given(st.lists(st.tuples(st.floats(0, 1), st.booleans()), max_size=5))
    def ends_alike(steps):
        scope = next(scopes)
        for share, forked in [*steps, (1, False)]:
            content = sample("fork").encode() if forks and forked else whole
            with suppress(FactStoreError):  # too little of it to recognise
                assert read(content[: int(len(content) * share)], store.scoped(scope)).errors == []
        assert stored_messages(db, scope) == stored_messages(db)

    ends_alike()


def test_a_message_that_was_still_being_written_is_completed_and_read_again(store, db, read):
    read(f"User: {ASK}\nAssistant: The cart")
    store.extract(Model())
    read(f"User: {ASK}\nAssistant: {DONE}\nUs")
    assert speech(db) == SPEECH[:2]
    model = Model()
    store.extract(model)
    assert DONE in model.prompts[0]


def test_gemini_compression_and_resume_double_nothing(db, read):
    read(samples.gemini_json())
    read(samples.gemini_log())
    later = "2026-03-01T11:00:00Z"
    compressed = [
        {"type": "user", "content": "<state_snapshot>So far</state_snapshot>", "timestamp": later},
        {"type": "gemini", "content": "Got it.", "timestamp": later},
        {"type": "gemini", "content": "Next?", "timestamp": later},
        {"type": "user", "content": "yes", "timestamp": "2026-03-01T11:05:00Z"},
    ]
    read(samples.gemini_json(messages=[{"id": f"c{n}", **message} for n, message in enumerate(compressed)]))
    assert speech(db) == [*SPEECH, ("prompt", "yes")]


def test_a_subagents_prompt_is_not_the_user_speaking(store, read):
    read(samples.codex().replace('"cwd"', '"source": {"subagent": "review"}, "cwd"'))
    assert store.sessions()[0].user_messages == 0
    assert store.extract(Model()).model_calls == 0


def test_a_chat_in_cursors_database_and_in_its_transcript_is_said_once(db, read):
    read(samples.cursor_database())
    read(samples.cursor())
    assert speech(db) == SPEECH


def test_a_chatgpt_export_is_read_from_its_zip(store, db, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as export:
        export.writestr("conversations-000.json", samples.chatgpt())
    store.ingest(tmp_path / "export.zip")
    assert speech(db) == SPEECH


def test_an_aider_history_with_non_breaking_spaces_is_read(db, read):
    read(samples.aider().replace(" ", "\N{NO-BREAK SPACE}"))
    assert speech(db) == SPEECH


def test_a_session_name_needs_one_file(store, tmp_path):
    with pytest.raises(FactStoreError, match="name one file"):
        store.ingest(tmp_path, session="s")


def test_odd_characters_cost_no_message(db, read):
    line = '{"role": "USER", "content": "a\u2028b \\u0000c\\ud800", "timestamp": "soon"}\n'
    assert read(line).errors == []
    assert speech(db) == [("prompt", "a\u2028b c\ufffd")]


@pytest.mark.parametrize("sample", [samples.plain_text, samples.aider, samples.cursor, samples.claude_ai])
def test_bytes_that_do_not_decode_are_reported_and_not_guessed(db, read, sample):
    text = sample().replace("\\u2019", "’")
    assert "not valid UTF-8" in read(text.encode("cp1252")).errors[0]
    assert speech(db) == SPEECH[1:]


def test_unknown_records_are_counted_once_and_shown_in_status(store, tmp_path):
    odd = [("response_item", {"type": "message", "role": "critic", "content": "No"}), ("hologram", {})]
    path = tmp_path / "rollout.jsonl"
    for times in (1, 2):
        path.write_text(samples.codex() + jsonl({"type": t, "payload": p} for t, p in odd) * times)
        store.ingest(path)
    assert store.status().unknown_records == {"codex: role critic": 2, "codex: hologram": 2}
    assert "4 records passed over" in as_text(store.status())


@pytest.mark.parametrize(
    "time", ["2026-03-01T11:00:00+01:00", "2026-03-01 10:00", 1772359200, 1772359200000, "1772359200"]
)
def test_times(store, time):
    store.ingest([user("Hello", timestamp=time)], session="s")
    assert store.sessions()[0].started_at.isoformat() == "2026-03-01T10:00:00+00:00"


@pytest.mark.parametrize("bad", ['{"type": "us', "garbage\0\0", '{"a":' * 100_000])
@pytest.mark.parametrize("number", [1, 3])
def test_a_corrupt_line_is_named_and_the_rest_is_read(db, read, bad, number):
    lines = samples.claude_code().splitlines()
    lines.insert(number - 1, bad)
    (error,) = read("\n".join(lines)).errors
    assert f"line {number}:" in error
    assert speech(db) == SPEECH


def test_a_line_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(source, "LONGEST_LINE", 1000)
    with pytest.raises(FactStoreError, match="line 2: longer than"):
        read(jsonl([claude(1, "user", "Hello"), claude(2, "user", "x" * 2000)]))
