"""The MCP server, driven by a real client."""

import asyncio
import json
import os
import sys
from pathlib import Path

import mcp

from factstore.integrations.mcp import server_of
from factstore.integrations.tools import Tools
from helpers import (
    RULE,
    python,
    services,
    user,
    wait_for,
)

CRON = """
import time
from factstore import FactStore
from helpers import Model, note_services
FactStore(sys.argv[1]).extract(Model(lambda prompt: time.sleep(0.1) or note_services(prompt)))
"""


def test_the_mcp_client_drives_every_tool_beside_an_extraction(store, db):
    for n in range(30):
        store.ingest(services(1, padding=400, start=n), f"s{n}")

    def server(*flags):
        arguments = ["-m", "factstore", "mcp", "--db", str(db), *flags]
        return mcp.Client(
            mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        )

    async def drive():
        async with server() as client:
            used, cron = set(), python(CRON, db)
            wait_for(lambda: store.extracting)

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                used.add(name)
                assert not result.is_error, result
                assert len(result.content[0].text) < 12_500, result
                return (
                    result.content[0].text
                    if name in ("context", "read")
                    else json.loads(result.content[0].text)
                )

            a = await call("remember", content=RULE, section="constraints")
            b = await call(
                "supersede", id=(await call("remember", content="Tax is 5%"))["id"], content="Tax is 7%"
            )
            await call("connect", source=a["id"], target=b["id"], relation="limits")
            await call("note", kind="next", text="Ship it")
            assert (await call("archive", id=b["id"]))["status"] == "archived"
            assert (await call("recall", query="invoice"))[0]["id"] == a["id"]
            assert RULE in await call("context")
            assert (await call("ask", question="invoice"))["citations"][0]["id"] == a["id"]
            assert "port" in await call("read", id=(await call("search", query="service", limit=99))[0]["id"])
            if isinstance(db, Path):
                assert (await call("sql", query="SELECT text FROM messages"))["cut_short"]
            assert (await call("handoff"))["next"] == ["Ship it"]
            assert (await call("status"))["sessions"] == 30
            (event,) = (await call("why", id=a["id"]))["events"]
            assert event["author"] == "agent"
            assert store.undo(event["run"]).reverted == 1
            failed = await client.call_tool("archive", {"id": "nope"})
            assert failed.is_error
            assert "no fact" in failed.content[0].text
            assert cron.wait() == 0
            tools = (await client.list_tools()).tools
            assert used == {tool.name for tool in tools}
        async with server("--read-only") as client:
            assert (await client.list_tools()).tools == [
                tool for tool in tools if tool.annotations.read_only_hint
            ]

    asyncio.run(drive())
    assert len(store.facts()) == 30


def ask_server(store, request):
    async def connect():
        async with mcp.Client(server_of(Tools(lambda _: store), read_only=False)) as client:
            return await request(client)

    return asyncio.run(connect())


def call_tool(store, name, **arguments):
    return ask_server(store, lambda client: client.call_tool(name, arguments))


def test_an_unknown_argument_is_refused_and_the_right_ones_are_named(store):
    result = call_tool(store, "remember", content=RULE, category="Constraints")
    assert result.is_error
    assert "no argument 'category'" in result.content[0].text
    assert "content, section" in result.content[0].text
    assert store.facts() == []


def test_the_tools_say_what_they_may_do(store):
    tools = ask_server(store, lambda client: client.list_tools()).tools
    assert [tool.name for tool in tools if tool.annotations.destructive_hint] == ["supersede", "archive"]
    assert [tool.name for tool in tools if tool.annotations.open_world_hint] == ["ask"]
    assert {tool.input_schema["additionalProperties"] for tool in tools} == {False}


def test_the_context_tool_can_leave_out_the_session_in_hand(store):
    store.ingest([user("The zebra sleeps in the barn.")], "now")
    assert "barn" in call_tool(store, "context", query="zebra").content[0].text
    assert "barn" not in call_tool(store, "context", query="zebra", exclude_session="now").content[0].text


def test_a_tool_that_only_adds_retires_nothing(store):
    new = store.supersede(store.remember("Tax is 5%").id, "Tax is 7%")
    assert new.id in call_tool(store, "remember", content="Tax is 5%").content[0].text
    assert call_tool(store, "note", kind="decision", text="Tax is 5%").is_error
    assert store.facts() == [new]
