"""A scripted model, for tests of programs that use factstore."""

import json
from collections.abc import Callable
from typing import Any

__all__ = ["ScriptedModel"]

Script = str | dict[str, Any] | list[dict[str, Any]] | BaseException | Callable[[str], Any]


class ScriptedModel:
    """Plays its replies in order, repeats the last, and records what it was sent.

    A reply is text, an action, a list of actions, an exception to raise, or a function from the prompt
    to one of those. Episodes and second opinions use up no reply: they get `episode` and `opinion`.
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
        instructions, prompt = messages[0]["content"], messages[-1]["content"]
        reply: Any
        if '"narrative"' in instructions:
            self.episode_prompts.append(prompt)
            reply = self._episode
        elif '"verdict"' in instructions:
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
