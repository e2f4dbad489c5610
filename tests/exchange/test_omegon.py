"""omegon's facts.jsonl, as its older and its current exporter write it."""

import json

import pytest

from factstore import FactStoreError
from helpers import contents, write_jsonl

CREATED = {"created_at": "2026-03-04T05:30:13.976Z"}


def fact(id, **more):
    return {"_type": "fact", "id": id, "section": "Decisions", "content": f"Use {id}", **CREATED, **more}


def edge(id, **ends):
    return {"_type": "edge", "id": id, "relation": "supports", **CREATED, **ends}


def imported(store, tmp_path, *records):
    write_jsonl(tmp_path / "facts.jsonl", records)
    return store.exchange.import_(tmp_path / "facts.jsonl")


def test_an_episode_keeps_its_facts_and_they_keep_their_counts(store, tmp_path):
    story = {"_type": "episode", "id": "e", "title": "T", "narrative": "N", "fact_ids": ["uv", "gone"]}
    records = [story | CREATED, fact("uv", reinforcement_count=7), fact("ruff")]
    imported(store, tmp_path, *records)
    copy = store.scoped("copy")
    (tmp_path / "export.jsonl").write_text(store.exchange.export())
    copy.exchange.import_(tmp_path / "export.jsonl")
    for each in (store, copy):
        (linked,) = map(each.get, each.episodes()[0].facts)
        assert (linked.content, linked.reinforcements) == ("Use uv", 7)
    assert imported(store, tmp_path, *records).events == 0


def test_the_lines_of_the_current_exporter(store, tmp_path):
    usage = {"reinforcement_count": 3, "last_reinforced": "2026-04-01T00:00:00Z"}
    imported(
        store,
        tmp_path,
        {"_type": "mind", "name": "default"},
        fact("uv", operational=usage),
        fact("apt") | {"_type": "applicable_fact"},
        *(fact(f"pip{n}", status="superseded") for n in range(12)),
        edge("1", source_id="uv", target_id="apt"),
        edge("2", source_id="uv", target_id="pip0"),
        edge("3", source_fact_id="uv", target_fact_id="not-exported"),
    )
    assert {f.content: f.reinforcements for f in store.facts()} == {"Use uv": 3, "Use apt": 1}
    (kept,) = store.edges()
    assert contents(map(store.get, (kept.source, kept.target))) == ["Use uv", "Use apt"]


def test_a_fact_keeps_the_conditions_under_which_it_applies(store, tmp_path):
    given = {"platforms": ["linux", "freebsd"], "components": [], "valid_until": "2030-01-01T00:00:00Z"}
    imported(store, tmp_path, fact("apt", _type="applicable_fact", applicability={"constraints": given}))
    assert contents(store.facts()) == [
        "Use apt (applies only: platforms: linux, freebsd; until 2030-01-01T00:00:00Z)"
    ]


@pytest.mark.parametrize("record", [edge("1", source_id="uv"), {"_type": "fact", "id": "x"}, [1], 7])
def test_a_broken_record_is_named_by_its_line(store, tmp_path, record):
    with pytest.raises(FactStoreError, match="line 2"):
        imported(store, tmp_path, fact("uv"), record)
    assert store.facts() == []


@pytest.mark.only_on("sqlite")
def test_the_links_of_a_real_file(store, data):
    rows = list(map(json.loads, (data / "omegon-facts.jsonl").read_text().splitlines()))
    store.exchange.import_(data / "omegon-facts.jsonl")
    ids = {row["id"] for row in rows}
    wanted = {f"omegon-{r['id']}": len(ids.intersection(r["fact_ids"])) for r in rows if "fact_ids" in r}
    assert {episode.session: len(episode.facts) for episode in store.episodes()} == wanted
