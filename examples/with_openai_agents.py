"""An agent for OpenAI's Agents SDK, with factstore as its session and with factstore's tools."""

from agents import Agent, RunConfig, Runner

from factstore.integrations.openai_agents import AgentSession


def turn(store, user, session_id, text, model):
    session = AgentSession(store.scoped(user), session_id)
    agent = Agent(name="assistant", model=model, tools=session.tools())
    # Tracing would upload the conversation, and the memory in it, to OpenAI.
    config = RunConfig(call_model_input_filter=session.with_memory, tracing_disabled=True)
    return Runner.run_sync(agent, text, session=session, run_config=config).final_output
