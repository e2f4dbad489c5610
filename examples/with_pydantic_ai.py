"""A pydantic-ai agent with factstore's tools, and a history processor that recalls and ingests."""

from pydantic_ai import Agent
from pydantic_ai.capabilities import ProcessHistory

from factstore.integrations.pydantic_ai import history_processor, toolset


def turn(store, user, session, text, model):
    memory = store.scoped(user)
    agent = Agent(
        model,
        toolsets=[toolset(memory, session)],
        capabilities=[ProcessHistory(history_processor(memory, session))],
    )
    result = agent.run_sync(text)
    memory.ingest(result.all_messages(), session)  # the processor does not see the last answer
    return result.output
