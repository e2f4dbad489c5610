"""Every list comes in pages, with its total."""

from operator import attrgetter

import pytest

from factstore import BadInputError
from helpers import Model, cli, cli_json, contents, observe, teach, user

LISTS = "facts edges neighbours episodes sessions changes review.list runs.list scopes.list scopes.status"


def test_pages_add_up_to_the_whole_list(store, db):
    hub = store.remember("The hub")
    for name in ("Backups", "Logs", "Exports"):
        store.connect(hub.id, store.remember(f"{name} exist").id, "feeds")
        store.ingest([user(f"Are {name} encrypted?")], name)
        store.extract(Model(observe(f"{name} are encrypted", f"Are {name} encrypted")))
        store.scoped(name).remember("Likes tea")
    for name in LISTS.split():
        method, given = attrgetter(name)(store), [hub.id] if name == "neighbours" else []
        whole = method(*given)
        pages = [method(*given, limit=2, offset=offset) for offset in range(0, len(whole) + 2, 2)]
        assert len(whole) > 2, name
        assert [item for page in pages for item in page] == whole, name
        assert {page.total for page in (whole, *pages)} == {len(whole)}, name
        with pytest.raises(BadInputError):
            method(*given, offset=-1)
        command = [
            *name.removesuffix(".list").split("."),
            *given,
            "--db",
            db,
            "--offset",
            "1",
            "--limit",
            "1",
        ]
        assert cli_json(*command, "--total")["total"] == len(whole), name
        assert f"1 of {len(whole)}." in cli(*command).stderr, name


def test_facts_are_chosen_before_they_are_paged(store):
    for day, name in ((9, "Monday"), (1, "Tuesday"), (8, "Friday"), (7, "Sunday")):
        teach(store, f"Deploys are on {name}", day, replaces=False)
    for as_of in (None, "2026-04-01"):
        page = store.facts(since="2026-03-05", as_of=as_of, limit=2)
        assert contents(page) == ["Deploys are on Monday", "Deploys are on Friday"]
        assert page.total == 3


def test_a_command_that_lists_nothing_refuses_a_page():
    assert cli("scopes", "erase", "guest", "--limit", "1").exit_code == 2
    assert cli("review", "accept", "1", "--total").exit_code == 2
