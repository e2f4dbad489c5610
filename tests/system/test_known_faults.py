"""Faults that users have reported of other memories, each with the result that it should have had."""

import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from helpers import (
    NOTHING,
    Model,
    action,
    assistant,
    claude,
    cli,
    cli_json,
    contents,
    note_services,
    observe,
    python,
    replacing,
    services,
    store_bytes,
    tool_result,
    tool_use,
    user,
    write_jsonl,
)

pytestmark = pytest.mark.only_on("sqlite")  # the tests of each feature run on both


def learn(store, talk, reply, session="s"):
    store.ingest(talk, session)
    return store.extract(Model(reply))


# Junk


def test_the_system_prompt_is_not_stored(store):
    report = learn(
        store,
        [{"role": "system", "content": "Keep answers short."}, user("Hi")],
        observe("Keep answers short"),
    )
    assert report.rejected == 1
    assert store.facts() == []


def test_injected_memory_is_not_learned_again(store):
    fact = store.remember("Invoices are never deleted")
    learn(
        store,
        [user(f"{store.context('invoices')}\ncontinue")],
        action("reinforce", id=fact.id, quote=fact.content),
    )
    assert store.facts() == [fact]


def test_the_prompts_own_words_do_not_come_back_as_facts(store):
    def parrot(messages):
        return "\n".join(observe(line) for line in messages[0]["content"].splitlines() if len(line) > 30)

    store.ingest([user("Good morning.")])
    assert store.extract(parrot).rejected > 5
    assert store.facts() == []


def test_a_request_is_not_finished_work(store):
    learn(store, [user("Please add PDF export.")], observe("PDF export was added", "Please add PDF export."))
    assert store.facts() == []


def test_a_what_if_with_a_made_up_path_is_no_fact(store):
    report = learn(
        store,
        [user("Would Kafka help?")],
        observe("Kafka is set up in `infra/kafka.yml`", "Would Kafka help?"),
    )
    assert report.rejected == 1
    assert store.facts() == []


# Stale


@pytest.mark.parametrize("order", [1, -1])
def test_an_old_fact_does_not_stay_beside_its_replacement(store, order):
    for day, text in [(1, "We release on Tuesdays."), (20, "Releases moved to Fridays.")][::order]:
        learn(store, [user(text, day)], replacing(text), f"day {day}")
    assert contents(store.facts()) == ["Releases moved to Fridays."]
    assert contents(store.facts(status="superseded")) == ["We release on Tuesdays."]


def test_a_new_fact_does_not_retire_an_unrelated_one(store):
    port = store.remember("The gateway uses port 9200")
    report = learn(store, [user("The gateway logs JSON.")], replacing("The gateway logs JSON"))
    assert store.get(port.id).status == "active"
    assert report.held == 1


def test_texts_that_differ_in_a_number_are_not_merged(store):
    short = store.remember("The lease is 60 s")
    learn(
        store,
        [user("The lease is 600 s.")],
        f"{observe('The lease is 600 s')}\n{action('reinforce', id=short.id, quote='The lease is 600 s')}",
    )
    assert {fact.content: fact.reinforcements for fact in store.facts()} == {
        "The lease is 60 s": 1,
        "The lease is 600 s": 1,
    }


def test_dates_are_those_of_the_conversation(store):
    said = user("We locked the schema yesterday.", timestamp="2024-06-11T09:00:00Z")
    learn(store, [said], observe("The schema was locked on 2024-06-10", "We locked the schema yesterday"))
    (fact,) = store.facts()
    assert fact.said_at == datetime(2024, 6, 11, 9, tzinfo=UTC)
    assert fact.confidence < 0.001


def test_a_fact_about_moved_code_is_flagged_and_then_superseded(store):
    Path("app").mkdir()
    Path("app/views.py").touch()
    old = store.remember("Handlers are in `app/handlers.py`")
    assert [item.kind for item in store.review.list()] == ["stale"]
    assert store.facts() == [old]
    learn(store, [user("I moved handlers to `app/views.py`.")], replacing("Handlers are in `app/views.py`"))
    assert store.get(old.id).status == "superseded"
    assert store.review.list() == []


def test_a_forgotten_fact_does_not_come_back_with_its_transcript(store, db):
    talk, reply = [user("The test host is named zyxegret.")], observe("The test host is named zyxegret")
    learn(store, talk, reply)
    store.forget(store.facts()[0].id)
    assert b"zyxegret" not in store_bytes(db)
    learn(store, [*talk, assistant("Noted.")], reply)
    assert store.facts() == []
    assert store.search("zyxegret") == []


# Lost


def test_a_cut_off_reply_keeps_its_whole_lines(store):
    report = learn(
        store, services(3), lambda prompt: note_services(prompt).rpartition("\n")[0] + '\n{"type":"ob'
    )
    assert len(store.facts()) == 2
    assert report.pending > 0
    assert "cut off" in report.errors[0]
    store.extract(Model(note_services))
    assert [len(store.why(fact.id).events) for fact in store.facts()] == [1, 1, 1]


def test_a_small_context_cuts_nothing_silently(store, serve, monkeypatch):
    def ollama(path, body):
        if path == "/api/show":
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


@pytest.mark.parametrize("notice", ["Your credit is gone until Monday.", "Come back later."])
def test_a_notice_is_no_result(notice):
    done = cli("extract", write_jsonl(Path("chat"), services(1)), "--model", f"command:echo {notice}")
    assert done.exit_code == 3
    assert notice in done.stderr
    assert cli_json("status")["pending"] == 1


def test_a_made_up_id_costs_no_other_line(store):
    report = learn(
        store, services(1), lambda prompt: f"{action('archive', id='qq7')}\n{note_services(prompt)}"
    )
    assert sorted((p.verdict, "qq7" in p.reason) for p in report.proposals) == [
        ("applied", False),
        ("rejected", True),
    ]


def test_thinking_that_never_ends_is_not_nothing_found(store):
    report = learn(store, services(1), f"<think>perhaps {NOTHING}")
    assert len(report.errors) == 1
    assert report.pending == 1


def test_a_rate_limit_in_the_middle_says_what_was_saved(store, db, serve, monkeypatch):
    def limited(_, body):
        choice = {
            "message": {"content": note_services(body["messages"][-1]["content"])},
            "finish_reason": "stop",
        }
        return (
            (429, {"error": "slow down"}, {"retry-after": "0"})
            if server.requests[1:]
            else (200, {"choices": [choice]})
        )

    monkeypatch.setenv("OPENAI_BASE_URL", (server := serve(limited)).url)
    for n in range(3):
        store.ingest(services(1, start=n), f"s{n}")
    assert cli("extract", "--model", "openai:m", "--db", db).exit_code == 3
    assert len(store.facts()) == 1
    assert store.status().pending == 2
    assert store.extract(model := Model(note_services)).added == 2
    assert len(model.prompts) == 2


def test_chat_around_the_json_is_no_obstacle(store):
    assert (
        learn(
            store, services(1), lambda prompt: f"Of course!\n```json\n{note_services(prompt)}\n```\nMore?"
        ).added
        == 1
    )


# Operations


def test_nobody_waits_for_a_model(store, db):
    def waits_for_four_writers(_):
        code = (
            "from factstore import FactStore; FactStore(sys.argv[1], lock_timeout=20).remember(sys.argv[2])"
        )
        assert [writer.wait() for writer in [python(code, db, f"Fact {n}") for n in range(4)]] == [0] * 4
        return NOTHING

    assert learn(store, services(1), waits_for_four_writers).errors == []
    assert len(store.facts()) == 4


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


def test_a_token_is_in_no_byte_and_no_request(store, db):
    token = "ghp_" + "x7Yz" * 9
    records = [
        claude(1, "user", f"Use {token}"),
        claude(2, "assistant", tool_use("t", "Bash", command=f"login {token}")),
    ]
    store.ingest(
        write_jsonl(
            Path("chat"),
            [*records, claude(3, "user", tool_result("t", token), toolUseResult={"stdout": token})],
        )
    )
    store.extract(model := Model())
    assert b"x7yzx7yz" not in (store_bytes(db) + repr(model.prompts + model.episode_prompts).encode()).lower()


def test_chinese_is_found_without_an_embedder(store):
    assert [store.remember("订单必须保留十年")] == store.recall("订单")


def test_worktrees_and_subfolders_share_one_store(tmp_path, monkeypatch):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in ("init -q", "commit -q --allow-empty -m first", "worktree add -q ../linked"):
        subprocess.run(git + command.split(), check=True)
    (tmp_path / "linked/src").mkdir()
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path / "linked/src")
        fact = cli_json("remember", "One memory")
    assert [found["id"] for found in cli_json("facts")] == [fact["id"]]
    assert Path(".git/factstore/memory.db").exists()


def test_a_second_import_adds_nothing(store):
    facts = [store.remember(f"Rule {n} holds") for n in range(3)]
    store.exchange.export("facts.jsonl")
    for target in (store, store.scoped("other")) * 2:
        target.exchange.import_("facts.jsonl")
        assert target.facts() == facts


@pytest.mark.parametrize("query", ["no-cache OR", "c# (new", '"x:y'])
def test_punctuation_in_a_query_is_text(store, query):
    store.ingest([user(f"We wrote {query} there")])
    assert len(store.search(query)) == 1
    assert store.recall(query) == []
