"""The probabilities of a reply's first token, which Ollama and OpenAI give in the same shape."""

import math

from pydantic import BaseModel


class Token(BaseModel):
    token: str = ""
    logprob: float | None = None  # some servers write minus infinity as null
    top_logprobs: list["Token"] | None = None


def odds_of_first(tokens: list[Token] | None) -> dict[str, float] | None:
    odds: dict[str, float] = {}
    for each in (tokens and tokens[0].top_logprobs) or ():
        if each.logprob is not None:  # two tokens can have the same text
            odds[each.token] = odds.get(each.token, 0) + math.exp(min(each.logprob, 0))
    return odds or None
