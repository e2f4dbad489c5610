from factstore import FactStore
from helpers import cli, cli_json


def test_a_fact_is_kept_across_opens(db):
    with FactStore(db) as store:
        fact = store.remember("Invoices are\nnever deleted", section="constraints")
    with FactStore(db) as store:
        assert store.get(fact.id) == fact
    assert fact.content == "Invoices are never deleted"
    assert fact.section == "Constraints"
    assert fact.status == "active"


def test_neighbours(store, db):
    a, b, c, _ = (store.remember(f"Part {name}").id for name in "WXYZ")
    cli("connect", a, b, "feeds", "--db", db)
    cli("connect", c, b, "guards", "--db", db)
    assert [(fact.id, fact.via) for fact in store.neighbours(a, depth=5)] == [
        (b, f"{a} feeds {b}"),
        (c, f"{c} guards {b}"),
    ]
    assert [
        len(cli_json(*command, "--db", db)) for command in (["neighbours", a], ["edges"], ["edges", c])
    ] == [1, 2, 1]
