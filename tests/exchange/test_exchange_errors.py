"""Each fault of a file raises its own class of error."""

from pathlib import Path

import pytest

from factstore.errors import BadInputError, FactStoreError, NotFoundError, TooNewError

FAULTS = [
    (b'{"type": "factstore", "version": 99}', TooNewError),
    (b"{oops", BadInputError),
    (b"{\xff}", BadInputError),
    (b"<<<<<<< HEAD\n", BadInputError),
    (b'{"type": "edge", "source": "abcdefg", "target": "abcdefg", "relation": "r"}', BadInputError),
]


@pytest.mark.parametrize(("content", "error"), [*FAULTS, (b"", BadInputError)])
def test_import_refuses_a_faulty_file(store, content, error):
    Path("memory.jsonl").write_bytes(content)
    with pytest.raises(error):
        store.exchange.import_("memory.jsonl")


@pytest.mark.parametrize(("content", "error"), FAULTS)
def test_sync_leaves_a_faulty_file_as_it_is(store, content, error):
    file = Path(store.exchange.sync().file)
    file.write_bytes(content)
    with pytest.raises(error):
        store.exchange.sync()
    assert file.read_bytes() == content


def test_a_missing_file_is_not_found(store):
    with pytest.raises(NotFoundError):
        store.exchange.import_("missing.jsonl")


@pytest.mark.only_on("sqlite")
def test_a_path_that_cannot_be_looked_at_is_named(store):
    for call in (store.exchange.export, store.exchange.import_):
        with pytest.raises(FactStoreError, match="Cannot read"):
            call("x" * 300)  # unlike a folder's permissions, this stops root too


@pytest.mark.parametrize("options", [{"format": "xml"}, {"file": "."}])
def test_export_refuses_a_bad_argument(store, options):
    with pytest.raises(BadInputError):
        store.exchange.export(**options)


def test_sync_reports_only_the_lines_that_it_added(store):
    store.remember("Invoices are never deleted")
    store.exchange.sync()
    store.remember("Refunds need approval")
    synced = store.exchange.sync()
    assert synced.facts_added == ["Refunds need approval"]
    assert synced.lines_added == 2  # the fact and its event
