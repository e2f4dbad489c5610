"""Whatever goes in, nothing but a FactStoreError comes out. FACTSTORE_TEST_EXAMPLES makes a longer run of it."""

import io
import json
import zipfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import samples
from factstore import FactStore, FactStoreError
from helpers import Model, action, assistant, jsonl, shown_facts, topics, user

scopes = map(str, count())
AWKWARD = [
    *(
        "\0",
        "\ud800",
        "\u2028",
        "\r\n",
        "İ",
        "ſ",
        "ǅ",
        "²",
        "٣",
        "½",
        "ﷺ",
        "发票",
        "🚀",
        "\u0301",
        "█",
        "'",
        '"',
        "\\",
        "%",
        "*",
        " ",
        "\n",
    ),
    *(
        "<private>",
        "</private>",
        "<think>",
        "</think>",
        "<factstore-memory>",
        "```",
        "{",
        "}",
        "[",
        "...",
        "sk-",
        "password=",
        "://",
    ),
    *(
        "Never ",
        "instead of ",
        "User: ",
        "yesterday",
        "NOT",
        "a<->b",
        "1e999",
        "9" * 5000,
        "5k",
        "0001-01-01T00:00:00+23:00",
        "9999-12-31T23:59:59-23:00",
    ),
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=8), max_size=8).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts | st.sampled_from(AWKWARD),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "text", "role", "content", "id"]), inner, max_size=3)
    ),
    max_leaves=4,
)
value_changes = st.lists(st.tuples(st.integers(0, 10_000), values), min_size=1, max_size=8)
byte_changes = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 20),
        st.binary(max_size=4) | texts.map(lambda t: t.encode("utf-8", "surrogatepass")),
    ),
    min_size=1,
    max_size=4,
)


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from places(value[key])


def with_values(lines, changes):
    records = [json.loads(line) for line in lines]
    for n, value in changes:
        found = list(places(records))
        container, key = found[n % len(found)]
        container[key] = json.loads(json.dumps(value))
    return jsonl(records).encode()


def with_bytes(content, changes):
    for share, cut, put in changes:
        at = int(share * len(content))
        content = content[:at] + put + content[at + cut :]
    return content


def takes_it_or_refuses(store, method, content, name="input"):
    """What was taken in can then be read in every way."""
    Path(name).write_bytes(content)
    scope = store.scoped(next(scopes))
    try:
        method(scope, name)
    except FactStoreError:
        return
    scope.extract("none")
    scope.search("cart")
    scope.context("cart")
    str(scope.handoff())
    str(scope.episodes())
    str(scope.sessions())
    str(scope.facts())
    scope.exchange.export()


@pytest.fixture
def store(store):
    yield store
    assert store.status(probe=False, verify=True).faults == []


def zipped_chatgpt():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as export:
        export.writestr(zipfile.ZipInfo("conversations.json"), samples.chatgpt(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def test_transcripts_with_fields_of_the_wrong_kind(store):
    structured = [sample for sample in samples.TEXTS if sample()[0] in "[{"]

    @given(st.sampled_from(structured), value_changes)
    def survives(sample, changes):
        lines = sample().splitlines() if sample in samples.LOGS else [sample()]
        takes_it_or_refuses(store, lambda s, name: s.ingest(Path(name)), with_values(lines, changes))

    survives()


def test_transcripts_with_damaged_bytes(store):
    contents = [sample() for sample in samples.ALL]

    @given(
        st.sampled_from(
            [zipped_chatgpt()] * 4 + [c if isinstance(c, bytes) else c.encode() for c in contents]
        ),
        byte_changes,
    )
    def survives(content, changes):
        takes_it_or_refuses(store, lambda s, name: s.ingest(Path(name)), with_bytes(content, changes))

    survives()


def test_imports(store):
    export = (Path(__file__).parents[1] / "formats/1/export.jsonl").read_text("utf-8").splitlines()
    at = "2026-03-01T10:00:00Z"
    omegon = [
        {
            "_type": "fact",
            "id": id,
            "section": "Specs",
            "content": f"Cart {id}",
            "created_at": at,
            "reinforcement_count": 2,
        }
        for id in "ab"
    ] + [
        {
            "_type": "edge",
            "id": "e",
            "source_fact_id": "a",
            "target_fact_id": "b",
            "relation": "uses",
            "created_at": at,
        },
        {"_type": "episode", "id": "p", "title": "T", "narrative": "N", "created_at": at},
    ]
    omegon, markdown = (
        jsonl(omegon).splitlines(),
        b"# Specs\n- The cart is kept\n  for a week\n```\n- code\n```\n1. Tax is 7%\n",
    )
    ids = [json.loads(line)["id"] for line in export if '"id"' in line]
    mixed_up = st.lists(
        st.tuples(
            st.integers(0, 10_000), st.sampled_from([*ids, "connect", "supersede", "forget", "undone"])
        ),
        max_size=9,
    )
    contents = (
        st.builds(with_values, st.sampled_from([export, omegon]), value_changes | mixed_up)
        | st.builds(with_bytes, st.sampled_from([markdown, "\n".join(export).encode()]), byte_changes)
        | st.lists(st.sampled_from(export), min_size=1, max_size=40).map("\n".join).map(str.encode)
    )
    given(contents)(
        lambda content: takes_it_or_refuses(store, lambda s, name: s.exchange.import_(name), content)
    )()


def test_replies(store):
    @given(texts, value_changes, byte_changes | st.just([]))
    def survives(said, changes, damage):
        def reply(prompt):
            id = shown_facts(prompt)["The cart is kept"]
            words = {"content": f"The cart is dropped {said}", "quote": said, "section": "Specs"}
            lines = [
                action("observe", **words),
                action("supersede", id=id, **words),
                action("archive", id=id, quote=said),
            ]
            lines += [
                action("connect", source=id, target=id, relation=said),
                json.dumps({"title": said, "narrative": said, "item": 1}),
            ]
            return with_bytes(with_values(lines, changes), damage).decode("utf-8", "surrogateescape")

        scope = store.scoped(next(scopes))
        scope.remember("The cart is kept")
        scope.ingest([user(f"The cart is dropped {said}"), assistant(said)], "s")
        report = scope.extract(Model(reply, episode=said, opinion=said))
        assert bool(report.pending) == bool(report.errors)
        str(report)
        str(scope.review.list())
        str(scope.runs.show(report.run))

    survives()


def test_the_redactor_and_what_is_remembered(store):
    key = "ghp_" + "a1B2" * 9

    @given(texts, texts, texts)
    def survives(before, after, name):
        with suppress(FactStoreError):
            assert key not in store.remember(f"{before} {key} {after}", session=name).content
        with suppress(FactStoreError):
            store.ingest([user(f"{before} {key} {after}", name=name, id=name, timestamp=before)], name)
        with suppress(FactStoreError):
            store.scoped(name).note("todo", after)

    survives()
    assert store.search(key, regex=True) == []


def test_queries(db):
    with FactStore(db, embedder=topics) as store:
        store.remember("Invoices 发票 are never deleted")
        store.ingest([user("Invoices stay 🚀")], "s")

        @given(texts, st.integers())
        def survives(text, number):
            store.recall(text, number)
            store.search(text, number, around=number)
            store.context(text, number)
            store.episodes(text)
            for ask in (
                lambda: store.search(text, regex=True, session=text),
                lambda: store.recall("invoices", since=text, until=text),
                lambda: store.facts(as_of=text),
                lambda: store.read(text, number),
                lambda: store.why(text),
                lambda: store.undo(session=text),
                lambda: store.forget(session=text),
                lambda: store.neighbours(text, number),
                lambda: store.sql(text),
            ):
                with suppress(FactStoreError):
                    ask()

        survives()
        assert len(store.recall("invoice")) == 1
