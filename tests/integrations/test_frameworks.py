"""The examples, on the real frameworks with scripted models."""

import asyncio
import json
from itertools import count

import agents
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.store.memory import InMemoryStore
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText
from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import plain_loop
import with_langgraph
import with_openai_agents
import with_pydantic_ai
from factstore import FactStore, FactStoreError
from factstore.integrations.langgraph import LangGraphStore
from factstore.integrations.openai_agents import AgentSession
from factstore.integrations.pydantic_ai import toolset
from helpers import (
    Model,
    assistant,
    observe,
    topics,
    user,
)

TOLD = "I am allergic to walnuts."
WRONG_CALLS = {"why": {"id": "nope"}, "recall": {"query": "cake", "category": "Profile"}}
scopes = map(str, count())


def plain(store, who, session, text, seen):
    return plain_loop.turn(
        store.scoped(who), [], session, text, lambda messages: seen.append(messages) or "Fine."
    )


def langgraph(*turn, seen):
    return with_langgraph.turn(
        *turn, RunnableLambda(lambda messages: seen.append(messages) or AIMessage("Fine."))
    )


def openai_agents(*turn, seen):
    class Scripted(agents.Model):
        async def get_response(self, system_instructions, input, *_, **__):
            seen.append([system_instructions, input])
            text = ResponseOutputText(type="output_text", text="Fine.", annotations=[])
            answer = ResponseOutputMessage(
                id="m", type="message", role="assistant", status="completed", content=[text]
            )
            calls = [
                ResponseFunctionToolCall(
                    type="function_call", call_id=name, name=name, arguments=json.dumps(arguments)
                )
                for name, arguments in WRONG_CALLS.items()
            ]
            return agents.ModelResponse(calls if len(input) == 1 else [answer], agents.Usage(), None)

        stream_response = None

    answer = with_openai_agents.turn(*turn, Scripted())
    assert "no fact with the id" in repr(seen[-1])
    assert "Its arguments: query, limit, section" in repr(seen[-1])
    return answer


def pydantic_ai(*turn, seen):
    def model(messages, _):
        seen.append(messages)
        calls = [ToolCallPart(name, arguments) for name, arguments in WRONG_CALLS.items()]
        return ModelResponse(calls if len(messages) == 1 else [TextPart("Fine.")])

    answer = with_pydantic_ai.turn(*turn, FunctionModel(model))
    assert "no fact with the id" in repr(seen[-1])
    assert "Its arguments: query, limit, section" in repr(seen[-1])
    return answer


@pytest.mark.parametrize("turn", [plain, langgraph, openai_agents, pydantic_ai])
def test_a_fact_reaches_the_next_conversation_and_no_other_user(db, turn):
    with FactStore(db, profile="person") as store:
        with store.worker(Model(observe("The user is allergic to walnuts", TOLD, "Profile"))):
            assert turn(store, "u1", "monday", TOLD, seen=[]) == "Fine."
        for who, times in (("u1", 1), ("u2", 0)):
            turn(store, who, "tuesday", "A cake with walnuts, perhaps?", seen=(seen := []))
            assert repr(seen[-1]).count("The user is allergic") == times
        assert [session.user_messages for session in store.scoped("u1").sessions()] == [1, 1]
        assert len(store.scoped("u1").search("fine", role="assistant")) == 2


@pytest.mark.only_on("sqlite")
def test_the_plain_loop_on_the_real_ollama(db, real_ollama):
    with FactStore(db, profile="person") as store:
        with store.worker("none"):
            assert plain_loop.turn(store, [], "monday", TOLD, plain_loop.ollama("smol360", real_ollama))
        assert TOLD in str(store.context("walnuts"))


def test_an_sdks_own_objects_are_ingested(store):
    call = {"id": "a", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    store.ingest(
        [
            user("Hi"),
            ChatCompletionMessage(role="assistant", tool_calls=[call]),
            ChatCompletionMessage(role="assistant"),
        ],
        "s",
    )
    assert store.sessions()[0].tool_calls == 1


labels = st.lists(st.sampled_from(["a", "ab", "ü%"]), max_size=3).map(tuple)

keys, values = (
    st.sampled_from("xy"),
    st.fixed_dictionaries({"n": st.integers(0, 2), "password": st.just("hunter42")}),
)


def test_the_langgraph_store_answers_like_langgraphs_own(store):
    def answers(kept, namespace, n):
        found = kept.search(namespace[:n], filter={"n": {"$gte": n}} if n else None, limit=99)
        listed = [
            ns
            for ns in kept.list_namespaces(prefix=namespace[:1] or None)
            if any(i.namespace == ns for i in kept.search(ns, limit=99))
        ]
        return sorted((i.namespace, i.key, i.value["n"], i.value["password"]) for i in found), listed

    @given(st.lists(st.tuples(labels.filter(bool), keys, st.none() | values, st.integers(0, 2)), max_size=12))
    def alike(steps):
        both = LangGraphStore(store.scoped(next(scopes))), InMemoryStore()
        for namespace, key, value, n in steps:
            for kept in both:
                kept.put(namespace, key, value) if value else kept.delete(namespace, key)
            assert [getattr(kept.get(namespace, key), "value", None) for kept in both] == [value] * 2
            assert answers(both[0], namespace, n) == answers(both[1], namespace, n)

    alike()


def test_the_langgraph_store_ranks_by_meaning_and_embeds_each_value_once(store, db):
    def best(query, **options):
        return [hit.key for hit in kept.search(("docs",), query=query, **options) if (hit.score or 0) > 0.6]

    seen = []
    with FactStore(db, embedder=lambda texts: seen.extend(texts) or topics(texts)) as embedding:
        kept = LangGraphStore(embedding)
        kept.put(("docs",), "hidden", {"text": "invoice"}, index=False)
        kept.put(("docs",), "pet", {"text": "A cat naps", "tag": "invoice"}, index=["text"])
        kept.put(("docs", "old"), "money", {"text": "Invoices are kept", "n": 1})
        kept.put(("elsewhere",), "other", {"text": "Invoices are sent"})
        assert best("bills", limit=1) == ["money"]
        assert best("bills", filter={"n": 2}) == best("bills", offset=1) == []
        assert [hit.key for hit in kept.search(("docs",), query="kitten")] == ["pet", "money", "hidden"]
        assert seen.count("A cat naps") == 1
        kept.put(("docs",), "pet", {"text": "We deploy at noon"})
        assert best("shipping") == ["pet"]
        store.forget(store.remember("We deploy at noon").id)
        assert best("shipping") == []
        kept.delete(("docs",), "pet")
    kept = LangGraphStore(store)
    assert best("which invoice is kept?") == ["money"]
    assert store.status(probe=False, verify=True).faults == []


def test_tools_offer_only_what_the_store_can_do(db):
    with FactStore(db, profile="person") as store:
        tools = toolset(store).tools
        offered = tools["remember"].description.partition("The sections: ")[2].rstrip(".").split(", ")
        assert [store.remember(f"Fact {name}", name).section for name in offered] == offered
        assert ("sql" in tools) == (not str(db).startswith("postgresql:"))


@pytest.mark.only_on("sqlite")
def test_tools_that_are_built_each_turn_reinforce_once_a_session(store):
    for session in ([], [], ["tuesday"], ["tuesday"]):
        tools = toolset(store, *session).tools
        tools["remember"].function(content="Likes tea")
        tools["note"].function(kind="decision", text="We use Redis")
    assert [fact.reinforcements for fact in store.facts()] == [2, 2]


@pytest.mark.only_on("sqlite")
def test_wrong_calls_never_end_a_pydantic_ai_run(store):
    calls = [{"id": "x"}, {"id": 1}, {"fact": "x"}] * 2

    def model(*_):
        return ModelResponse([ToolCallPart("why", calls.pop()) if calls else TextPart("Fine.")])

    assert Agent(FunctionModel(model), toolsets=[toolset(store)]).run_sync("Why?").output == "Fine."


def test_a_popped_item_teaches_nothing(store):
    session = AgentSession(store, "s")
    asyncio.run(session.add_items([user("Never delete an invoice."), user("Always deploy on Fridays.")]))
    store.extract("none")
    asyncio.run(session.pop_item())
    store.extract("none")
    assert [fact.content.rstrip(".") for fact in store.facts()] == ["Never delete an invoice"]


def test_the_agent_session_answers_like_the_sdks_own(store):
    item = st.sampled_from([user("password=hunter42"), assistant("é"), {"type": "novel", "n": [1, None]}])
    call = st.tuples(st.just("add_items"), st.lists(item, max_size=3)) | st.tuples(
        st.just("get_items"), st.none() | st.integers(0, 4)
    )

    @given(st.lists(call | st.sampled_from([("pop_item",), ("clear_session",)]), max_size=10))
    def alike(calls):
        async def play(session):
            return [await getattr(session, name)(*arguments) for name, *arguments in [*calls, ("get_items",)]]

        ours, theirs = AgentSession(store, next(scopes)), agents.SQLiteSession("s")
        assert isinstance(ours, agents.Session)
        assert asyncio.run(play(ours)) == asyncio.run(play(theirs))
        theirs.close()

    alike()


def test_an_agent_sessions_items_and_their_messages_are_stored_together(store):
    session = AgentSession(store, "s" * 251)
    with pytest.raises(FactStoreError, match="250"):
        asyncio.run(session.add_items([user("Hello")]))
    assert asyncio.run(session.get_items()) == []
