"""The judge: a model that answers one narrow question at a time, and is believed as far as control items show."""

import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from factstore.jobs import prompts
from factstore.jobs.call import Call
from factstore.jobs.outages import rule_out_outage
from factstore.jobs.run import RunContext
from factstore.models.base import Model, ModelError, Reply
from factstore.models.chain import Chain
from factstore.models.function import Function
from factstore.storage.tables import judges
from factstore.text.escaping import for_model
from factstore.text.likeness import without_their_values
from factstore.text.normalise import digest, shorten
from factstore.verify.questions import MEANING, REPEATS, Item, Question

Answer = Literal["supports", "refutes", "unsure"]

_WORD = re.compile(r"\W*(?:answer\W+)?(yes|no)\b(?! \w)", re.IGNORECASE)  # "No idea" is no answer
_CERTAIN = 15.0  # the score of an answer that comes with no probability
_SURE = 10.0  # a score that no other wording would turn
_LEAST_GAP = 1.0  # between the scores of a question's two control items, for the judge to be believed
# Where a score stands between those of the control items, from 0 for the refuted to 1 for the supported.
_SUPPORTS_FROM, _RETIRES_FROM = 0.5, 0.7
_CLEAR_NO = -8.0  # a score: one chance in 3,000. A 2B model gives many a true note less than one in 1,000


def request(question: Question, item: Item) -> list[str]:
    notes = [("Old", item.other), ("New", item.note)] if item.other else [("Note", item.note)]
    return [
        prompts.block("conversation", [item.passage]),
        "\n".join(f"{name}: {for_model(text)}" for name, text in notes),
        question.text,
    ]


def _score(reply: Reply) -> float:
    """Return the log of the odds of Yes against No."""
    tokens = (reply.odds or {}).items()
    odds = [sum(p for token, p in tokens if token.strip().lower() == word) for word in ("yes", "no")]
    if sum(odds) > 0.5:
        least = math.exp(-_CERTAIN)
        return math.log(max(odds[0], least) / max(odds[1], least))
    if word := _WORD.match(reply.text):
        return _CERTAIN if word[1].lower() == "yes" else -_CERTAIN
    raise ModelError(f"{reply.model} answered neither Yes nor No: {shorten(reply.text, 60)!r}.", "refused")


class Judge:
    """One model, with a chain of its own, so that its failures as a judge count against nothing else.

    A judge that the user named sees every proposal. Otherwise it is the model itself, and settles only doubts.
    """

    def __init__(self, context: RunContext, model: Model, *, is_named: bool) -> None:
        self.name, self.is_named, self.model = model.name, is_named, model
        self.identity = model.identity  # another server or program may go by the same name
        self._context, self._chain = context, Chain([model], context.settings, context.meter)
        self._keeps_controls = not isinstance(model, Function)  # two functions can have one name
        self._lock = threading.RLock()
        with context.db.write() as tx:
            known = judges.every(tx)
            if self.identity not in known:  # it goes on where other judges have got, or else from now
                judges.save(tx, self.identity, event=judges.compared_until(tx))
        self._controls = dict(known[self.identity].controls) if self.identity in known else {}

    def ask(self, question: Question, item: Item, *, retires: bool = False) -> Answer:
        """Return the answer, which is "unsure" if the judge is not believed on this question.

        An answer that `retires` a fact must be clearer. Raises ModelError if the call fails.
        """
        if not (self._scale(MEANING) and (scale := self._scale(question))):
            return "unsure"
        asked = self._chain.live
        try:
            score = self._try(question, item)
        except ModelError as error:
            raise rule_out_outage(self._context, self._chain, asked) or error from None
        if score is None:
            return "unsure"
        place = (score - scale[0]) / (scale[1] - scale[0])
        if place >= (_RETIRES_FROM if retires else _SUPPORTS_FROM):
            return "supports"
        return "refutes" if score < _CLEAR_NO and place < _SUPPORTS_FROM else "unsure"

    def finds_one_value_changed(self, item: Item) -> bool:
        """A small model cannot see past two values to what they are for, so it is asked without them."""
        blanked = without_their_values(item.note, item.other)
        return blanked is not None and self.ask(REPEATS, Item("", *blanked)) == "supports"

    def _scale(self, question: Question) -> list[float]:
        """Return the scores of the refuted and the supported control item, or nothing if it fails them."""
        key = digest(
            question.reworded, *request(question, question.refuted), *request(question, question.supported)
        )
        with self._lock:
            if key not in self._controls:
                refuted = self._try(question, question.refuted)
                supported = None if refuted is None else self._try(question, question.supported)
                self._controls[key] = [] if refuted is None or supported is None else [refuted, supported]
                if self._keeps_controls and self._controls[key]:
                    with self._context.db.write() as tx:
                        judges.save(
                            tx, self.identity, controls={k: v for k, v in self._controls.items() if v}
                        )
            scores = self._controls[key]
        if scores and scores[1] >= max(scores[0] + _LEAST_GAP, _CLEAR_NO):
            return scores
        which = "" if question is MEANING else f' on "{question.text}"'
        self._context.notes.append(
            f"As a judge, {self.name} failed its control items{which}. `factstore review` has what is held."
        )
        return []

    def _try(self, question: Question, item: Item) -> float | None:
        """Return the score, or None if the reply is no answer."""
        score = self._call(question, item)
        if score is None or not question.reworded or abs(score) >= _SURE:
            return score
        again = self._call(replace(question, text=question.reworded), item)
        return None if again is None else (score + again) / 2

    def _call(self, question: Question, item: Item) -> float | None:
        try:
            call = Call(self._chain, prompts.instructions("judge"))
            return call.ask(request(question, item), _score, wants_odds=True)[0]
        except ModelError as error:
            if error.is_of_the_request:
                return None
            raise self._chain.down.get(self.model, error) from None

    @contextmanager
    def passing_over_a_failure(self) -> Iterator[None]:
        """End the block if the judge is up and fails on its question, which must not hold up all later ones."""
        try:
            yield
        except ModelError as error:
            if not error.is_of_the_request:
                raise
            self._context.notes.append(f"The judge left a question open. {error}")

    def report(self, error: ModelError) -> None:
        """Tell the user that the judge could not be reached. Only one that they named makes that an error."""
        problems = self._context.errors if self.is_named else self._context.notes
        problems.append(f"The judge could not be asked, so what is held waits for a later run. {error}")
