"""surface.txt lists the public surface, so that a change of it shows in review.

After a change: python tests/test_surface.py > tests/surface.txt
"""

import inspect
import re
import sys
import typing
from collections import ChainMap
from dataclasses import fields, is_dataclass
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import click

import factstore
from factstore import records
from factstore.cli import main
from factstore.config import Settings
from factstore.exchange import lines
from factstore.explore.pictures import Picture
from factstore.extraction.worker import Worker
from factstore.integrations.tools import Tools
from factstore.storage.user_sql import VIEWS
from helpers import cli

ROOT = Path(__file__).parents[1]
MODULES = [
    "factstore",
    "factstore.testing",
    *(f"factstore.integrations.{name}" for name in ("langgraph", "openai_agents", "pydantic_ai")),
]
GROUPS = ("exchange", "explore", "review", "runs", "scopes")


def call(name, function):
    signature = inspect.signature(function)
    parameters = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    return f"{name}{signature.replace(parameters=parameters, return_annotation=signature.empty)}"


def members(name, cls):
    ours = [vars(base) for base in cls.__mro__ if base.__module__.startswith("factstore")]
    for member, value in sorted(ChainMap(*ours).items()):
        if not member.startswith("_"):
            yield call(f"{name}.{member}", value) if inspect.isfunction(value) else f"{name}.{member}"


def results(hint, found):
    """The records that a type leads to."""
    if is_dataclass(hint) and hint.__module__.startswith(records.__name__) and hint not in found:
        found.add(hint)
        for field in fields(hint):
            results(field.type, found)
    for argument in typing.get_args(hint):
        results(argument, found)


def tools():
    with factstore.FactStore(":memory:", embedder="none") as store:
        return Tools(lambda _: store).functions()


def surface():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value, name = getattr(module, name), f"{module.__name__}.{name}"
            is_result = is_dataclass(value) or value is records.Results or name.endswith("Error")
            yield name if is_result else call(name, value)
            # The async store's methods are held to the plain one's by a test below.
            if inspect.isclass(value) and not is_dataclass(value) and value is not factstore.AsyncFactStore:
                yield from members(name, value)
    with factstore.FactStore(":memory:", embedder="none") as store:
        classes = {f"store.{name}": type(getattr(store, name)) for name in GROUPS}
    classes |= {"store.worker()": Worker, "store.explore.graph()": Picture}
    found = set()
    for name, cls in classes.items():
        yield from members(name, cls)
    for cls in (factstore.FactStore, *classes.values()):
        for _, method in inspect.getmembers(cls, inspect.isfunction):
            results(inspect.signature(method).return_annotation, found)
    for record in sorted(found, key=lambda record: record.__name__):
        yield f"result {record.__name__}: {' '.join(records.public_fields(record))}"
    for name, command in sorted(main.commands.items()):
        words = (
            "/".join(p.opts + p.secondary_opts)
            + (f"={'|'.join(p.type.choices)}" if isinstance(p.type, click.Choice) else "")
            for p in command.params
        )
        yield f"command {name}: {' '.join(words)}"
    yield from (call(f"tool {tool.__name__}", tool) for tool in tools())
    yield from (f"setting {field.name}" for field in fields(Settings))
    yield from (
        f"view {name}: {' '.join(c.split()[-1] for c in columns.split(', '))}"
        for name, (columns, _) in VIEWS.items()
    )
    yield from (
        f"export {line.model_fields['type'].default}: {' '.join(line.model_fields)}"
        for line in typing.get_args(lines.Line)
    )


def test_the_surface_is_the_snapshot():
    assert list(surface()) == (ROOT / "tests/surface.txt").read_text("utf-8").splitlines()


def test_the_async_store_has_each_method_with_its_signature():
    """A missing one needs a line in async_store.py."""
    twin = factstore.AsyncFactStore()
    for name, method in methods():
        assert (
            inspect.signature(attrgetter(name)(twin).__func__).parameters
            == inspect.signature(method).parameters
        )
        assert inspect.iscoroutinefunction(attrgetter(name)(twin)) or name in ("scoped", "worker"), name
    assert {name for name in dir(factstore.FactStore) if name[0] != "_"} <= set(dir(twin))


def test_a_tool_has_the_arguments_of_its_method():
    for tool in tools():
        method = inspect.signature(getattr(factstore.FactStore, tool.__name__))
        assert inspect.signature(tool).parameters.keys() <= method.parameters.keys()


def test_help_lists_every_command_and_the_first_five_first():
    listed = [
        line.split()[0]
        for line in cli("--help").stdout.partition("Start here:")[2].splitlines()
        if line[:3].strip() and line[0] == " "
    ]
    assert (listed[:5], sorted(listed)) == (
        ["extract", "search", "recall", "handoff", "install"],
        sorted(main.commands),
    )


def methods():
    """Each public method, by the name that the reference gives it."""
    with factstore.FactStore(":memory:", embedder="none") as store:
        owners = {"": store} | {f"{name}.": getattr(store, name) for name in GROUPS}
    return [
        (prefix + name, method)
        for prefix, owner in owners.items()
        for name, method in inspect.getmembers(type(owner), inspect.isfunction)
        if not name.startswith("_")
    ]


def documented_arguments(method):
    section = re.search(r"^Args:\n((?: .*\n?)+)", inspect.getdoc(method), re.MULTILINE)
    return re.findall(r"^    (\**\w+):", section[1], re.MULTILINE) if section else []


def test_each_docstring_gives_the_arguments_the_result_and_real_errors():
    for name, method in methods():
        signature, text = inspect.signature(method), inspect.getdoc(method)
        arguments = [re.match(r"[*\w]+", str(p))[0] for p in signature.parameters.values()][1:]
        assert documented_arguments(method) == arguments, name
        assert ("Returns:" in text) == (signature.return_annotation is not None), name
        assert set(re.findall(r"^    (\w+Error):", text, re.MULTILINE)) <= set(factstore.__all__), name


def test_the_reference_gives_each_method_with_the_arguments_of_its_docstring():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    for name, method in methods():
        listed = re.search(rf"`{re.escape(name)}\((.*?)\)`", reference)
        assert listed, name
        assert re.findall(r"[*\w]+", listed[1]) == documented_arguments(method), name
        by_keyword = [
            p.name for p in inspect.signature(method).parameters.values() if p.kind is p.KEYWORD_ONLY
        ]
        assert re.findall(r"(\w+)=", listed[1]) == by_keyword, name


def test_the_reference_has_every_command_setting_and_error():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    errors = [name for name in factstore.__all__ if name.endswith("Error")]
    names = [*main.commands, *(field.name for field in fields(Settings)), *errors]
    assert [name for name in names if not re.search(rf"`\[?{name}\b", reference)] == []


if __name__ == "__main__":
    sys.stdout.writelines(f"{line}\n" for line in surface())
