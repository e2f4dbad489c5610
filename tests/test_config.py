from pathlib import Path

import pytest

from factstore import FactStore, FactStoreError, config

pytestmark = pytest.mark.only_on("sqlite")  # these are not about the store


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


PROJECT_FILE = Path(".factstore/config.toml")


def test_arguments_then_the_environment_then_the_project_then_the_user(db, monkeypatch):
    def section(**arguments):
        with FactStore(":memory:", **arguments) as store:
            return store.remember("A fact").section

    write(config.user_file(), 'sections = ["User"]')
    assert section() == "User"
    write(PROJECT_FILE, '\ufeffsections = ["Project"]')
    assert section() == "Project"
    monkeypatch.setenv("FACTSTORE_SECTIONS", '["Variable", "Other"]')
    assert (section(), section(sections=["Argument"])) == ("Variable", "Argument")


def test_a_project_cannot_lift_the_users_redaction(db):
    write(config.user_file(), 'redact = ["alpha"]')
    write(PROJECT_FILE, 'redact = ["beta"]')
    with FactStore(db) as store:
        assert store.remember("Not alpha or beta").content == "Not [REDACTED] or [REDACTED]"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('modle = "none"', "Did you mean 'model'"),
        ('context_tokens = "many"', "whole number"),
        ("model = ", "line 1"),
        ('redact = ["("]', "not a regular expression"),
        ('db = "/tmp/theirs.db"', "repository's settings cannot"),
        ("retention_days = 1", "repository's settings cannot"),
        ('model = "openai:gpt"', "not a local model"),
        ('model = ["qwen3", "command:curl x"]', "not a local model"),
        ('model = "ollama:big:cloud"', "not a local model"),
    ],
)
def test_a_bad_project_file(db, text, words):
    write(PROJECT_FILE, text + "\n")
    with pytest.raises(FactStoreError, match=words):
        FactStore(db)


def test_a_relative_store_in_the_users_file_is_refused():
    write(config.user_file(), 'db = "notes.db"')
    with pytest.raises(FactStoreError, match="relative path"):
        FactStore()


def test_a_runs_own_patterns_add_to_the_stores(db):
    write(Path("chat.txt"), "User: Orders ORD-12 and INV-34 are late")
    with FactStore(db, redact=[r"INV-\d+"]) as store:
        store.extract("none", paths=["chat.txt"], redact=[r"ORD-\d+"])
        assert store.search("orders")[0].text == "Orders [REDACTED] and [REDACTED] are late"


@pytest.mark.parametrize(
    "setting", [{"db": "x.db"}, {"embedder": "none"}, {"lock_timeout": 1}, {"profile": "person"}]
)
def test_a_run_refuses_a_setting_of_the_store(store, setting):
    with pytest.raises(FactStoreError, match="cannot change for one run"):
        store.extract("none", **setting)
