import json
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factstore import FactStore, FactStoreError
from factstore.agent.instructions import update
from factstore.store import runtime_of
from factstore.text.redaction import Redactor
from helpers import Model, beside, cli, cli_json, contents, jsonl, observe, user

names = map(str, count())


def send(source, target):
    source.exchange.export("sent.jsonl")
    return target.exchange.import_("sent.jsonl")


@pytest.fixture
def other(store):
    return store.scoped("other")


def test_imported_facts_are_listed_oldest_first(store, other):
    told = [store.remember(f"Service {n} listens on port {8000 + n}").content for n in range(12)]
    send(store, other)
    assert [fact.content for fact in other.facts()] == told


def test_a_round_trip_gives_the_same_bytes_and_no_messages(store, other):
    store.ingest([user("Invoices are kept. Unquoted chatter.", 1)], "s")
    store.extract(Model(observe("Invoices are kept")))
    old, gone = store.remember("Tax is 5\u2009% \x1b"), store.remember("A passing secret")
    store.connect(store.facts()[0].id, store.supersede(old.id, "Tax is 7%").id, "uses", "for totals")
    store.forget(gone.id)
    store.remember("A mistake")
    store.undo(store.runs.list()[0].id)
    store.pin(store.facts()[0].id)
    send(store, other)
    text = other.exchange.export()
    assert text == store.exchange.export()
    assert other.edges() == store.edges()
    assert other.episodes() == store.episodes()
    assert [word for word in ("chatter", "secret", "mistake", "\x1b") if word in text] == []
    assert [(f.id, f.imported, f.pinned) for f in other.facts()] == [
        (f.id, True, f.pinned) for f in store.facts()
    ]
    assert other.why(other.facts()[0].id).events[0].evidence.quote == "Invoices are kept."
    again = send(store, other)
    assert again.facts == 0
    assert again.events == 0
    assert again.episodes == 0


def test_the_same_text_is_one_fact_and_two_replacements_conflict(store, other):
    old = store.remember("Deploys are on Monday", session="s")
    mine = other.remember("deploys are on monday.", session="s")
    store.supersede(old.id, "Deploys are on Tuesday")
    other.supersede(mine.id, "Deploys are on Friday")
    send(store, other)
    assert [(f.status, f.reinforcements, len(f.conflicts)) for f in other.facts(status="all")] == [
        ("superseded", 1, 0),
        ("active", 1, 1),
        ("active", 1, 1),
    ]


def test_a_forget_travels_and_waits_for_the_other_user(store, other):
    fact = store.remember("Staging is named heron")
    send(store, other)
    store.forget(fact.id)
    send(other, store)
    send(store, other)
    assert store.facts(status="all") == []
    assert other.get(fact.id).status == "archived"
    assert "heron" not in other.exchange.export()
    assert [item.kind for item in other.review.list()] == ["erasure"]
    other.forget(fact.id)
    assert other.review.list() == []


def test_an_undone_import_stays_undone_and_takes_nothing_from_its_author(store, other):
    store.ingest([user("Never delete an invoice.")])
    store.extract("none")
    other.undo(send(store, other).run)
    send(store, other)
    send(other, store)
    assert other.facts(status="all") == []
    assert other.episodes() == []
    assert len(store.facts()) == 1


def test_three_stores_converge(store):
    step = st.tuples(st.integers(0, 2), st.integers(0, 7), st.integers(0, 3), st.integers(0, 9))

    @given(st.lists(step, min_size=8, max_size=20))
    def converge(steps):
        stores = [store.scoped(next(names)) for _ in range(3)]
        for who, what, n, m in steps:
            one, text = stores[who], f"Version {n} ships" + "." * (m % 2)
            ids = [fact.id for fact in one.facts(status="all")] or ["none"]
            own = [run.id for run in one.runs.list() if run.kind != "import"] or ["none"]
            a, b = ids[n % len(ids)], ids[m % len(ids)]
            calls = [
                (one.remember, text),
                (one.remember, text),
                (one.supersede, b, text),
                (one.archive, a),
                (one.connect, a, b, "needs"),
                (one.undo, own[0]),
            ]
            call, *arguments = [*calls, (send, one, stores[m % 3]), (send, stores[n % 3], one)][what]
            with suppress(FactStoreError):
                call(*arguments)
        for n in range(5):
            send(stores[n % 3], stores[(n + 1) % 3])
        assert len({one.exchange.export() for one in stores}) == 1
        standings = [
            sorted((f.content.rstrip("."), f.status, f.reinforcements) for f in one.facts(status="all"))
            for one in stores
        ]
        assert standings[0] == standings[1] == standings[2]

    converge()


def test_two_clones_meet_in_a_real_git_merge(tmp_path, monkeypatch):
    def git(command):
        subprocess.run(
            f"git -c user.name=t -c user.email=t@example.com {command}".split(),
            check=True,
            capture_output=True,
        )

    def commit():
        shown = cli("sync").stdout
        git("add -A")
        git("commit -m memory")
        return shown

    git("init")
    cli("extract", "-", input=jsonl([user("Always deploy on Mondays. That is all.")]))
    (old,) = cli_json("facts")
    assert "+ Always deploy on Mondays." in commit()
    assert "quote" not in Path(".factstore/memory.jsonl").read_text()
    git("clone . ../clone")
    cli("supersede", old["id"], "Deploy on Fridays")
    commit()
    monkeypatch.chdir(tmp_path / "clone")
    cli("remember", "Tabs are wide")
    commit()
    git("pull --no-rebase --no-edit")
    cli("sync")
    assert sorted(fact["content"] for fact in cli_json("facts")) == ["Deploy on Fridays", "Tabs are wide"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{oops", "line 4: not a JSON object"),
        ('{"type": "fact", "id": "abcdefg"}', "line 4: section"),
        ("<<<<<<< HEAD", "line 4: a git conflict marker"),
        ('{"type": "factstore", "version": 3}', "newer format 3"),
        ('{"type": "edge", "source": "abcdefg", "target": "abcdefg", "relation": "r"}', "no line for it"),
    ],
)
def test_a_broken_line_is_named_and_nothing_is_applied(store, other, line, words):
    store.remember("A fact")
    Path("bad.jsonl").write_text(store.exchange.export() + line + "\n")
    with pytest.raises(FactStoreError, match=words):
        other.exchange.import_("bad.jsonl")
    assert other.facts() == []
    assert other.runs.list() == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_markdown_bullets(store, other, encoding):
    text = (
        "- Uses `<b>` and <i>\r\n  on two lines\r\n## Constraints\r\n* password=hunter42\r\n- [ ] to do\r\n"
    )
    Path("CLAUDE.md").write_bytes(text.encode(encoding))
    assert [store.exchange.import_("CLAUDE.md").events for _ in range(2)] == [2, 0]
    assert [(f.section, f.content) for f in store.facts()] == [
        ("Architecture", "Uses `<b>` and <i> on two lines"),
        ("Constraints", "password=[REDACTED]"),
    ]
    assert "\\<i\\>" in store.exchange.export("out.md", format="markdown")
    other.exchange.import_("out.md")
    assert contents(other.facts()) == contents(store.facts())


@pytest.mark.only_on("sqlite")
def test_omegon(store, data):
    rows = [json.loads(line) for line in (data / "omegon-facts.jsonl").read_text().splitlines()]
    first, exported = store.exchange.import_(data / "omegon-facts.jsonl"), store.exchange.export()
    assert first.facts == 1295
    assert first.episodes == 47
    wanted = sorted(
        (r["section"], r["reinforcement_count"], r["last_reinforced"][:19])
        for r in rows
        if r["_type"] == "fact"
    )
    assert sorted((f.section, f.reinforcements, f.said_at.isoformat()[:19]) for f in store.facts()) == wanted
    assert store.exchange.import_(data / "omegon-facts.jsonl").events == 0
    assert store.exchange.export() == exported


def test_copy_takes_everything_and_nothing_overwrites_a_store(store, other, db):
    other.ingest([user("Hello")])
    store.remember("A fact")
    assert [cli("copy", db, "backup.db").exit_code for _ in range(2)] == [0, 1]
    assert [
        cli(command, target, "--db", db).exit_code
        for command in ("export", "report")
        for target in (db, "backup.db")
    ] == [1] * 4
    with FactStore("backup.db") as backup:
        assert backup.facts() == store.facts()
        assert backup.scoped("other").sessions() == other.sessions()


def test_a_forgotten_text_that_is_said_again_is_a_new_fact_everywhere(store, other):
    fact = store.remember("Staging is named heron")
    send(store, other)
    store.forget(fact.id)
    store.remember(fact.content)
    send(store, other)
    assert other.facts() == store.facts()
    assert other.exchange.export() == store.exchange.export()


def test_a_forgotten_session_leaves_every_clones_export(store, other):
    store.ingest([user("Never feed the zebra bread.")], "s")
    store.extract("none")
    send(store, other)
    store.forget(session="s")
    send(store, other)
    assert "zebra" not in other.exchange.export()


def test_sync_does_not_publish_an_undone_import_or_drop_a_teammates_lines(store, db):
    Path("notes.md").write_text("## Constraints\n### Data\n- Use `<!--` to open\n- A private note\n")
    run = store.exchange.import_("notes.md").run
    assert len(store.facts("constraints")) == 2
    store.undo(run)
    store.remember("Tabs are wide", session="")
    assert store.exchange.sync().facts_added == ["Tabs are wide"]
    with FactStore(beside(db)) as other:
        other.undo(other.exchange.sync().imported.run)
        other.exchange.sync()
    assert "Tabs are wide" in Path(".factstore/memory.jsonl").read_text()


def test_sync_keeps_scopes_apart(store):
    store.scoped("alice").remember("Allergic to nuts")
    files = {store.scoped(name).exchange.sync().file for name in ("alice", "Alice", "../bob", "default")}
    assert {Path(file).parent.name for file in files} == {".factstore"}
    assert len(files) == 4
    assert store.scopes.list() == ["alice"]


def test_each_file_has_a_version_that_release_1_refuses(store):
    store.remember("Tabs are wide")
    for text in (store.exchange.export(), Path(store.exchange.sync().file).read_text()):
        assert json.loads(text.splitlines()[0]) == {"type": "factstore", "version": 2}


def test_the_calendars_first_date_travels(store, other):
    time = "0001-01-01T00:00:00Z"
    store.ingest([user("Invoices are kept.", timestamp=time)], "s")
    store.extract(Model(observe("Invoices are kept")))
    store.remember("Tabs are wide")
    as_release_1_wrote_it = store.exchange.export().replace('"version":2', '"version":1')
    Path("old.jsonl").write_text(as_release_1_wrote_it)
    other.exchange.import_("old.jsonl")
    assert other.exchange.export() == store.exchange.export()
    assert time[:10] in str(other.context())
    assert time[:10] in Path(other.explore.report("report.html")).read_text()


def test_a_date_beyond_the_calendar_is_named(store):
    line = {"type": "fact", "id": "abcdefg", "section": "Specs", "created_at": "0001-01-01T00:00:00+05:00"}
    Path("bad.jsonl").write_text(json.dumps(line))
    with pytest.raises(FactStoreError, match=r"line 1: created_at.*years 1 to 9999"):
        store.exchange.import_("bad.jsonl")


def test_a_markdown_export_imports_as_the_same_facts(store, other):
    told = [
        "[ ] is an empty box",
        "---",
        "# 1. Read @docs/a.md and `@types/node`",
        "Match `\\d+\\.` and C:\\x1b, not \x1b or \U000e0041",
        "`<factstore-memory>` opens, </factstore-memory> closes, and &lt; is <",
    ]
    store.ingest([user("Hello")], "s")
    store.extract(Model(episode={"title": "# Title", "narrative": "- one\n• two\n```\n    1. three\n==="}))
    for text in told:
        store.remember(text, section="Specs")
    store.exchange.export("out.md", format="markdown")
    other.exchange.import_("out.md")
    assert sorted((f.section, f.content) for f in other.facts()) == [("Specs", text) for text in sorted(told)]


def test_a_secret_that_is_in_the_store_does_not_leave_it(store, monkeypatch):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    said = f"The deploy job signs in with {secret} each night"
    with monkeypatch.context() as as_release_1:
        as_release_1.setattr(Redactor, "spans", lambda self, text: [])
        store.ingest([user(said), user(f"Zebras graze near {secret}")], "s")
        replies = [observe(said), observe(f"Nobody said {secret}", quote="something else entirely")]
        store.extract(Model("\n".join(replies), episode={"title": said, "narrative": said}))
        store.connect(store.facts()[0].id, store.remember("Tabs are wide").id, "uses", said)
    assert secret in store.facts()[0].content + store.facts()[1].content
    outputs = [
        store.exchange.export(),
        store.exchange.export(format="markdown"),
        Path(store.exchange.sync(chat=True).file).read_text(),
        update(runtime_of(store), None, 1000, apply=False).new.decode(),
        str(store.context()),
        str(store.context("where do zebras graze, and the deploy job")),
        Path(store.explore.report("report.html")).read_text(),
    ]
    for output in outputs:
        assert "REDACTED" in output
        assert "a1b2c3" not in output.lower()


def test_a_fact_from_the_calendars_last_instant_can_be_replaced(store):
    store.ingest([user("Invoices are kept.", timestamp="9999-12-31T23:59:59.999999Z")], "s")
    store.extract(Model(observe("Invoices are kept")))
    store.supersede(store.facts()[0].id, "Invoices are dropped")
    assert contents(store.facts()) == ["Invoices are dropped"]
