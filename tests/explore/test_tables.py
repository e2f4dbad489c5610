import io

import networkx as nx
import pandas as pd
import pytest

from helpers import claude, teach, tool_result, tool_use, write_jsonl

TIME = "datetime64[us, UTC]"
MONDAYS, THURSDAYS = "We deploy on Mondays", "We deploy on Thursdays"


def frames(store):
    explore = store.explore
    results = [store.facts(), store.recall("deploy"), store.search("deploy"), store.episodes(), store.edges()]
    results += [
        store.sessions(),
        store.runs.list(),
        store.review.list(),
        store.facts()[:1],
        store.scopes.status(),
    ]
    results += [store.changes(), explore.tool_calls(), explore.files_changed(), explore.graph()]
    return [each.to_pandas() for each in results]


def test_a_frame_with_no_rows_has_its_columns(store):
    empty = frames(store)
    teach(store, MONDAYS, 1)
    for before, after in zip(empty, frames(store), strict=True):
        assert before.empty
        assert list(before.columns) == list(after.columns) != []
        assert {str(before[name].dtype) for name in before if name.endswith("_at")} <= {TIME}
    assert {"path", "branch", "expires_at", "metadata"} <= set(empty[0].columns)


def test_a_change_is_dated_by_when_it_was_said_whatever_order_it_was_read_in(store):
    teach(store, THURSDAYS, 10)
    teach(store, MONDAYS, 1)
    teach(store, MONDAYS, 20)

    replaced = store.changes().to_pandas().query("kind == 'replaced'").sort_values("said_at")

    assert list(zip(replaced.said_at.dt.day, replaced.old, replaced.new, strict=True)) == [
        (10, MONDAYS, THURSDAYS),
        (20, THURSDAYS, MONDAYS),
    ]


def test_calls_are_paired_with_results_and_failures_with_files(store, tmp_path):
    edit = {"file_path": "/code/shop/api/cart.py", "old_string": "a", "new_string": "b"}
    hidden = "cart.py:3: in total\nE   KeyError: 'price'\n1 failed"
    turns = [
        [*tool_use("1", "Edit", **edit), *tool_use("2", "Edit", **edit)],
        tool_result("1", "<tool_use_error>String not found.\nString: a</tool_use_error>", failed=True),
        tool_result("2", "Updated"),
        tool_use("3", "Bash", command="cd api && uv run pytest -q | tail"),
        tool_result("3", hidden),
        tool_use("4", "Bash", command="git push origin main"),
        tool_result("4", "Done"),
        tool_use("5", "Grep", pattern="cart.total"),
    ]
    roles = {"tool_use": "assistant", "tool_result": "user"}
    records = [claude(n, roles[t[0]["type"]], t) for n, t in enumerate(turns, 1)]
    write_jsonl(tmp_path / "s1.jsonl", records)
    store.ingest(tmp_path / "s1.jsonl")

    calls = store.explore.tool_calls()

    assert [(call.tool, call.program, call.file, call.failed, call.error) for call in calls] == [
        ("Edit", None, "api/cart.py", True, "String not found."),
        ("Edit", None, "api/cart.py", False, None),
        ("Bash", "pytest", "api/cart.py", True, "KeyError: 'price'"),
        ("Bash", "git push", None, False, None),
        ("Grep", None, None, False, None),
    ]
    assert [call.result for call in calls[3:]] == ["Done", None]
    assert store.read(calls[2].message).text == hidden
    assert [(row.file, row.tool) for row in store.explore.files_changed()] == [("api/cart.py", "Edit")]
    assert store.scoped("other").explore.tool_calls() == []


def test_the_pictures_give_their_numbers_and_the_graph_its_versions(store):
    teach(store, MONDAYS, 1)
    teach(store, THURSDAYS, 10)
    teach(store, THURSDAYS, 12)
    old, new = store.facts(status="all")
    rule = store.remember("Never deploy at night", "Constraints")
    store.connect(rule.id, new.id, "limits")

    growth = store.explore.growth().to_pandas()
    assert growth.to_dict("list") == {"Decisions": [1, 1], "Constraints": [0, 1]}
    assert growth.index[0].day == 10
    edges = store.explore.graph().to_pandas()
    assert edges[["relation", "target_content"]].values.tolist() == [["limits", THURSDAYS]]

    assert old.id not in store.explore.to_networkx()
    graph = store.explore.to_networkx(versions=True)
    assert graph.has_edge(old.id, new.id, "superseded_by")
    assert [pd.Timestamp(graph.nodes[new.id][name]).day for name in ("first_said_at", "said_at")] == [10, 12]
    nx.write_graphml(graph, io.BytesIO())


@pytest.mark.only_on("sqlite")
def test_a_querys_times_are_datetimes(store):
    store.remember(MONDAYS)
    query = "SELECT said_at, content AS looked_at FROM facts"
    assert str(store.sql(query).to_pandas().said_at.dtype) == TIME
    assert store.sql(query).to_pandas().looked_at[0] == MONDAYS
    assert str(store.sql(f"{query} WHERE 0").to_pandas().said_at.dtype) == TIME
