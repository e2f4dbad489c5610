"""mem0.json is what `get_all` of mem0 2.2.1 returned for two users and an agent."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pytest

from factstore import BadInputError, FactStore
from helpers import cli, cli_json, contents, put, write_jsonl

MEM0 = Path(__file__).with_name("mem0.json")
MARCH = datetime(2026, 3, 1, tzinfo=UTC)
GRAPH = [
    {
        "type": "entity",
        "name": "billing",
        "entityType": "service",
        "observations": ["Retries twice", "Is slow"],
    },
    {"type": "entity", "name": "Postgres", "entityType": "database", "observations": []},
    {"type": "relation", "from": "billing", "to": "Postgres", "relationType": "writes_to"},
    {"type": "relation", "from": "billing", "to": "a deleted entity", "relationType": "calls"},
]
NOTE = """---
name: real-database
description: Tests: use a real database
metadata:
  type: feedback
  originSessionId: 0a1b
  modified: 2026-03-01T00:00:00.000Z
---
Do not mock the database. See [[staging]].

**Why:** a mock once hid a broken migration.
"""


def memory(id, text, **more):
    return {"id": id, "memory": text, "created_at": "2026-02-28T16:00:00-08:00", "updated_at": None, **more}


def saved(value):
    Path("mem0.json").write_text(json.dumps(value))
    return "mem0.json"


def changes_nothing(store, file):
    scopes = [store.scoped(name) for name in store.scopes.list()]
    before = [scope.exchange.export() for scope in scopes]
    again = store.exchange.import_(file)
    return (again.facts, again.events) == (0, 0) and [scope.exchange.export() for scope in scopes] == before


def test_each_user_of_mem0_gets_a_scope_with_dates_metadata_and_expiry(db):
    with FactStore(db, profile="person") as store:
        imported = store.exchange.import_(MEM0)
        one, two = store.scoped("user-1"), store.scoped("user-2")

        assert (imported.facts, imported.notes) == (8, [])
        assert contents(store.facts()) == ["Refunds take five days. Never promise fewer."]
        assert contents(one.facts()) == [
            "Is allergic to peanuts",
            "Wants answers in Polish",
            "Lives in Gdańsk",
        ]
        assert "peanuts" in str(one.context("a snack for the trip"))
        assert contents(one.facts(status="expired")) == ["Was away in January"]
        home = one.facts()[-1]
        assert home.metadata.items() >= {"agent_id": "support", "run_id": "ticket-7"}.items()
        assert " in mem0 (imported" in str(one.why(home.id))
        permit = two.facts()[0]
        assert permit.expires_at.isoformat() == "2099-06-30T23:59:59.999999+00:00"
        assert permit.metadata["address"] == {"zip": "80-001"}
        assert changes_nothing(store, MEM0)

        two.undo(imported.scopes["user-2"])
        assert (len(one.facts()), len(two.facts())) == (3, 0)


def test_a_later_file_of_mem0_replaces_what_was_updated_and_brings_nothing_back(store):
    first = [memory("a", "Lives in Oslo"), memory("b", "Owns a boat"), memory("c", "Has a cat")]
    store.exchange.import_(saved(first))
    oslo, boat, cat = store.facts()
    assert (oslo.created_at, oslo.said_at, oslo.metadata) == (MARCH, MARCH, {"mem0_id": "a"})
    store.forget(boat.id)
    store.archive(cat.id)

    moved = memory("a", "Lives in Bergen", updated_at="2026-04-01T00:00:00Z")
    store.exchange.import_(saved({"results": [moved, *first[1:]]}))

    (bergen,) = store.facts()
    assert (bergen.content, bergen.said_at.month) == ("Lives in Bergen", 4)
    assert store.get(oslo.id).superseded_by == bergen.id
    assert changes_nothing(store, saved(first))


def test_no_memory_of_mem0_is_lost_to_its_length_or_to_an_expired_twin(store):
    steps = " ".join(f"Step {n} is done." for n in range(900))
    twin = memory("c", "Has a cat", expiration_date="2026-03-02", updated_at="2026-03-01T01:00:00Z")
    store.exchange.import_(saved([memory("a", steps), memory("b", "Has a cat"), twin]))
    assert " ".join(contents(store.facts())) == f"{steps} Has a cat"


def test_a_scope_takes_one_user_of_mem0_and_writes_to_no_other(store):
    with pytest.raises(BadInputError, match="2 users"):
        store.scoped("mine").exchange.import_(MEM0)
    store.scoped("mine").exchange.import_(saved([memory("a", "Has a cat", user_id="theirs")]))
    assert store.scopes.list() == ["mine"]


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (memory("b", None), "memory 2: memory"),
        (memory("b", "Has a dog", created_at="once"), "memory 2: .*'once' is not a date"),
        (memory("b", "Has a dog", user_id="two\nlines"), "cannot be a scope"),
    ],
)
def test_one_broken_memory_imports_nobody(store, broken, cause):
    with pytest.raises(BadInputError, match=cause):
        store.exchange.import_(saved([memory("a", "Has a cat", user_id="user-1"), broken]))
    assert store.scopes.list() == []


def test_the_command_says_when_mem0_may_have_more():
    page = [memory(str(n), f"Has {n} cats", user_id="user-1") for n in range(20)]
    assert "top_k" in cli("import", saved({"results": page})).stdout
    hosted = [{"count": 21, "previous": None, "next": "?page=2", "results": page}]
    assert "last page" in cli("import", saved(hosted)).stdout
    hosted.append({"count": 21, "previous": "?page=1", "next": None, "results": [memory("z", "Has a dog")]})
    printed = cli("import", saved(hosted)).stdout
    assert printed.startswith("Imported 1 fact and 1 event into 2 scopes:\n  user-1  run ")
    assert "page" not in printed


def test_the_command_makes_an_empty_store_one_of_people():
    def sections(*options):
        found = cli_json("facts", "--scope", "user-1", *options)
        return {fact["section"] for fact in found}

    assert "--profile" not in cli("import", str(MEM0), "--db", "people.db").stdout
    assert sections("--db", "people.db") == {"Profile"}
    cli("export", "all.jsonl", "--all-scopes", "--db", "people.db")
    cli("import", "all.jsonl", "--db", "restored.db")
    assert "Always keep in mind" in cli("context", "--scope", "user-1", "--db", "restored.db").stdout

    cli("import", str(MEM0), "--db", "code.db", "--profile", "project")
    assert sections("--db", "code.db") == {"Architecture"}
    assert "--profile person" in cli("import", str(MEM0)).stdout  # the project's own store stays a project's
    assert sections() == {"Architecture"}


def test_the_mcp_servers_graph_becomes_facts_and_edges_and_follows_its_file(store, tmp_path):
    file = write_jsonl(tmp_path / "memory.json", GRAPH)
    os.utime(file, (MARCH.timestamp(),) * 2)

    store.exchange.import_(file)

    assert contents(store.facts()) == [
        "billing (service)",
        "billing: Retries twice",
        "billing: Is slow",
        "Postgres (database)",
        "billing writes to Postgres",
        "billing calls a deleted entity",
    ]
    service, retries, _, database, *_ = store.facts()
    assert (retries.said_at, retries.by_agent, retries.metadata) == (MARCH, True, {"entity": "billing"})
    assert [(e.source, e.relation, e.target) for e in store.edges()] == [
        (service.id, "writes_to", database.id)
    ]
    assert changes_nothing(store, write_jsonl(file, GRAPH))

    shorter = [GRAPH[0] | {"observations": ["Retries twice"]}, GRAPH[1]]
    assert store.exchange.import_(write_jsonl(file, shorter)).archived == 3
    assert store.edges() == []
    store.exchange.import_(write_jsonl(file, GRAPH))
    assert (len(store.facts()), len(store.edges())) == (6, 1)
    with pytest.raises(BadInputError, match="line 2: to: Field required"):
        store.exchange.import_(write_jsonl(file, [GRAPH[0], {"type": "relation", "from": "billing"}]))


def test_claude_codes_notes_stay_whole_and_follow_their_folder(store, tmp_path):
    folder = tmp_path / "memory"
    put(folder / "MEMORY.md", "- [Tests](real-database.md) — no mocks\n- The cache lives in Redis\n")
    put(folder / "real-database.md", NOTE)
    put(folder / "staging.md", "Staging is reset each night.\n")
    steps = "".join(f"- Step {n} {'takes a while ' * 20}\n" for n in range(5))
    put(folder / "release.md", f"---\nname: release-steps\ndescription: How we release\n---\n{steps}")

    store.exchange.import_(folder)

    cache, note, release, step, *_, staging = store.facts()
    assert cache.content == "The cache lives in Redis"
    assert note.content == (
        "Tests: use a real database: Do not mock the database. See [[staging]]. "
        "Why: a mock once hid a broken migration."
    )
    assert note.said_at == MARCH
    assert note.metadata == {"file": "real-database.md", "type": "feedback", "session": "0a1b"}
    assert release.content == "How we release"
    assert step.content.startswith("release steps: Step 0")
    assert [(edge.source, edge.target) for edge in store.edges()] == [(note.id, staging.id)]
    assert changes_nothing(store, folder)

    (folder / "release.md").unlink()
    assert store.exchange.import_(folder).archived == 6
    put(folder / "long.md", f"---\ndescription: {'word ' * 3000}\n---\n")
    with pytest.raises(BadInputError, match=r"long\.md is too long"):
        store.exchange.import_(folder)
    with pytest.raises(BadInputError, match=r"no MEMORY\.md"):
        store.exchange.import_(tmp_path)
