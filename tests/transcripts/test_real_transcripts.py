"""The published transcripts, against counts that were made independently of the readers."""

import json

from factstore import FactStore
from helpers import stored_messages


def test_counts_and_phrases(data, tmp_path):
    expected = json.loads((data / "transcripts/expected.json").read_text())["files"]
    for n, (name, wanted) in enumerate(expected.items()):
        with FactStore(tmp_path / f"{n}.db") as store:
            assert store.ingest(data / "transcripts" / name).errors == []
            sessions = store.sessions()
        if wanted["human_messages"] is None:
            continue
        assert sum(s.user_messages for s in sessions) == wanted["human_messages"]
        assert sum(s.tool_calls for s in sessions) == (wanted["tool_calls"] or 0)
        edited = {file.removeprefix(f"{wanted['cwd']}/") for file in wanted["files_edited"]}
        assert {file for s in sessions for file in s.files_changed} == edited
        assert wanted["session_id"] in (None, sessions[0].id)
        assert wanted["cwd"] == sessions[0].cwd
        texts = [
            (kind, " ".join(text.lower().split())) for kind, text in stored_messages(tmp_path / f"{n}.db")
        ]
        phrases = [("prose", wanted["assistant_only_phrase"]), ("result", wanted["tool_result_only_phrase"])]
        for kind, phrase in phrases + [("prompt", phrase) for phrase in wanted["human_phrases"]]:
            assert not phrase or kind in {k for k, text in texts if phrase.lower() in text}, (name, phrase)


def test_counts_of_copilot_and_claude_ai(data, store):
    """Prompts and tool calls, as counted in the raw JSON."""
    expected = {
        "copilot-cli/hook-recovered.jsonl": (1, 68),
        "copilot-cli/one-turn.jsonl": (1, 0),
        "copilot-vscode/in-progress.json": (1, 2),
        "copilot-vscode/mcp-chat.json": (1, 3),
        "claude-ai/artifacts.json": (10, 0),
    }
    for name, counts in expected.items():
        scope = store.scoped(name)
        assert scope.ingest(data / "more-transcripts" / name).unknown_records == {}
        assert [(session.user_messages, session.tool_calls) for session in scope.sessions()] == [counts]
