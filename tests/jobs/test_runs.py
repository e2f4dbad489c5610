"""Chains, caps, costs and dry runs."""

import json
import shlex
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import wire
from factstore import FactStoreError
from helpers import (
    Model,
    cli,
    jsonl,
    note_services,
    services,
    user,
)


@pytest.fixture
def backlog(store):
    for n in range(20):
        store.ingest(services(1, start=n), session=f"s{n}")
    return store


@pytest.fixture
def cloud(serve, monkeypatch):
    def answer(_, body):
        return (
            server.fault
            if len(server.requests) > server.good_for
            else wire.openai(Model(note_services)(body["messages"]))
        )

    server = serve(answer)
    server.good_for = 1000
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    return server


@pytest.mark.parametrize("fault", [None, (429, {"error": {}}, {"retry-after": "0"})])
def test_an_outage_in_the_middle_loses_nothing(backlog, cloud, fault):
    cloud.good_for, cloud.fault = 14, fault
    report = backlog.extract("openai:m")
    assert report.added == 7
    assert report.pending == 13
    assert len(report.errors) == 1
    assert len(cloud.requests) == 17
    cloud.good_for = 1000
    report = backlog.extract("openai:m")
    assert report.added == 13
    assert report.pending == 0
    assert len(backlog.facts()) == 20


@pytest.mark.parametrize(("failure", "asked"), [(ConnectionError(), 1), ("Lovely weather.", 2)])
@pytest.mark.only_on("sqlite")
def test_a_chain_falls_back_and_leaves_a_broken_model_alone(backlog, failure, asked):
    def second(messages):
        return Model(note_services)(messages)

    first = Model(failure, episode=failure)
    report = backlog.extract([first, second])
    assert report.added == 20
    assert report.errors == []
    assert len(first.prompts) == asked
    assert {proposal.author for proposal in report.proposals} == {"python:second"}


@pytest.mark.only_on("sqlite")
def test_each_step_of_a_chain_and_the_whole_have_a_deadline(store):
    slow, released = Model(lambda _: released.wait(20) and ""), threading.Event()
    store.ingest(services(1), session="s")
    assert store.extract([slow, Model(note_services)], chain_timeout=0.2).pending == 1
    assert store.extract([slow, Model(note_services)], call_timeout=0.5).added == 1
    store.ingest(services(2), session="s")
    report = store.extract(slow, timeout=0.3)
    assert report.pending == 1
    assert "`timeout`" in report.errors[0]
    released.set()


def test_episodes_may_have_their_own_chain(store):
    reader, narrator = Model(), Model()
    store.ingest(services(1), session="s")
    store.extract(reader, episode_model=narrator)
    assert len(reader.episode_prompts) == 0
    assert len(narrator.episode_prompts) == 1
    assert narrator.prompts == []


@pytest.mark.parametrize("cap", [{"max_calls": 10}, {"max_tokens": 11_200}, {"max_cost": 0.0142}])
def test_a_cap_warns_and_stops_cleanly(backlog, cloud, cap):
    report = backlog.extract("openai:m", prices={"openai:m": {"input": 1, "output": 4}}, **cap)
    assert report.model_calls == 10
    assert report.added == 5
    assert report.pending == 15
    assert report.errors == []
    assert [
        word in warning for word, warning in zip(["80%", "95%", "Stopped"], report.warnings, strict=True)
    ] == [True] * 3
    run = backlog.runs.list()[0]
    assert run.model_calls == 10
    assert run.input_tokens == 10_000
    assert run.output_tokens == 1000
    assert run.cost == pytest.approx(0.014)


def test_prices_come_from_a_library_and_an_unknown_one_cannot_be_capped(backlog, cloud):
    assert backlog.extract("openai:gpt-4o", max_calls=1).cost == pytest.approx(0.0035)
    with pytest.raises(FactStoreError, match="price of openai:m"):
        backlog.extract("openai:m", max_cost=1)
    assert not backlog.extracting


def test_a_dry_run_shows_all_and_stores_and_sends_nothing(cloud):
    done = cli("extract", "-", "--model", "openai:gpt-4o", "--dry-run", input=jsonl(services(2)))
    for words in ("port 8001", "2 requests to openai:gpt-4o", "tokens in", "$0.0"):
        assert words in done.stdout
    assert cloud.requests == []
    assert list(Path().iterdir()) == []


def test_a_dry_run_leaves_the_queue_as_it_was(backlog):
    model = Model()
    report = backlog.extract(model, dry_run=True)
    assert len(report.planned) == 40
    assert report.model_calls == 0
    assert report.pending == 20
    assert model.prompts == []
    assert backlog.runs.list() == []
    assert backlog.extract(model).model_calls == 40


def test_sessions_can_be_read_side_by_side(backlog):
    together = threading.Barrier(4, timeout=20)
    report = backlog.extract(Model(lambda prompt: together.wait() * "" + note_services(prompt)), parallel=4)
    assert report.added == 20
    assert report.episodes == 20
    assert report.errors == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.only_on("sqlite")
def test_a_signal_ends_the_run_and_its_child(store, db, number):
    store.ingest([user("Hello there")], session="s")
    model = "command:" + shlex.join(["sh", "-c", "echo $$ >pid.new; mv pid.new pid; exec sleep 60"])
    command = [sys.executable, "-m", "factstore", "extract", "--db", db, "--model", model, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        while not Path("pid").exists() and run.poll() is None:
            time.sleep(0.02)
        assert store.extracting
        run.send_signal(number)
        report = json.loads(run.stdout.read())
    assert run.returncode == 3
    assert report["pending"] == 1
    assert not store.extracting
    assert subprocess.run(["ps", "-p", Path("pid").read_text().strip()], capture_output=True).returncode == 1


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
