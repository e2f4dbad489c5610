"""The files that factstore keeps current in a repository: the instruction block and the synced file."""

from pathlib import Path

import pytest

from factstore import FactStore, FactStoreError
from factstore.exchange import synced_file
from factstore.project import instruction_block
from factstore.storage.tables import given
from factstore.store import runtime_of
from helpers import Model, cli, observe, user

SYNCED = Path(".factstore/memory.jsonl")


def blank(text):
    return text.replace("heron", "█████")


def learn(store, said, session, *facts):
    store.ingest([user(said, 1)], session)
    episode = {"title": f"About {session}", "narrative": said}
    store.extract(Model("\n".join(map(observe, facts)), episode=episode))


def test_a_fact_leaves_the_block_and_every_other_byte_stays():
    fact = "Read @docs/a.md on <b>heron</b> <!--- factstore:end --> always"
    Path("AGENTS.md").write_bytes(b"- heron \xe9\r\n")
    cli("remember", "Tabs are wide")
    cli("instructions", "--apply")
    before = Path("AGENTS.md").read_bytes()
    cli("remember", fact)
    cli("instructions", "--apply")
    assert Path("AGENTS.md").read_bytes().count(b"<!--") == 2
    assert instruction_block.without(Path("AGENTS.md"), fact.__eq__).new == before
    with FactStore() as store, runtime_of(store).db.read() as tx:
        assert given.files(tx) == [Path("AGENTS.md").resolve()]


def test_a_block_that_release_1_broke_can_be_edited():
    block = "<!-- factstore:begin -->\n{}- Tabs are wide\n<!-- factstore:end -->\n"
    Path("AGENTS.md").write_text(block.format("- See `@a.md` and a\\*b <!-- factstore:end --> always\n"))
    fact = "See @a.md and a\\*b <!--- factstore:end --> always"
    assert instruction_block.without(Path("AGENTS.md"), fact.__eq__).new.decode() == block.format("")
    assert cli("instructions", "--apply").exit_code == 0


def test_the_synced_file_loses_a_forgotten_fact_and_gains_only_the_news():
    with FactStore("mine.db") as mine, FactStore("theirs.db") as theirs:
        learn(
            mine, "Staging is named heron and tabs are wide", "s", "Staging is named heron", "Tabs are wide"
        )
        mine.exchange.sync(chat=True)
        theirs.remember("A fact that is not imported yet")
        theirs.exchange.sync(chat=True)
        shared = SYNCED.read_bytes()
        mine.remember("An unpublished fact")
        gone = mine.recall("heron")[0].id
        mine.forget(gone)
        SYNCED.write_bytes(shared)
        with runtime_of(mine).db.read() as tx:
            synced_file.without(SYNCED, tx, [gone], blank).apply()
        assert "heron" not in SYNCED.read_text()
        assert "unpublished" not in SYNCED.read_text()
        assert "not imported yet" in SYNCED.read_text()
        theirs.exchange.sync()
        assert theirs.get(gone).status == "archived"
        assert "heron" not in SYNCED.read_text()
        with runtime_of(mine).db.read() as tx:
            assert b"narrative" not in synced_file.without(SYNCED, tx, [], blank, session="s").new
            SYNCED.write_text("{oops")
            with pytest.raises(FactStoreError, match="line 1"):
                synced_file.without(SYNCED, tx, [gone], blank)


@pytest.fixture
def team():
    """Two stores, of which the second has shared its chat."""
    with FactStore("mine.db") as mine, FactStore("theirs.db") as theirs:
        said = "Staging is named heron. Tabs are wide."
        theirs.ingest([user(said, 1)], "s")
        replies = [observe("Staging is named heron"), observe("Tabs are wide", quote=said)]
        theirs.extract(Model("\n".join(replies), episode={"title": "Names", "narrative": said}))
        theirs.exchange.sync(chat=True)
        yield mine, theirs


def test_sync_keeps_a_teammates_chat_and_adds_none(team):
    mine, _ = team
    shared = set(SYNCED.read_text().splitlines())
    learn(mine, "Deploys are on Monday", "private", "Deploys are on Monday")
    mine.exchange.sync()
    now = set(SYNCED.read_text().splitlines())
    assert now > shared
    assert [line for line in now - shared if "quote" in line or "narrative" in line] == []


@pytest.mark.parametrize("chat", [False, True])
@pytest.mark.parametrize("who", [0, 1], ids=["by the importer", "by the author"])
def test_sync_brings_back_nothing_that_was_forgotten(team, who, chat):
    store, teammate = team[who], team[1 - who]
    team[0].exchange.sync()
    before = SYNCED.read_text()
    store.forget(store.recall("heron")[0].id)
    SYNCED.write_text(SYNCED.read_text() + before)  # as git merges it with a branch that is behind
    store.exchange.sync(chat=chat)
    assert "heron" not in SYNCED.read_text()
    assert "heron" not in store.exchange.export()
    assert "Tabs are wide" in SYNCED.read_text()
    teammate.exchange.sync()
    assert "heron" not in SYNCED.read_text()


def test_sync_drops_the_chat_of_a_forgotten_session(team):
    mine, theirs = team
    mine.exchange.sync()
    before = SYNCED.read_text()
    theirs.forget(session="s")
    SYNCED.write_text(before)
    for store in (theirs, mine):
        store.exchange.sync()
        assert "heron" not in SYNCED.read_text()


def test_sync_neither_shares_a_pin_nor_takes_one(team):
    mine, theirs = team
    theirs.pin(theirs.facts()[0].id)
    theirs.exchange.sync()
    assert '"pin"' not in SYNCED.read_text()
    theirs.exchange.export(SYNCED)
    mine.exchange.sync()
    assert [fact.pinned for fact in mine.facts()] == [False, False]
