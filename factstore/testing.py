"""A scripted model, for tests of programs that use factstore."""

import json
from collections.abc import Callable
from typing import Any

from factstore.jobs import prompts

__all__ = ["ScriptedModel"]

Script = str | dict[str, Any] | list[dict[str, Any]] | BaseException | Callable[[str], Any]


class ScriptedModel:
    """Plays its replies in order, repeats the last, and records what it was sent.

    A reply is text, an action, a list of actions, an exception to raise, or a function from the prompt
    to one of those.

    Args:
        *replies: The answers to all requests but episodes and the judge's. Default: nothing to remember.
        episode: The answer to every request for an episode.
        opinion: The answer, "Yes" or "No", to every question that is put to it as a judge.

    Attributes:
        prompts: The data of each request that took one of `replies`.
        episode_prompts: The data of each request for an episode.
    """

    def __init__(
        self,
        *replies: Script,
        episode: Script = '{"title":"A title","narrative":"What happened."}',
        opinion: Script = "",
    ) -> None:
        self.prompts: list[str] = []
        self.episode_prompts: list[str] = []
        self._replies, self._episode, self._opinion = replies or ({"type": "none"},), episode, opinion

    def __call__(self, messages: list[dict[str, str]]) -> str:
        """Answer one request.

        Args:
            messages: The request, as factstore gives it to a callable. It may have been copied or added to.

        Returns:
            The reply's text.
        """
        prompt = messages[-1]["content"]
        reply: Any
        if _has_instructions(messages, "episode"):
            self.episode_prompts.append(prompt)
            reply = self._episode
        elif _has_instructions(messages, "judge"):
            reply = self._opinion
        else:
            reply = self._replies[min(len(self.prompts), len(self._replies) - 1)]
            self.prompts.append(prompt)
        reply = reply(prompt) if callable(reply) else reply
        if isinstance(reply, BaseException):
            raise reply
        return (
            reply
            if isinstance(reply, str)
            else "\n".join(map(json.dumps, reply if isinstance(reply, list) else [reply]))
        )


def _has_instructions(messages: list[dict[str, str]], name: str) -> bool:
    """Look for the whole text of a prompt file, and not in the data, where a conversation could quote it."""
    system = [message for message in messages if message.get("role") == "system"] or messages[:1]
    return any(prompts.instructions(name).strip() in message["content"] for message in system)
