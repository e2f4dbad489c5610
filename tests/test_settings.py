"""Each setting is honoured or refused, at each level where it can be given."""

import json
import shutil
import time
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import fields
from pathlib import Path

import pytest
import tomlkit

from factstore import BadInputError, BusyError, FactStore, config
from factstore.project.places import global_store
from helpers import ASKED, Model, connect, note_services, services, user


def extract(store, run, model=None, sessions=1, padding=0):
    for n in range(sessions):
        store.ingest(services(2, padding, start=2 * n), f"s{n}")
    return store.extract(model or Model(note_services), **run)


def slow(_):
    time.sleep(0.3)
    return '{"type":"none"}'


def no_model_is_looked_for(store, run):
    store.ingest(services(1), "s")
    return not store.extract(**run).notes


def no_judge_is_asked(store, run):
    store.ingest([user("Are backups encrypted?")])
    return "As a judge" not in " ".join(store.extract(Model(ASKED[1]), **run).notes)


def the_embedder_is_asked(store, run):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        extract(store, run)
    return any("embedder" in str(warning.message) for warning in caught)


def calls_overlap(store, run):
    inside, most = [], []

    def reply(prompt):
        inside.append(prompt)
        time.sleep(0.2)
        most.append(len(inside))
        inside.pop()
        return '{"type":"none"}'

    extract(store, run, Model(reply), sessions=2)
    return max(most) == 2


def a_lock_is_given_up_on(store, run):
    store.extract("none", **run)
    with ThreadPoolExecutor() as pool, connect(Path("memory.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        writing = pool.submit(store.remember, "A fact")
        wait([writing], timeout=1)
    return isinstance(writing.exception(), BusyError)


def the_price_is_asked_for(store, run):
    try:
        extract(store, run)
    except BadInputError as error:
        return "price" in str(error)
    return False


def old_messages_go(store, run):
    store.ingest([user("Long ago", timestamp="2020-01-01")], "old")
    extract(store, run)
    return not store.search("ago")


def the_section_is_pruned(store, run):
    store.remember("A fact", "Architecture")
    return "ceiling" in " ".join(extract(store, run).errors)


def the_address_is_used(store, run):
    return "address or the key" in " ".join(extract(store, run, "openai:m").errors)


def a_paid_model_is_stopped(store, run):
    report = extract(store, run | {"env": {"OPENAI_BASE_URL": "nowhere"}}, "openai:m")
    return "`daily_tokens`" in " ".join(report.warnings)


def global_rules_are_left_out(store, run):
    store.extract("none", **run)
    with FactStore(":global:") as shared:
        shared.remember("Never force-push.", "Constraints")
    return not store.context()


def the_model_is_told(store, run):
    sent = []
    extract(store, run, lambda messages: sent.append(messages) or '{"type":"none"}')
    return "Keep each port." in repr(sent)


def a_branch_confines_nothing(store, run):
    store.extract("none", **run)
    with warnings.catch_warnings(action="ignore"):
        return store.remember("A fact", branch="next").branch is None


# A value for each setting, and what shows that it took effect.
SETTINGS = {
    "db": (":memory:", lambda store, run: extract(store, run) and store.status(probe=False).db == ":memory:"),
    "model": ("none", no_model_is_looked_for),
    "episode_model": (
        "none",
        lambda store, run: extract(store, run) and store.episodes()[0].author == "template",
    ),
    "judge": ("none", no_judge_is_asked),
    "profile": ("person", lambda store, run: extract(store, run) and store.facts()[0].section == "Profile"),
    "embedder": ("ollama:down", the_embedder_is_asked),
    "sections": (["Own"], lambda store, run: extract(store, run) and store.facts()[0].section == "Own"),
    "instructions": ("Keep each port.", the_model_is_told),
    "context_tokens": (2500, lambda store, run: extract(store, run, padding=60).model_calls > 3),
    "parallel": (2, calls_overlap),
    "call_timeout": (0.05, lambda store, run: extract(store, run, Model(slow)).pending),
    "chain_timeout": (0.05, lambda store, run: extract(store, run, Model(slow)).pending),
    "timeout": (0.05, lambda store, run: extract(store, run, Model(slow)).pending),
    "lock_timeout": (0.05, a_lock_is_given_up_on),
    "max_calls": (1, lambda store, run: extract(store, run, sessions=2).pending),
    "max_tokens": (1, lambda store, run: extract(store, run).pending),
    "max_cost": (1, the_price_is_asked_for),
    "daily_tokens": (1, a_paid_model_is_stopped),
    "prices": (
        {"python:ScriptedModel": {"input": 1, "output": 1}},
        lambda store, run: extract(store, run).cost,
    ),
    "env": ({"OPENAI_BASE_URL": "nowhere"}, the_address_is_used),
    "global_memory": (True, lambda store, run: extract(store, run) and global_store().exists()),
    "read_global": (False, global_rules_are_left_out),
    "default_branches": (["next"], a_branch_confines_nothing),
    "ceilings": ({"Architecture": 0}, the_section_is_pruned),
    "redact": (["listens"], lambda store, run: not extract(store, run).added),
    "retention_days": (1, old_messages_go),
}
OF_A_REPOSITORY = {
    "model",
    "episode_model",
    "judge",
    "sections",
    "instructions",
    "context_tokens",
    "ceilings",
    "redact",
    "default_branches",
}
OF_THE_STORE = {"db", "embedder", "lock_timeout", "profile", "read_global", "default_branches"}


def takes_effect(key, level, monkeypatch, empty_file):
    value, shows = SETTINGS[key]
    shutil.copy(empty_file, "memory.db")
    if key == "embedder" and level != "nowhere":
        monkeypatch.delenv("FACTSTORE_EMBEDDER")
    if level.endswith("file"):
        file = config.user_file() if level == "user file" else Path(".factstore/config.toml")
        file.parent.mkdir(parents=True)
        file.write_text(tomlkit.dumps({key: value}))
    if level == "variable":
        monkeypatch.setenv(f"FACTSTORE_{key.upper()}", value if isinstance(value, str) else json.dumps(value))
    arguments = {"db": None if key in ("db", "read_global") else "memory.db"} | (
        {key: value} if level == "store" else {}
    )
    if key == "embedder" and level == "run":
        arguments["embedder"] = "none"
    with FactStore(**arguments) as store:
        return bool(shows(store, {key: value} if level == "run" else {}))


@pytest.mark.parametrize("level", ["nowhere", "user file", "project file", "variable", "store", "run"])
@pytest.mark.parametrize("key", [field.name for field in fields(config.Settings)])
def test_a_setting_is_honoured_or_refused(key, level, monkeypatch, empty_file):
    if (level == "project file" and key not in OF_A_REPOSITORY) or (level == "run" and key in OF_THE_STORE):
        with pytest.raises(BadInputError, match=f"`{key}`"):
            takes_effect(key, level, monkeypatch, empty_file)
    else:
        assert takes_effect(key, level, monkeypatch, empty_file) == (level != "nowhere")


def test_the_typed_settings_are_the_settings():
    names = {field.name for field in fields(config.Settings)}
    assert config.StoreSettings.__annotations__.keys() == names - {"db", "embedder"}
    assert config.RunSettings.__annotations__.keys() == names - OF_THE_STORE - {
        "model",
        "episode_model",
        "judge",
    }
