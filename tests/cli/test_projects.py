"""`extract --project`."""

import pytest

from factstore import FactStore
from helpers import (
    claude_session,
    cli,
    cli_json,
    contents,
    put,
    user,
    write_jsonl,
)


def test_each_project_has_its_own_store_and_a_missing_one_stops_no_other(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        claude_session(name, tmp_path / name, f"Never deploy {name}{name} on Fridays")
    done = cli("extract", *(f"--project={tmp_path / name}" for name in "azb"), "--quiet")
    assert done.exit_code == 3
    assert done.stdout == ""
    assert "not a folder" in done.stderr
    with FactStore(project=tmp_path / "b") as store:
        assert contents(store.facts()) == ["Never deploy bb on Fridays"]


@pytest.mark.parametrize("sign", ["git", "session", "no transcript", "every folder"])
def test_a_wildcard_of_projects_is_refused(tmp_path, sign):
    first, *others = (tmp_path / "code" / name for name in ("abc" if sign == "every folder" else "ab"))
    first.mkdir(parents=True)
    for other in others:
        put(other / "README.md", "# A project")
        if sign != "no transcript":
            write_jsonl(other / "chat.jsonl", [user("Never deploy on Fridays")])
    if sign == "git":
        (others[0] / ".git").mkdir()
    if sign == "session":
        claude_session("s", others[0])
    done = cli("extract", "--project", first, *others)
    assert done.exit_code == 2
    assert "--project before each" in done.stderr
    assert list(first.iterdir()) == []


@pytest.mark.parametrize("chats", ["code/chats", "code/app/chats", "elsewhere"])
def test_a_folder_of_transcripts_goes_into_the_named_project(tmp_path, chats):
    (tmp_path / "code/app").mkdir(parents=True)
    write_jsonl(tmp_path / chats / "a.jsonl", [user("Hello")])
    assert cli_json("extract", "--project", tmp_path / "code/app", tmp_path / chats)["messages"] == 1
