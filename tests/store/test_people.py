"""A store of people stays one, and shows its users nothing of the server."""

import json
import subprocess
from pathlib import Path

import pytest

from factstore import FactStore, FactStoreError
from factstore.integrations.pydantic_ai import toolset
from helpers import (
    Model,
    assistant,
    claude,
    cli,
    cli_json,
    observe,
    user,
    write_jsonl,
)


def test_a_store_remembers_that_it_is_for_people(db):
    FactStore(db, profile="person").close()
    with FactStore(db, scope="alice") as store:
        store.ingest([user("Hello"), assistant("You seem to be a nurse in Leeds")], "s")
        assert store.extract(Model(observe("You seem to be a nurse in Leeds"))).added == 0
        assert store.remember("Likes tea").section == "Profile"
    with pytest.raises(FactStoreError, match="store of people"):
        FactStore(db, profile="project")


def test_a_store_of_people_reads_no_coding_session(db, scratch_home):
    record = claude(1, "user", "Never deploy on Fridays", cwd=str(Path.cwd()))
    write_jsonl(scratch_home / ".claude/projects/shop/s1.jsonl", [record])
    FactStore(db, profile="person").close()
    assert cli_json("extract", "--db", db, "--scope", "alice")["messages"] == 0


def test_a_projects_store_does_not_become_one_of_people(store, db, tmp_path):
    store.ingest(write_jsonl(tmp_path / "s.jsonl", [claude(1, "user", "Hello")]))
    with pytest.raises(FactStoreError, match="coding sessions"):
        FactStore(db, profile="person")


@pytest.mark.only_on("sqlite")
def test_a_users_tools_show_nothing_of_the_server(db):
    subprocess.run(["git", "init", "-q", "-b", "secret-branch"], check=True)
    Path("uncommitted.py").touch()
    with FactStore(db) as store:
        store.scoped("alice").remember("Her CV is in Documents/cv.pdf")
        tools = toolset(store.scoped("alice")).tools
        shown = " ".join(tools[name].function() for name in ("handoff", "status", "context"))
        assert json.loads(toolset(store).tools["handoff"].function())["branch"] == "secret-branch"
    for words in ("secret-branch", "uncommitted.py", db.name, "is gone"):
        assert words not in shown


def test_a_misspelt_scope_is_an_error_and_not_an_empty_result(db):
    cli("remember", "Likes tea", "--db", db, "--scope", "alice")
    done = cli("recall", "tea", "--db", db, "--scope", "alise")
    assert done.exit_code == 1
    assert "Did you mean 'alice'?" in done.stderr
    assert cli("extract", "--dry-run", "--db", db, "--scope", "bob").exit_code == 0


@pytest.mark.only_on("sqlite")
def test_tools_show_invisible_characters(store):
    store.remember("Deploys\U000e0041 are on Monday")
    assert "Deploys\\udb40\\udc41" in toolset(store).tools["recall"].function(query="Monday")


def test_a_person_is_remembered_only_by_their_own_words_and_without_decay(db):
    with FactStore(db, profile="person") as store:
        store.ingest([user("I'm training for a marathon", 1), assistant("You must love mornings", 1)])
        lines = [
            observe("The user is training for a marathon", "training for a marathon", "Plans"),
            observe("You must love mornings"),
        ]
        assert store.extract(Model("\n".join(lines))).rejected == 1
        assert [(fact.section, fact.confidence) for fact in store.facts()] == [("Plans", 1)]
