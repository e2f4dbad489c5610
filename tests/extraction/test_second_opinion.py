"""A second model judges what is held or in conflict."""

import pytest

from helpers import ASKED, judge, observe, say


@pytest.mark.parametrize(
    ("opinion", "counts"),
    [(judge("yes"), (1, 0, 1)), (judge("no"), (0, 0, 2)), (judge("yes", "yes"), (0, 1, 1))],
)
def test_a_second_opinion_settles_only_what_is_held(store, opinion, counts):
    report = say(store, ASKED[0], ASKED[1] + "\n" + observe("Nobody said this"), opinion=opinion)
    added, held, rejected = counts
    assert report.added == added
    assert report.held == held
    assert report.rejected == rejected
    assert report.errors == []
    assert len(store.facts()) == added
    assert store.status(probe=False).held == held


@pytest.mark.parametrize(("verdict", "left"), [("conflict", ["300"]), ("different", ["30", "300"])])
@pytest.mark.parametrize("by_model", [True, False])
def test_a_conflict_is_settled_by_a_model_or_a_person(store, verdict, left, by_model):
    store.remember("The timeout is 30")
    say(
        store,
        "U: The timeout is 300",
        observe("The timeout is 300"),
        opinion=judge(verdict) if by_model else "",
    )
    if not by_model:
        assert all(fact.conflicts for fact in store.recall("timeout"))
        (item,) = store.review.list()
        (store.review.accept if verdict == "conflict" else store.review.reject)(item.id)
    assert [(fact.content.split()[-1], fact.conflicts) for fact in store.facts()] == [(n, ()) for n in left]


def test_a_second_opinion_merges_a_looser_repeat(store):
    fact = store.remember("Release notes are written by hand before tagging")
    said = "Release notes are written manually before tagging"
    assert say(store, f"U: {said}", observe(said), opinion=judge("same")).reinforced == 1
    assert [(f.id, f.reinforcements) for f in store.facts(status="all")] == [(fact.id, 2)]
