"""What a run has spent, and when it must stop."""

import logging
import threading
import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from math import inf
from typing import Protocol

from factstore.config import Settings, user_file
from factstore.errors import BadInputError
from factstore.models.base import Chat, Model, Reply, Stopped
from factstore.providers import PROVIDERS, is_local
from factstore.records.text_form import utc_time
from factstore.text.budget import tokens

log = logging.getLogger("factstore")

PAID_TOKENS = 500_000  # a day's cap on paid models, where the user set none
DAY = timedelta(days=1)
_WARN_AT = (0.8, 0.95)  # shares of a limit


def size(messages: Chat) -> int:
    """Estimate the tokens of a request."""
    return sum(tokens(message["content"]) for message in messages)


def price(model: Model, sent: int, cached: int, received: int) -> float | None:
    """Return a call's cost in US dollars, by the user's prices or else genai-prices' table. None if unknown."""
    if rates := model.settings.prices.get(model.name):
        return (sent * rates["input"] + received * rates["output"]) / 1e6
    prefix, _, name = model.name.partition(":")
    provider = PROVIDERS.get(prefix)
    if provider and is_local(model.name):
        return 0.0
    if not (model.paid and provider and provider.priced_as):
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=sent, cache_read_tokens=min(cached, sent), output_tokens=received)
    try:
        return float(calc_price(usage, name, provider_id=provider.priced_as).total_price)
    except LookupError:
        return None


def daily_cap(settings: Settings) -> float:
    """Return the tokens that paid models may use in a day. A run's cap on tokens or cost replaces the default."""
    return settings.daily_tokens or (inf if settings.max_tokens or settings.max_cost else PAID_TOKENS)


def describe_daily_cap(settings: Settings, since: datetime) -> str:
    return (
        f"of {daily_cap(settings):,} tokens a day for paid models, which lifts at {utc_time(since + DAY)}. "
        f"To raise it, set `daily_tokens` in {user_file()}."
    )


class PaidTokens(Protocol):
    """The day's count of the tokens of paid models, across runs."""

    def used(self) -> tuple[int, datetime]:
        """Return the count, and when it began."""

    def add(self, tokens: int) -> None: ...


class Meter:
    """Adds up calls, tokens and cost. All chains and threads of a run share one.

    What the `earlier` projects of the run have spent counts towards its limits.
    """

    def __init__(
        self, settings: Settings, cancel: threading.Event, paid: PaidTokens, earlier: Sequence["Meter"] = ()
    ) -> None:
        self.cancel = cancel
        self.deadline: float = (
            earlier[0].deadline if earlier else time.monotonic() + (settings.timeout or inf)
        )
        self.calls = self.answered = self.input_tokens = self.output_tokens = 0
        self.cost: float | None = None
        self.warnings: list[str] = []
        self._settings, self._lock = settings, threading.Lock()
        self._paid, self._earlier = paid, tuple(earlier)

    def admit(self, model: Model) -> None:
        """Refuse a model whose price is unknown, if the run has a limit on cost."""
        if self._settings.max_cost and price(model, 1, 0, 1) is None:
            raise BadInputError(
                f"The price of {model.name} is not known, so `max_cost` cannot hold. "
                "Put it under [prices] in your config file, or use `max_tokens`."
            )

    def begin_call(self, model: Model, messages: Chat) -> None:
        """Count the call, or raise Stopped if its request alone would pass a limit."""
        if self.cancel.is_set():
            raise Stopped("Cancelled.")
        sent = size(messages)
        with self._lock:
            for name, used, cap in self._usage(1, sent, price(model, sent, 0, 0) or 0):
                if used > cap:
                    raise Stopped(f"Stopped at the limit of {cap:,.10g} for `{name}`.", by_limit=True)
            if model.paid:
                paid, since = self._paid.used()
                if paid + sent > daily_cap(self._settings):
                    limit = describe_daily_cap(self._settings, since)
                    raise Stopped(f"Stopped at the limit {limit}", by_limit=True)
            self.calls += 1

    def end_call(self, model: Model, messages: Chat, reply: Reply) -> None:
        """Count the call's tokens and cost, and warn near a limit. Unreported tokens are estimated."""
        sent, received = reply.input_tokens or size(messages), reply.output_tokens or tokens(reply.text)
        cost = price(model, sent, reply.cached_tokens, received)
        with self._lock:
            self.answered += 1
            self.input_tokens += sent
            self.output_tokens += received
            if model.paid:
                self._paid.add(sent + received)
            self.cost = self.cost if cost is None else (self.cost or 0) + cost
            for name, used, cap in self._usage(0, 0, 0):
                for share in _WARN_AT:
                    if used >= share * cap:
                        self.warn(f"The run has used {share:.0%} of its limit of {cap:,.10g} for `{name}`.")

    def abandon_call(self, model: Model, messages: Chat) -> None:
        """Count a request that got no answer in time towards the day's cap, since a provider may still bill it."""
        if model.paid:
            with self._lock:
                self._paid.add(size(messages))

    @property
    def timed_out_unanswered(self) -> bool:
        return (
            not any(meter.answered for meter in (*self._earlier, self)) and time.monotonic() >= self.deadline
        )

    def warn(self, warning: str, level: int = logging.WARNING) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)
            log.log(level, warning)

    def _usage(self, calls: int, sent: int, cost: float) -> list[tuple[str, float, float]]:
        """Return each limit that is set as (name, used, limit), with these calls, tokens and cost added."""
        s, meters = self._settings, (*self._earlier, self)
        caps: list[tuple[str, float, float | None]] = [
            ("max_calls", sum(m.calls for m in meters) + calls, s.max_calls),
            ("max_tokens", sum(m.input_tokens + m.output_tokens for m in meters) + sent, s.max_tokens),
            ("max_cost", sum(m.cost or 0 for m in meters) + cost, s.max_cost),
            ("timeout", s.timeout - (self.deadline - time.monotonic()) if s.timeout else 0, s.timeout),
        ]
        return [(name, used, cap) for name, used, cap in caps if cap]
