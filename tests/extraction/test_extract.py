import re
from datetime import UTC, datetime
from itertools import permutations
from pathlib import Path

import pytest

from helpers import (
    NOTHING,
    Model,
    action,
    assistant,
    claude,
    contents,
    conversation,
    note_services,
    observe,
    services,
    shown_facts,
    tool_result,
    tool_use,
    user,
    write_jsonl,
)


def test_nothing_new_means_no_model_call(store):
    store.ingest(services(2), session="s")
    first = store.extract(Model(note_services))
    assert first.messages == 2
    assert first.model_calls > 0
    assert first.added == 2
    assert first.episodes == 1
    store.ingest(services(2), session="s")
    second = store.extract(Model(note_services))
    assert second.messages == 0
    assert second.model_calls == 0
    assert second.episodes == 0


@pytest.mark.parametrize("word", ["word{}", "词语{}"])
@pytest.mark.only_on("sqlite")
def test_windows_fit_and_carry_all_the_prose_once_and_in_order(store, word):
    words = [word.format(n) for n in range(6000)]
    store.ingest([user(" ".join(words[:5000])), *(assistant(w) for w in words[5000:])], session="s")
    model = Model()
    assert store.extract(model, context_tokens=4000).pending == 0
    assert re.findall(word.format(r"\d+"), " ".join(map(conversation, model.prompts))) == words
    assert max(len(prompt.encode()) for prompt in model.prompts) < 2400 * 3.3
    assert all("<earlier>" in prompt for prompt in model.prompts[1:])


def test_the_facts_that_bear_on_a_window_are_shown(store):
    wanted = store.remember("Invoices are kept in cold storage")
    for n in range(150):
        store.remember(f"Widget {n} has a long and unrelated description that takes up room")
    store.ingest([user("Where did the invoices go?")], session="s")
    model = Model()
    store.extract(model)
    assert wanted.content in shown_facts(model.prompts[0])
    assert len(shown_facts(model.prompts[0])) < 100


def follow_deploy_day(prompt):
    said = re.search(r"Deploys are on \w+", conversation(prompt))[0]
    for content, id in shown_facts(prompt).items():
        return action("reinforce" if content == said else "supersede", id=id, content=said, quote=said)
    return observe(said)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("days", [("Monday", "Thursday", "Friday"), ("Monday", "Thursday", "Monday")])
def test_the_latest_word_wins_in_any_order(store, days, order):
    for n in order:
        store.ingest([user(f"Deploys are on {days[n]}", day=n + 1)], session=f"s{n}")
        store.extract(Model(follow_deploy_day))
    (fact,) = store.facts()
    assert fact.content == f"Deploys are on {days[-1]}"
    assert fact.reinforcements == days.count(days[-1])
    assert fact.said_at == datetime(2026, 3, 3, 10, tzinfo=UTC)
    assert len(store.facts(status="superseded")) == len(set(days)) - 1


def test_on_a_tie_the_later_arrival_wins(store):
    for day in ("Monday", "Thursday"):
        store.ingest([user(f"Deploys are on {day}", day=1)], session=day)
        store.extract(Model(follow_deploy_day))
    assert contents(store.facts()) == ["Deploys are on Thursday"]


def test_old_words_do_not_archive_a_newer_fact(store):
    fact = store.remember("The cache is in Redis")
    store.ingest([user("We removed the Redis cache", day=1)], session="s")
    assert (
        store.extract(Model(action("archive", id=fact.id, quote="We removed the Redis cache"))).archived == 0
    )
    store.ingest([user("We removed the Redis cache")], session="t")
    assert (
        store.extract(Model(action("archive", id=fact.id, quote="We removed the Redis cache"))).archived == 1
    )


def test_a_model_connects_facts_that_it_was_shown(store):
    a, b = store.remember("The API is in Go"), store.remember("Data is in MySQL")
    store.ingest([user("The API reads from MySQL")], session="s")
    lines = [action("connect", source=a.id, target=target, relation="reads") for target in (b.id, a.id, "zz")]
    report = store.extract(Model("\n".join(lines)))
    assert report.connected == 1
    assert report.rejected == 2
    assert [(edge.source, edge.target) for edge in store.edges()] == [(a.id, b.id)]


def test_a_window_that_keeps_failing_is_split_then_parked_and_blocks_no_other(store):
    store.ingest(
        [*services(3), user("POISON and a few more words to weigh"), *services(3, start=3)], session="s"
    )
    model = Model(lambda prompt: "I cannot help." if "POISON" in prompt else note_services(prompt))
    reports = [store.extract(model) for _ in range(8)]
    assert len(store.facts()) == 6
    assert reports[-1].parked == 1
    assert reports[-1].model_calls == 0
    (trouble,) = store.status().troubles
    assert trouble.parked
    assert "I cannot help" in trouble.error
    assert store.extract(Model(), retry=True).pending == 0


def test_a_model_that_only_sends_junk_is_stopped(store):
    for n in range(12):
        store.ingest(services(1, start=n), session=f"s{n}")
    report = store.extract(Model("Lovely weather."))
    assert report.model_calls == 5
    assert report.pending == 12
    assert "another model" in report.errors[-1]


def test_an_outage_uses_up_no_tries(store):
    def down(_):
        raise ConnectionError("refused")

    store.ingest(services(1), session="s")
    assert all("refused" in store.extract(down).errors[0] for _ in range(8))
    assert store.extract(Model(note_services)).added == 1


def test_without_a_model_the_rules_and_the_template_stand_in(store, tmp_path):
    records = [
        claude(1, "user", "Fix the failing checkout. Never deploy on Fridays. Always use tabs?"),
        claude(2, "assistant", tool_use("a", "Edit", file_path="/code/shop/cart.py")),
        claude(3, "user", tool_result("a", "done")),
        claude(4, "assistant", tool_use("b", "Bash", command="pytest")),
        claude(5, "user", tool_result("b", "1 failed", failed=True)),
        claude(6, "assistant", "The checkout still fails. Always restart first."),
    ]
    store.ingest(write_jsonl(tmp_path / "s.jsonl", records))
    report = store.extract()
    assert report.model == "none"
    assert report.pending == 1
    assert report.errors == []
    (rule,), (episode,) = store.facts(), store.episodes()
    assert rule.content == "Never deploy on Fridays."
    assert rule.section == "Constraints"
    assert episode.author == "template"
    assert episode.facts == [rule.id]
    for part in (
        "Goal: Fix the failing",
        "still fails",
        "Files changed: cart.py",
        "Topics: checkout",
        "1 Bash call",
    ):
        assert part in episode.narrative
    again = store.extract()
    assert again.episodes == 0
    assert again.proposals == []

    model = Model(observe("Deploys are forbidden on Fridays", "Never deploy on Fridays"))
    assert store.extract(model).pending == 0
    assert rule.id not in model.prompts[0]
    assert contents(store.facts()) == ["Deploys are forbidden on Fridays"]
    assert [(episode.title, episode.author) for episode in store.episodes()] == [
        ("A title", "python:ScriptedModel")
    ]
    assert store.extract(model).model_calls == 0


def test_an_episode_is_rewritten_when_its_session_goes_on(store):
    model = Model()
    for count in (1, 2):
        store.ingest(services(count), session="s")
        store.extract(model)
    assert "port 8000" in model.episode_prompts[1]
    assert "port 8001" in model.episode_prompts[1]
    assert len(store.episodes()) == 1


def test_a_model_that_cannot_narrate_leaves_the_template_and_is_not_asked_again(store):
    store.ingest(services(1), session="s")
    report = store.extract(lambda _: NOTHING)
    assert report.pending == 0
    assert report.errors == []
    assert store.episodes()[0].author == "template"
    assert "no title" in report.notes[0]
    assert store.extract(lambda _: NOTHING).model_calls == 0


def test_a_small_context_cuts_nothing_silently(store, serve, monkeypatch):
    def ollama(path, body):
        if path != "/api/chat":
            return 200, {"model_info": {"llama.context_length": 4096}}
        return 200, {
            "message": {"content": note_services(body["messages"][-1]["content"])},
            "done_reason": "stop",
        }

    monkeypatch.setenv("OLLAMA_HOST", (server := serve(ollama)).url)
    store.ingest(services(10, padding=135))
    assert store.extract("ollama:small").added == 10
    for body in (body for path, body, _ in server.requests if path == "/api/chat"):
        assert body["options"]["num_ctx"] == 4096
        assert body["truncate"] is False
        assert len(str(body["messages"])) < 4 * 4096


def test_tool_output_and_a_stuck_queue_cost_little(store):
    records = [claude(1, "user", "Run it"), claude(2, "assistant", tool_use("t", "Bash", command="make"))]
    store.ingest(
        write_jsonl(Path("chat"), [*records, claude(3, "user", tool_result("t", "line\n" * 400_000))])
    )
    reports = [store.extract(model := Model("No."), episode_model="none") for _ in range(10)]
    assert sum(r.model_calls for r in reports) == 5
    assert reports[-1].parked == 1
    assert model.prompts == []
    assert sum(report.input_tokens for report in reports) < 10_000
