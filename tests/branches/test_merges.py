"""What git does to a branch, and what memory makes of it."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from factstore.project import merges
from factstore.project.git import GitError
from factstore.records.text_form import as_text
from helpers import contents
from repository import CESIUM, LEAFLET, VITE, Worktree


def left_over(worktree):
    return [item for item in worktree.store.review.list() if item.kind == "branch"]


def test_a_spike_changes_nothing_on_main(main, spike):
    assert main.facts == [LEAFLET]
    assert spike.facts == [CESIUM]
    assert main.add("other").facts == [LEAFLET]
    found = main.store.recall("Leaflet")
    assert [(f.content, f.status, f.branch) for f in found] == [
        (LEAFLET, "active", None),
        (CESIUM, "unmerged", "spike"),
    ]
    assert "on branch spike" in as_text(found[1])
    assert contents(spike.store.recall("Leaflet")) == [CESIUM]


@pytest.mark.parametrize("how", ["--ff", "--no-ff"])
def test_a_merge(main, spike, how):
    before = datetime.now(UTC)
    main.git("merge", how, "spike")
    (fact,) = main.store.facts()
    assert (fact.content, fact.branch) == (CESIUM, None)
    assert fact.said_at < before
    assert "merged from branch spike" in as_text(main.store.why(fact.id))
    assert contents(main.store.facts(as_of=before)) == [LEAFLET]
    assert contents(spike.store.facts(as_of=before)) == [CESIUM]


def test_a_squash_of_a_branch_that_is_deleted_at_once(main, spike):
    spike.commit()
    assert main.facts == [LEAFLET]
    main.commit()
    main.git("merge", "--squash", "spike")
    main.git("commit", "-m", "All of the spike")
    main.commit()
    main.remove(spike)
    assert main.facts == [CESIUM]


def test_a_rebase_counts_once_all_its_commits_have_arrived(main, spike):
    spike.commit()
    main.commit()
    main.git("cherry-pick", "spike~1")
    assert main.facts == [LEAFLET]
    main.git("cherry-pick", "spike")
    assert main.facts == [CESIUM]


def test_a_merge_on_the_remote_of_a_branch_that_others_added_to(main, spike):
    main.git("update-ref", "refs/remotes/origin/main", "main")
    spike.git("checkout", "--detach")
    spike.commit()
    spike.git("update-ref", "refs/remotes/origin/spike", "HEAD")
    assert main.facts == [LEAFLET]
    spike.git("reset", "--soft", "main")
    spike.git("commit", "-m", "Squashed on the server")
    spike.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert main.facts == [CESIUM]


def test_a_branch_with_no_commit_of_its_own_is_not_merged(main):
    (spike := main.add("spike")).say(CESIUM)
    main.commit()
    spike.git("merge", "main")
    assert main.facts == [LEAFLET]
    main.commit()
    spike.git("rebase", "main")
    assert main.facts == [LEAFLET]


def test_nor_is_one_that_was_made_from_a_teammates(main):
    main.git("checkout", "--detach")
    main.commit()
    main.git("update-ref", "refs/remotes/origin/theirs", "HEAD")
    main.git("checkout", "-b", "spike")
    main.say(CESIUM)
    main.git("checkout", "main")
    main.git("merge", "origin/theirs")
    assert main.facts == [LEAFLET]


def test_a_commit_to_other_files_asks_git_nothing_about_a_branch(main, spike, monkeypatch):
    main.commit()
    monkeypatch.delattr(merges, "has_arrived")
    assert main.facts == [LEAFLET]


def test_a_branch_that_git_fails_on_does_not_keep_a_new_one_from_being_seen(main, spike, monkeypatch):
    def too_slow(*_):
        raise GitError("git took more than 5 seconds.")

    monkeypatch.setattr(merges, "has_arrived", too_slow)
    spike.commit()
    with pytest.warns(UserWarning, match="Cannot tell whether spike was merged"):
        main.add("other").say(VITE)
    assert main.facts == [LEAFLET]


def test_a_branch_holds_while_a_rebase_waits_at_a_conflict(main, spike):
    for tree in (main, spike):
        tree.commit("both")
    with pytest.raises(subprocess.CalledProcessError):
        spike.git("rebase", "main")
    assert spike.facts == [CESIUM]


def test_review_asks_about_a_branch_that_only_its_remote_has_deleted(main, spike, tmp_path):
    main.git("init", "--bare", "--template=", tmp_path / "remote")
    main.git("remote", "add", "origin", tmp_path / "remote")
    main.git("push", "--set-upstream", "origin", "spike")
    assert left_over(main) == []
    main.git("push", "--delete", "origin", "spike")
    (item,) = left_over(main)
    assert "was deleted on its remote" in item.reason
    assert "1 deleted branch; `factstore review`" in as_text(main.store.status(probe=False))
    assert spike.facts == [CESIUM]
    main.store.review.accept(item.id)
    assert main.facts == [CESIUM]


def test_a_branch_that_is_reset_to_main_is_not_merged(main, spike):
    spike.git("reset", "--hard", "main")
    assert main.facts == [LEAFLET]


@pytest.mark.parametrize("merge", [["--ff"], ["--squash"]])
def test_committed_merged_and_deleted_between_two_looks(main, merge):
    main.git("checkout", "-b", "spike")
    main.say(CESIUM)
    main.commit()
    main.git("checkout", "main")
    main.git("merge", *merge, "spike")
    main.git("commit", "--allow-empty", "-m", "Merged")
    main.git("branch", "-D", "spike")
    assert main.facts == [CESIUM]


def test_the_same_in_a_worktree_that_is_removed(main):
    (spike := main.add("spike")).say(CESIUM)
    spike.commit()
    main.git("merge", "--no-ff", "spike")
    main.remove(spike)
    assert main.facts == [CESIUM]


def test_a_renamed_branch(main, spike):
    late = spike.transcript(VITE)
    spike.git("branch", "-m", "maps/globe")
    main.store.extract("none", paths=[late])
    assert [(f.content, f.branch) for f in spike.store.facts()] == [
        (CESIUM, "maps/globe"),
        (VITE, "maps/globe"),
    ]
    assert main.facts == [LEAFLET]
    assert left_over(main) == []
    main.git("merge", "maps/globe")
    assert main.facts == [CESIUM, VITE]


def test_a_deleted_branch_is_kept_in_review(main, spike):
    main.remove(spike)
    assert main.facts == [LEAFLET]
    (item,) = left_over(main)
    assert CESIUM in item.content
    assert (item.branch, contents(item.facts)) == ("spike", [CESIUM])
    assert main.store.review.accept(item.id).content == CESIUM
    assert main.facts == [CESIUM]
    assert left_over(main) == []


def test_a_deleted_branch_is_archived_in_review(main, spike):
    main.remove(spike)
    main.store.review.reject(left_over(main)[0].id)
    assert left_over(main) == []
    assert contents(main.store.recall("Cesium Leaflet")) == [LEAFLET]
    assert contents(main.store.facts(status="archived")) == [CESIUM]
    main.store.undo(main.store.runs.list()[0].id)
    assert len(left_over(main)) == 1


@pytest.mark.parametrize("is_seen_gone", [True, False])
def test_a_name_that_is_used_again(main, spike, is_seen_gone):
    main.remove(spike)
    if is_seen_gone:
        assert main.facts == [LEAFLET]
    (again := main.add("spike")).commit()
    again.say(VITE)
    assert again.facts == [LEAFLET, VITE]
    main.git("merge", "spike")
    assert main.facts == [LEAFLET, VITE]
    assert CESIUM in left_over(main)[0].content


def test_a_branch_of_a_branch(main, spike):
    (child := spike.add("child")).say(VITE)
    assert child.facts == [CESIUM, VITE]
    assert spike.facts == [CESIUM]
    child.commit()
    spike.git("merge", "child")
    assert spike.facts == [CESIUM, VITE]
    assert main.facts == [LEAFLET]
    main.remove(child)
    assert left_over(main) == []
    main.git("merge", "--squash", "spike")
    main.git("commit", "-m", "Both")
    assert main.facts == [CESIUM, VITE]


def test_a_branch_is_merged_with_the_one_that_took_its_place(main):
    main.git("checkout", "-b", "spike")
    main.say(CESIUM)
    main.git("checkout", "-b", "globe")
    main.commit()
    main.git("checkout", "main")
    main.git("merge", "globe")
    main.git("branch", "-D", "spike")
    assert main.facts == [CESIUM]


def test_a_branch_is_merged_without_the_one_that_was_made_from_it(main, spike):
    (child := main.add("child", "spike")).say(VITE)
    main.git("merge", "spike")
    assert main.facts == [CESIUM]
    assert child.facts == [CESIUM, VITE]


def test_an_undone_merge_stays_undone_until_the_branch_moves(main, spike):
    late = spike.transcript(VITE)
    main.git("merge", "spike")
    main.store.extract("none", paths=[late])
    assert main.facts == [CESIUM, VITE]
    main.store.undo(next(run.id for run in main.store.runs.list() if run.kind == "merge"))
    main.commit()
    assert main.facts == [LEAFLET]
    spike.commit()
    main.git("merge", "spike")
    assert main.facts == [CESIUM, VITE]


def test_what_is_said_after_a_merge_waits_for_the_next(main, spike):
    main.git("merge", "spike")
    assert main.facts == [CESIUM]
    spike.say(VITE)
    main.commit()
    spike.git("merge", "main")
    assert main.facts == [CESIUM]


@pytest.mark.parametrize("later", [LEAFLET, "From now on use MapLibre instead of Leaflet."])
def test_a_later_decision_on_main_wins_at_the_merge_and_not_before(main, spike, later):
    main.say(later)
    assert spike.facts == [CESIUM]
    main.git("merge", "spike")
    assert main.facts == spike.facts == [later]


@pytest.mark.parametrize("branch", ["long-gone", "develop", "reused"])
def test_a_branch_that_was_not_seen_open_confines_nothing(main, branch):
    main.git("branch", "develop")
    main.git("branch", "reused")
    main.say(VITE, branch=branch, at=datetime.now(UTC) - timedelta(days=0 if branch == "develop" else 60))
    assert VITE in main.facts


def test_a_backfill_of_a_branch_that_was_merged_before(main):
    (spike := main.add("spike")).commit()
    transcript = spike.transcript(CESIUM)
    main.git("worktree", "remove", spike.root)
    main.git("merge", "spike")
    main.store.extract("none", paths=[transcript])
    assert main.facts == [CESIUM]


def test_a_shallow_clone_knows_no_branches(main, tmp_path):
    main.commit()
    main.git("clone", "--depth=1", main.root.as_uri(), tmp_path / "shallow")
    shallow = Worktree(tmp_path / "shallow", main.db, main.stack)
    shallow.git("checkout", "-b", "spike")
    shallow.say(CESIUM)
    assert main.facts == [CESIUM]


def test_another_clone_on_the_same_store_leaves_the_branches_alone(main, spike, tmp_path):
    main.git("clone", main.root, tmp_path / "other")
    other = Worktree(tmp_path / "other", main.db, main.stack)
    other.git("checkout", "-b", "theirs")
    assert other.facts == [LEAFLET]
    assert left_over(main) == []
    assert spike.facts == [CESIUM]
