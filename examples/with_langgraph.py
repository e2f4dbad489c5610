"""A LangGraph graph that recalls before each turn and ingests after it, for the config's `user_id`."""

from langchain_core.messages import SystemMessage
from langgraph.graph import START, MessagesState, StateGraph

from factstore.integrations.langgraph import LangGraphStore, ingest_node, recall_node


class State(MessagesState):
    memory: str


def turn(store, user, session, text, model):
    def answer(state):
        return {"messages": [model.invoke([SystemMessage(state["memory"]), *state["messages"]])]}

    graph = (
        StateGraph(State)
        .add_sequence([recall_node(store), answer, ingest_node(store)])
        .add_edge(START, "recall")
    )
    config = {"configurable": {"user_id": user, "thread_id": session}}
    return (
        graph.compile(store=LangGraphStore(store)).invoke({"messages": [text]}, config)["messages"][-1].text
    )
