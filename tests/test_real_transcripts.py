"""The published transcripts, against counts that were made independently of the readers."""

import json

from factstore import FactStore


def test_counts(data):
    expected = json.loads((data / "transcripts/expected.json").read_text())["files"]
    for name, wanted in expected.items():
        if wanted["format"] == "claude-code":
            with FactStore(":memory:") as store:
                assert store.ingest(data / "transcripts" / name).errors == []
                (session,) = store.sessions()
            found = session.id, session.user_messages, session.tool_calls, session.files_changed
            assert found == tuple(
                wanted[k] for k in ("session_id", "human_messages", "tool_calls", "files_edited")
            )
