"""What is read from a tool's result: whether it failed, and which files it changed."""

import pytest

from helpers import assistant, claude, tool_result, tool_use, user, write_jsonl


@pytest.mark.parametrize(
    ("message", "failed"),
    [
        ({"role": "tool", "content": "boom", "is_error": True}, True),
        ({"role": "tool", "content": "boom", "isError": True}, True),
        ({"role": "tool", "content": "boom", "is_error": False}, False),
        (user("<returncode>1</returncode>\n<output>\nboom\n</output>"), True),
        (user("<returncode>0</returncode>\n<output>\nboom <returncode>1</returncode></output>"), False),
        ({"role": "tool", "content": "<exception>boom</exception>\n<returncode>-1</returncode>"}, True),
        ({"type": "function_call_output", "output": "<returncode>2</returncode> boom"}, True),
    ],
)
def test_a_failed_tool_message_is_marked(store, message, failed):
    store.ingest([user("Run it"), message])
    assert [(hit.role, hit.failed) for hit in store.search("boom")] == [("tool", failed)]


def test_a_command_in_a_code_block_goes_with_its_return_code(store):
    output = "<returncode>1</returncode>\n<output>\n2 tests failed\n</output>"
    store.ingest([user("Fix it"), assistant("First:\n\n```mswea_bash_command\npytest -q\n```"), user(output)])
    (failure,) = store.handoff().failures
    assert (failure.command, failure.error) == ("pytest -q", "2 tests failed")


@pytest.mark.parametrize(
    ("cwd", "written", "listed"),
    [
        ("/code/shop", ["/code/shop/src/a.py", "src/a.py", "./src/a.py", "../shop/src/a.py"], ["src/a.py"]),
        ("/code/shop", ["/code/shopping/a.py", "../shopping/a.py"], ["/code/shopping/a.py"]),
        ("C:\\shop", ["c:\\shop\\src\\a.py", "src/a.py"], ["src/a.py"]),
    ],
)
def test_a_changed_file_has_one_spelling(store, tmp_path, cwd, written, listed):
    records = [claude(0, "user", "Change it")]
    for n, path in enumerate(written, 1):
        records.append(claude(2 * n, "assistant", tool_use(f"t{n}", "Edit", file_path=path)))
        records.append(claude(2 * n + 1, "user", tool_result(f"t{n}", "Done")))
    write_jsonl(tmp_path / "s.jsonl", [record | {"cwd": cwd} for record in records])
    store.ingest(tmp_path / "s.jsonl")
    assert store.sessions()[0].files_changed == listed
