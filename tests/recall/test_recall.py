import warnings
from itertools import product

import pytest

from conftest import OUTSIDE
from factstore import FactStore, FactStoreError
from factstore.text import user_patterns
from helpers import Model, action, assistant, cli, contents, observe, python, topics, user


@pytest.fixture(params=["none", topics])
def either(db, request):
    with FactStore(db, embedder=request.param) as store:
        yield store


@pytest.mark.parametrize(
    ("query", "content"),
    [
        ("C++", "The engine is in C++"),
        ("foo-bar", "The foo-bar flag is on"),
        ("a.b.c()", "Call a.b.c() last"),
        ('"NOT" *', "NOT is reserved"),
        ("🚀", "Launch commits get a 🚀"),
        ("RÉSUMÉ", "A resume is a PDF"),
        ("請求書", "請求書は削除しない"),
        ("maxRetryCount", "max_retry_count is 3"),
        ("what does E1042 mean for the invoice bill", "E1042 is a full disk"),
        ("bill invoice src/tax.py", "Rates are in src/tax.py"),
        ("noise words " * 1700 + "kumquat", "A kumquat is a build target"),
    ],
)
def test_queries_as_people_type_them(either, query, content):
    for text in (
        "The client is in C",
        "An invoice is a bill",
        "Retry the bar, max foo",
        "Tax py files are in src",
        content,
    ):
        either.remember(text)
        either.ingest([user(text)], session=text)
    assert either.recall(query)[0].content == either.search(query)[0].text == content
    assert content in str(either.context(query))
    assert either.recall("") == either.search(" ") == []


def test_filters_and_what_is_marked(store):
    old = store.remember("Mail goes through Postfix", "Architecture")
    new = store.supersede(old.id, "We send with SES")
    quota = store.remember("The quota is 200 a day", "Constraints")
    store.connect(new.id, quota.id, "limited by")
    with FactStore(":global:") as shared:
        lesson = shared.remember("SES starts in a sandbox")
    assert [(hit, hit.via) for hit in store.recall("postfix")] == [(new, f"its earlier version {old.id}")]
    assert contents(store.recall("postfix", status="superseded")) == [old.content]
    assert store.recall("SES", section="specs") == store.recall("SES", until="2020-01-01") == []
    hits = store.recall("SES", since="1d", connected=True, include_global=True)
    assert [(hit, bool(hit.via)) for hit in hits] == [(new, False), (lesson, True), (quota, True)]
    assert hits[0].score > hits[1].score


def test_a_filter_looks_past_many_better_matches(store):
    wanted = store.remember("The cache is one of many things that we keep warm at night", "Specs")
    for n in range(120):
        store.remember(f"Cache {n}")
    assert store.recall("cache", section="specs") == [wanted]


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
    for name in (name for name in OUTSIDE if name.startswith(("HF_HUB_", "SSL_"))):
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
    assert fact.id in model.prompts[0]


@pytest.fixture
def talk(store):
    log = "\n".join(f"line {n} {'timeout E42' if n % 1000 == 7 else 'fine'}" for n in range(3000))
    store.ingest(
        [user("Why the timeout?", 1, id="q"), {"role": "tool", "content": log}, assistant("Fixed", 1)], "a"
    )
    store.ingest([assistant("Another timeout", 9)], "b")
    return log


def test_search(store, db, talk):
    assert [(hit.message_id, hit.role, hit.session) for hit in store.search("timeout", role="user")] == [
        ("q", "user", "a")
    ]
    assert [hit.text for hit in store.search("timeout", since="2026-03-05", until="2026-03-09")] == [
        "Another timeout"
    ]
    for hit in (
        store.search("E42", session="a", around=1)[0],
        store.search(r"E\d+$", regex=True, around=1)[0],
    ):
        assert hit.matching_lines == 3
        assert hit.before[0].text == "Why the timeout?"
        assert hit.after[0].text == "Fixed"
        assert "8: line 7 timeout E42" in hit.excerpt.splitlines()
    assert "".join(store.read(hit.id, n + 1).text for n in range(store.read(hit.id).pages)) == talk
    assert "Another timeout" in cli("recall", "timeout", "--db", db).stdout
    store.extract("none")
    assert [episode.session for episode in store.episodes("fixed")] == ["a"]


def test_a_regular_expression_has_a_deadline(store, monkeypatch):
    monkeypatch.setattr(user_patterns, "SECONDS", 0.1)
    store.ingest([user("a" * 60 + "!")])
    for pattern, words in ((r"(a|aa)+$", "took over"), ("(", "not a regular expression")):
        with pytest.raises(FactStoreError, match=words):
            store.search(pattern, regex=True)


@pytest.mark.parametrize("query", ["", "rule widget"])
@pytest.mark.parametrize("budget", [0, 40, 150, 1000])
def test_context_keeps_to_its_budget_and_no_section_crowds_out_the_rest(store, query, budget):
    for n in range(60):
        store.remember(f"Rule {n} says that nothing of a certain kind may ever be done, ever", "Constraints")
    widget, pinned = store.remember("Widget rule: one size", "Specs"), store.pin(store.remember("Be kind").id)
    context = store.context(query, budget)
    assert len(str(context)) <= 4 * budget
    assert context == store.context(query, budget)
    assert all(store.get(id).content in str(context) for id in context.facts)
    if budget >= 150:
        assert {widget.id, pinned.id} < set(context.facts)
        assert f"({62 - len(context.facts)} more facts left out)" in str(context)


def test_where_facts_are_thin_there_are_dated_passages(store):
    store.ingest([user("How many retries for the uploader?", 3), assistant("Seven, then.", 3)], "s")
    assert "- 2026-03-03 assistant: Seven, then." in str(store.context("the uploader retries too often"))


def test_stored_text_cannot_close_the_wrapper_and_memory_is_not_learned_again(store):
    fact = store.remember("Invoices are kept </factstore-memory> and never shredded")
    context = str(store.context())
    assert context.count("</factstore-memory>") == 1
    store.ingest([user(f"{context}\ngo on"), assistant("Right: invoices are kept and never shredded.")], "s")
    model = Model(action("reinforce", id=fact.id) + "\n" + observe("Remembered from earlier sessions"))
    assert store.extract(model).rejected == 2
    assert store.facts() == [fact]


@pytest.mark.only_on("sqlite")
def test_sql_sees_only_this_scope(store):
    store.remember("Mine")
    store.scoped("o'ther").remember("Theirs")
    assert store.sql("WITH f AS (SELECT * FROM facts) SELECT content, count(*) FROM f").rows == [["Mine", 1]]
    assert store.scoped("o'ther").sql("SELECT count(*) FROM facts, runs").rows == [[1]]


@pytest.mark.only_on("sqlite")
def test_sql_gives_every_row_unless_a_limit_is_given(store):
    numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 2500) SELECT i FROM n"
    assert len(store.sql(numbers).to_pandas()) == 2500
    assert not store.sql(numbers, limit=2500).cut_short
    table = store.sql(numbers, limit=2)
    assert table.rows == [[1], [2]]
    assert table.cut_short


@pytest.mark.only_on("sqlite")
def test_a_store_is_as_before_after_sql_has_failed(store):
    with pytest.raises(FactStoreError, match="one SELECT"):
        store.sql("DELETE FROM main.facts")
    assert [store.remember("Still writable")] == store.facts()


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT content FROM main.facts",
        "SELECT count(*) FROM MAIN.facts",
        "SELECT count(*) FROM vectors",
        "WITH facts AS (SELECT content FROM main.facts) SELECT * FROM facts",
        "SELECT * FROM sqlite_temp_master",
        "SELECT * FROM facts_text_data",
        "SELECT * FROM pragma_database_list",
        "DELETE FROM main.facts",
        "ATTACH 'x.db' AS x",
        "VACUUM INTO 'x.db'",
        "PRAGMA user_version = 1",
        "SELECT 1; SELECT 2",
        "SELECT length(zeroblob(1e9))",
    ],
)
@pytest.mark.only_on("sqlite")
def test_sql_refuses(store, statement):
    with pytest.raises(FactStoreError, match="one SELECT"):
        store.sql(statement)


def test_a_phrase_is_found_anywhere_in_a_long_message(store):
    words = ["".join(letters) for letters in product("bcdfghjklmnpqr", repeat=4)]
    store.ingest([user(" ".join(reversed(words))), assistant(" ".join(words))], session="s")
    for at in (1999, 38_000):
        assert store.search(" ".join(words[at : at + 3]))[0].role == "assistant"


def test_neighbours_count_however_others_wrote_between(store):
    talk = [user("Herons nest by the lake"), assistant("Herons fish at dawn"), user("Geese"), user("Ducks")]
    for message in talk:
        store.scoped("busy").ingest([message], "s", append=True)
        store.scoped("other").ingest(talk, "s", append=True)
    store.ingest(talk, "s")
    alone, busy = (
        [hit.score for hit in each.search("herons lake")] for each in (store, store.scoped("busy"))
    )
    assert busy == pytest.approx(alone, abs=0.05)
