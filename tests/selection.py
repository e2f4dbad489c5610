"""Decides which cases of a test run, and on which database. conftest.py loads this as a plugin.

A test that takes `db` or `store` runs on SQLite and on PostgreSQL. If it has several cases, they mostly differ in
what happens above the database, so only the first runs on PostgreSQL too. All of them do where the cases are
about the database: in ABOUT_THE_DATABASE, and in a test that names its databases with `only_on`.
"""

import pytest

ABOUT_THE_DATABASE = {"exchange", "ledger", "recall", "storage", "system", "vectors"}
NOT_IN_SMOKE_RUN = {"agents", "chromium", "data", "real_ollama"}  # fixtures


def pytest_addoption(parser):
    parser.addoption(
        "--smoke",
        action="store_true",
        help="Run only the first case of each test, and no test that needs Ollama, "
        "an agent, a browser or the evaluation data. Of system/, run only test_postgres.py.",
    )


def pytest_generate_tests(metafunc):
    if "db" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("only_on")
        metafunc.parametrize("db", marker.args if marker else ["sqlite", "postgres"], indirect=True)


@pytest.hookimpl(trylast=True)  # so that a case which `-k` asks for is the first
def pytest_collection_modifyitems(config, items):
    keeps = _in_smoke_run if config.getoption("--smoke") else _in_full_run
    seen = set()
    items[:] = [item for item in items if keeps(item, seen)]


def _in_full_run(item, seen):
    if _database(item) != "postgres":
        return True
    if item.path.parent.name in ABOUT_THE_DATABASE or item.get_closest_marker("only_on"):
        return True
    return _is_first_case(item, seen)


def _in_smoke_run(item, seen):
    if not NOT_IN_SMOKE_RUN.isdisjoint(item.fixturenames):
        return False
    # These start many processes, and use no library that the other tests do not.
    if item.path.parent.name == "system" and item.path.name != "test_postgres.py":
        return False
    if item.path.parent.name == "integrations":  # each case is another framework
        return _database(item) != "postgres"
    return _is_first_case(item, seen)


def _database(item):
    return item.callspec.params.get("db") if hasattr(item, "callspec") else None


def _is_first_case(item, seen):
    test = (item.path, item.originalname)
    is_first = test not in seen
    seen.add(test)
    return is_first
