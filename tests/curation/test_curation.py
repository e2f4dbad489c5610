"""Edges, global memory and pruning."""

import re

import pytest

from factstore import FactStore
from factstore.project.places import global_store
from helpers import Model, action, cli, cli_json, contents, observe, run_sql, user

SAID = "In heron SQLite locks up unless db/pool.py begins writes as immediate transactions"
LESSON = "SQLite writes must begin as immediate transactions"


def teacher(lesson=LESSON):
    return Model(
        lambda prompt: observe(lesson, SAID) if "<learned-in-the-project>" in prompt else observe(SAID)
    )


@pytest.fixture
def project(tmp_path):
    def open_(name, **settings):
        (tmp_path / name).mkdir(exist_ok=True)
        store = FactStore(project=tmp_path / name, **settings)
        store.ingest([user(SAID)], session="s")
        return store

    return open_


def test_neighbours(store, db):
    a, b, c, _ = (store.remember(f"Part {name}").id for name in "WXYZ")
    cli("connect", a, b, "feeds", "--db", db)
    cli("connect", c, b, "guards", "--db", db)
    assert [(fact.id, fact.via) for fact in store.neighbours(a, depth=5)] == [
        (b, f"{a} feeds {b}"),
        (c, f"{c} guards {b}"),
    ]
    assert [
        len(cli_json(*command, "--db", db)) for command in (["neighbours", a], ["edges"], ["edges", c])
    ] == [1, 2, 1]


def test_global_memory_is_off_until_it_is_turned_on(project):
    with project("heron") as store:
        assert store.extract(teacher()).model_calls == 2
    assert not global_store().exists()


def test_two_projects_promote_one_lesson(project, tmp_path):
    for name in ("heron", "stork"):
        with project(name, global_memory=True) as store:
            assert [store.extract(teacher()).promoted for _ in range(2)] == [1, 0]
    (fact,) = cli_json("facts", "--global")
    assert fact["content"] == LESSON
    assert fact["reinforcements"] == 2
    assert cli_json("why", fact["id"], "--global")["projects"] == [
        str(tmp_path / "heron"),
        str(tmp_path / "stork"),
    ]
    assert b"pool.py" not in global_store().read_bytes()


@pytest.mark.parametrize("lesson", ["In heron SQLite locks up", "SQLite writes begin in db/pool.py"])
def test_a_lesson_keeps_no_name_or_path_of_its_project(project, lesson):
    with project("heron", global_memory=True) as store:
        assert store.extract(teacher(lesson)).promoted == 0


def test_the_pass_is_exactly_once_and_its_failure_leaves_the_run_whole(project, tmp_path):
    with project("heron", global_memory=True) as store:
        report = store.extract(Model(observe(SAID), "Lovely weather."))
        assert report.added == 1
        assert report.pending == 0
        assert "global store" in report.errors[0]
        path = tmp_path / "heron/.factstore/memory.db"
        run_sql(path, "CREATE TABLE before AS SELECT * FROM work")
        assert store.extract(teacher()).promoted == 1
        run_sql(path, "INSERT INTO work SELECT * FROM before")  # as after a kill between the two commits
        assert store.extract(teacher()).model_calls == 0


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
            store.extract(
                Model(lambda prompt: action("archive", id=re.search(r"\w{10}", prompt)[0]))
            ).archived
            == 3
        )
