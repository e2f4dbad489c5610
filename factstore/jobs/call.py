"""One call to a model. Every request that factstore sends goes through here."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from factstore.models.base import Form, Reply
from factstore.models.chain import CHAT_TEMPLATE, Asked, Chain, as_chat
from factstore.models.meter import size

T = TypeVar("T")

_REPLY_SHARE = 5  # a fifth of the context is kept for the reply
_LONGEST_REPLY = 8000  # tokens


class Call:
    """A model's instructions, and the `room` in tokens that they leave for data. Fit the data, then `ask`.

    Make it outside any transaction: it may ask a server for the size of its model's context.
    `fixed` is data that every request carries, and that takes its share before `room` is measured.
    """

    def __init__(self, chain: Chain, instructions: str, *, fixed: Iterable[str] = ()) -> None:
        self._chain, self._instructions = chain, instructions
        context = chain.context_tokens()
        self.reply_tokens = min(context // _REPLY_SHARE, _LONGEST_REPLY)
        self.room = context - self.reply_tokens - size(as_chat(instructions, joined(fixed))) - CHAT_TEMPLATE

    def ask(
        self,
        data: Iterable[str],
        read: Callable[[Reply], T],
        *,
        first_try: bool = False,
        form: Form | None = None,
        wants_odds: bool = False,
    ) -> tuple[T, str]:
        """Send the data, and return what `read` makes of the reply, with the name of the model that gave it.

        The data is redacted, and the call counts towards the run's cost and limits.

        Args:
            data: The paragraphs of the request. Empty ones are left out.
            read: Parses a reply. If it raises ModelError, the next model of the chain is asked.
            first_try: This data has not failed before, so an unusable reply counts against the model.
            form: Used with each model that can be held to a schema. `read` must take both kinds of reply.
            wants_odds: Ask for `Reply.odds`, where the provider gives them.

        Raises:
            ModelError: No model gave a usable reply.
            Stopped: The run was cancelled, or has reached a limit.
        """
        asked = Asked(self._instructions, joined(data), self.reply_tokens, form, wants_odds)
        return self._chain.ask(asked, lambda reply: (read(reply), reply.model), first_try=first_try)


def joined(data: Iterable[str]) -> str:
    return "\n\n".join(filter(None, data))
