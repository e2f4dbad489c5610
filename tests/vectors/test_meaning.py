"""Finding by meaning, with an embedder."""

import warnings

import pytest

from conftest import OUTSIDE
from factstore import FactStore
from helpers import Model, contents, python, topics, user


def test_meaning_is_findable_at_once_from_any_process_and_tool_output_is_not_embedded(db):
    seen = []
    with FactStore(db, embedder=lambda texts: seen.extend(texts) or topics(texts)) as store:
        store.remember("Invoices are kept")
        store.ingest([user("We deploy at noon"), {"role": "tool", "content": "kitten.log"}], session="s")
        assert contents(store.recall("bills")) == ["Invoices are kept"]
        assert store.recall("kitten") == []
        assert [hit.text for hit in store.search("shipping")] == ["We deploy at noon"]
        assert (
            python(
                "from factstore import FactStore; FactStore(sys.argv[1]).remember('A cat naps')", db
            ).wait()
            == 0
        )
        assert contents(store.recall("kitten")) == ["A cat naps"]
    assert seen.count("Invoices are kept") == 1
    assert "kitten.log" not in seen


def test_a_change_of_model_embeds_again_and_mixes_nothing(db):
    for turn in (1, -1, 1):
        with FactStore(
            db, embedder=lambda texts, turn=turn: [vector[::turn] for vector in topics(texts)]
        ) as store:
            store.remember("Invoices are kept")
            store.remember("Deploys are slow")
            assert contents(store.recall("bills")) == ["Invoices are kept"]


@pytest.mark.parametrize("embedder", [lambda _: 1 / 0, lambda _: [], "ollama:down"])
def test_an_embedder_that_fails_costs_a_warning(db, embedder):
    with FactStore(db, embedder=embedder) as store, pytest.warns(UserWarning, match="by words alone"):
        assert store.remember("Invoices are kept") == store.recall("invoice")[0]


@pytest.mark.parametrize("provider", ["ollama", "openai"])
def test_embedders_over_http(db, serve, monkeypatch, provider):
    def answer(_, body):
        vectors = topics(body["input"])
        return 200, {
            "embeddings": vectors,
            "data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)],
        }

    server = serve(answer)
    monkeypatch.setenv("OLLAMA_HOST" if provider == "ollama" else "OPENAI_BASE_URL", server.url)
    with FactStore(db, embedder=f"{provider}:m") as store:
        store.remember("Invoices are kept")
        assert len(store.recall("bills, with password=hunter42")) == 1
    assert "hunter42" not in repr(server.requests)


def test_the_local_model(db, monkeypatch):
    if "FACTSTORE_TEST_DOWNLOADS" not in OUTSIDE:
        pytest.skip("downloads a model: set FACTSTORE_TEST_DOWNLOADS to a cache folder")
    for name in OUTSIDE:
        # Newer huggingface_hub uses httpx, which reads SSL_CERT_*. Older uses requests, which reads *_CA_BUNDLE.
        if name.startswith(("HF_HUB_", "SSL_CERT_")) or name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
            monkeypatch.setenv(name, OUTSIDE[name])
    monkeypatch.setenv("HF_HOME", OUTSIDE["FACTSTORE_TEST_DOWNLOADS"])
    with FactStore(db, embedder="auto") as store, warnings.catch_warnings():
        warnings.filterwarnings("error", "The embedder failed")
        store.remember("Invoices are never deleted")
        store.remember("The mascot is a heron")
        assert contents(store.recall("may I remove old bills?")) == ["Invoices are never deleted"]


def test_the_extractor_is_shown_facts_by_meaning(db):
    with FactStore(db, embedder=topics) as store:
        fact = store.remember("Invoices are kept")
        for n in range(60):
            store.remember(f"Widget {n} has a long and unrelated description that takes up room")
        store.ingest([user("Shred the bills")])
        store.extract(model := Model())
    assert fact.content in model.prompts[0]
