"""Pruning a section that has too many facts."""

import re

from factstore import FactStore
from helpers import Model, action, contents


def test_pruning_keeps_to_its_section_its_number_and_unpinned_facts_and_can_be_undone(store):
    ids = [store.remember(f"Note {n}", "Specs").id for n in range(6)]
    other = store.remember("Elsewhere", "Decisions").id
    before = store.pin(ids[0]) and store.facts()
    assert [fact.id for fact in store.prune("specs", 4, model="none").suggested] == ids[1:3]
    assert store.facts() == before
    model = Model([{"type": "archive", "id": id} for id in [other, ids[0], ids[5], ids[5], *ids[1:]]])
    report = store.prune("specs", 4, model=model)
    assert report.archived == 2
    assert contents(store.facts("Specs")) == ["Note 0", "Note 2", "Note 3", "Note 4"]
    assert "0 days | 1 sessions | Note 1" in model.prompts[0]
    store.undo(report.run)
    assert store.facts() == before


def test_extract_prunes_where_a_ceiling_is_set_and_asks_no_more_when_nothing_changed(db):
    with FactStore(db, ceilings={"architecture": 2}) as store:
        for n in range(4):
            store.remember(f"Note {n}")
        assert [store.extract(Model()).model_calls for _ in range(2)] == [1, 0]
        store.remember("Note 4")
        assert (
            store.extract(Model(lambda prompt: action("archive", id=re.search(r"F\d+", prompt)[0]))).archived
            == 3
        )
