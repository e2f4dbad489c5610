"""All that reads follows the branch: commands, briefings, hooks, tools and the team's file."""

import json
import subprocess

import pytest

from factstore import FactStore
from factstore.agent.first_look import has_nothing_to_say
from factstore.integrations.tools import Tools
from helpers import cli, cli_json, contents, hook, user, write_jsonl
from repository import CESIUM, LEAFLET, VITE, Worktree


def test_briefings_leave_out_another_branch_and_mark_a_deleted_one(main, spike):
    for query in ("", "Leaflet or Cesium for maps?"):
        assert "Cesium" not in str(main.store.context(query))
        assert CESIUM in str(spike.store.context(query))
    main.remove(spike)
    assert f"user (on branch spike, not merged): {CESIUM}" in str(main.store.context("Cesium"))


def test_ask_answers_from_no_fact_of_another_branch(main, spike):
    for worktree, holds in ((main, LEAFLET), (spike, CESIUM)):
        cited = worktree.store.ask("Leaflet or Cesium for maps?", "none").citations
        assert [source.text for source in cited if source.kind == "fact"] == [holds]


def test_the_handoff_leaves_out_the_work_of_another_branch_in_the_same_folder(main):
    main.say(VITE)
    main.git("checkout", "-b", "spike")
    main.say(CESIUM)
    assert main.store.handoff().task == CESIUM
    main.git("checkout", "main")
    assert main.store.handoff().task == VITE


@pytest.mark.only_on("sqlite")
def test_commands_follow_it_and_one_that_only_reads_sees_a_merge(main, spike, db, monkeypatch):
    monkeypatch.setenv("FACTSTORE_DB", str(db))
    assert "on branch spike" in cli("remember", VITE, "--branch", "spike").stdout
    assert "Cesium" not in cli("instructions").stdout
    main.git("merge", "spike")
    assert [fact["content"] for fact in cli_json("facts")] == [CESIUM, VITE]


def test_an_agents_write_stays_on_its_branch(main, spike):
    shared = main.store.remember("Tiles are cached.")
    tools = Tools(lambda _: spike.store)
    tools.remember("Never ship source maps.", "Constraints")
    tools.archive(shared.id)
    assert main.facts == [LEAFLET, shared.content]
    assert spike.facts == [CESIUM, "Never ship source maps."]


@pytest.mark.only_on("sqlite")
def test_hooks_follow_it_and_start_no_git_while_no_ref_moves(main, spike, db, monkeypatch):
    monkeypatch.setenv("FACTSTORE_DB", str(db))
    monkeypatch.setattr("factstore.agent.hooks._extract_later", lambda *_, **__: None)
    main.store.remember("Tiles are 3D.", "Constraints", path="tiles", branch="spike")
    on_main, on_spike = ({"cwd": str(tree.root), "session_id": tree.root.name} for tree in (main, spike))
    assert "Cesium" not in hook("session-start", **on_main)
    transcript = write_jsonl(main.root.parent / "chat.jsonl", [user(VITE)])  # which names no branch
    edit = {"tool_input": {"file_path": "tiles/a.ts"}}
    with monkeypatch.context() as patched:
        started, run = [], subprocess.run
        patched.setattr(
            subprocess, "run", lambda command, **more: started.append(command) or run(command, **more)
        )
        assert has_nothing_to_say("tool", [], json.dumps(on_main | edit).encode())
        assert "Tiles are 3D" in hook("tool", **on_spike, **edit)
        assert hook("prompt", prompt="Go on", **on_main) == ""
        hook("stop", transcript_path=str(transcript), **on_spike)
        assert started == []
    assert VITE in hook("session-start", **on_spike)
    assert VITE not in main.facts
    main.git("merge", "spike")
    assert CESIUM in hook("prompt", prompt="Go on", **on_main)


def test_an_export_carries_branches_and_merges(main, spike, tmp_path):
    with FactStore(":memory:") as other:
        for expected in (LEAFLET, CESIUM):
            main.store.exchange.export(file := tmp_path / "export.jsonl")
            other.exchange.import_(file)
            assert contents(other.facts()) == [expected]
            main.git("merge", "spike")


def test_a_teammate_gets_a_spikes_facts_on_its_branch_and_with_its_merge(main, spike, tmp_path):
    main.store.exchange.sync()
    assert "Cesium" not in (main.root / ".factstore/memory.jsonl").read_text()
    spike.store.exchange.sync()
    spike.commit()
    main.git("clone", main.root, tmp_path / "theirs")
    theirs = Worktree(tmp_path / "theirs", ":memory:", main.stack)
    theirs.git("checkout", "spike")
    theirs.store.exchange.sync()
    assert theirs.facts == [CESIUM]
    theirs.git("checkout", "--force", "main")
    assert theirs.facts == [LEAFLET]
    main.git("clean", "-fd")
    main.git("merge", "--squash", "spike")
    main.git("commit", "-m", "The spike")
    theirs.git("pull")
    late = Worktree(theirs.root, ":memory:", main.stack)  # who never saw the branch open
    late.store.exchange.sync()
    assert theirs.facts == late.facts == [CESIUM]


def test_a_filter_reads_the_branch_too(main, spike):
    for plan in ("pro", "free"):
        spike.store.remember(
            f"The {plan} plan has maps.", "Constraints", metadata={"plan": plan}, branch="spike"
        )
    assert contents(spike.store.facts(where={"plan": "pro"})) == ["The pro plan has maps."]
    assert main.store.facts(where={"plan": "pro"}) == []
    briefing = str(spike.store.context(where={"plan": "pro"}))
    assert "pro plan" in briefing
    assert "free plan" not in briefing
