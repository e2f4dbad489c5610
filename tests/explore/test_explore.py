from pathlib import Path

import nbclient
import nbformat
import pytest

from factstore import FactStore, FactStoreError
from helpers import Model, observe, user

EXAMPLES = Path(__file__).parents[2] / "examples"
HOSTILE = "Avoid </script><script>alert(1)</script> and \x1b[31m in titles"


@pytest.fixture
def store(store):
    store.ingest([user(HOSTILE, 1)], HOSTILE)
    store.extract(
        Model(
            f"{observe(HOSTILE)}\n{observe('<script> was never said')}",
            episode={"title": HOSTILE, "narrative": HOSTILE},
        )
    )
    for n in range(60):
        fact = store.remember(f"Widget {n} is blue", "Specs")
    store.connect(store.facts()[0].id, fact.id, "<script>")
    return store


def test_everything_shows_as_text_and_looking_never_writes(store, db):
    with FactStore(db, read_only=True) as reader:
        fact, run = reader.facts()[0], reader.runs.list(99)[-1]
        results = [
            fact,
            reader.facts(),
            reader.search("titles"),
            reader.episodes(),
            reader.episodes()[0],
            reader.why(fact.id),
        ]
        results += [reader.runs.show(run.id), reader.edges(), reader.sessions()]
        for shown in [*results, reader.explore.graph(), reader.explore.graph(fact.id)]:
            assert "&lt;script&gt;" in shown._repr_html_()
            assert "<script" not in shown._repr_html_()
            assert "\x1b" not in shown._repr_html_() + str(shown) + repr(shown)
        assert "61 active" in reader._repr_html_()
        assert "Specs 60" in reader.explore.growth().html
        assert run.id in run._repr_html_()
        assert "25 of 61" in reader.facts()._repr_html_()
        assert repr(reader.facts()).endswith("and 36 more")
        with pytest.raises(FactStoreError, match="reading only"):
            reader.remember("More")


def test_pandas_and_networkx(store):
    types = store.facts().to_pandas().dtypes.astype(str)
    assert list(types[["said_at", "section", "reinforcements"]]) == [
        "datetime64[us, UTC]",
        "category",
        "int64",
    ]
    for results in (
        store.search("titles"),
        store.episodes(),
        store.sessions(),
        store.runs.list(),
        store.edges(),
        store.review.list(),
    ):
        assert len(results.to_pandas()) == len(results)
    graph = store.explore.to_networkx()
    assert graph.number_of_nodes() == 61
    assert [key for *_, key in graph.edges] == ["<script>"]


def test_the_notebook_runs():
    notebook = nbformat.read(EXAMPLES / "explore.ipynb", 4)
    nbclient.execute(notebook, cwd=str(EXAMPLES))
    shown = str([cell.get("outputs") for cell in notebook.cells])
    for words in ("Never delete an invoice", "<blockquote>", "nobody said the number", "<svg", "NameError"):
        assert words in shown
