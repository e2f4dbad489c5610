"""Reads a model's reply to a question, and keeps the claims whose citations hold."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from factstore.agent.asking.sources import Source
from factstore.models.base import ModelError, Reply
from factstore.models.schemas import object_of
from factstore.records import Citation
from factstore.text.dates import meant_dates, stated_dates
from factstore.text.identifiers import identifiers
from factstore.text.normalise import one_line, storable
from factstore.text.times import with_weekday

# Marks that a model puts in the text itself. Only those that code adds may stand there.
_MARKS = re.compile(r" (?:\[[FM]?\d+(?:, ?[FM]?\d+)*\])+| \([FM]\d+(?:, ?[FM]\d+)*\)")


class Claim(BaseModel):
    text: str
    sources: list[str] = []


class Response(BaseModel):
    claims: list[Claim] = []
    search: str | None = None


def schema(labels: Iterable[str]) -> dict[str, Any]:
    """Return the reply's JSON schema, which lets a model cite only the labels that it is shown."""
    label = {"type": "string", "enum": list(labels) or [""]}
    claim = object_of(text={"type": "string"}, sources={"type": "array", "items": label, "minItems": 1})
    return object_of(claims={"type": "array", "items": claim}, search={"type": "string"})


def read(reply: Reply) -> Response:
    """Raise ModelError for an unreadable reply, which must not pass for "memory does not know"."""
    text = storable(reply.text)
    fault = "was cut off" if reply.cut_off else "is not the JSON object that was asked for"
    unusable = ModelError(f"The reply of {reply.model} {fault}. Ask again, or try another model.", "refused")
    try:
        response = Response.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except ValidationError as error:
        raise unusable from error
    if not response.model_fields_set:
        raise unusable
    return response


def _dated(claim: str, cited: Iterable[Source]) -> str:
    """A small model repeats "yesterday" from a source that is months old. Say when that was said."""
    for source in cited:
        phrases = (claim[each.start : each.end] for each in meant_dates(claim, source.day))
        is_repeated = any(phrase.casefold() in source.line.casefold() for phrase in phrases)
        if is_repeated and not stated_dates(claim, source.day):
            return f"{claim} (said on {with_weekday(source.day)})"
    return claim


def checked(
    claims: Iterable[Claim], shown: Mapping[str, Source], question: str
) -> tuple[str, list[Citation], list[str]]:
    """Return the text of the claims that hold, what they cite, and a note for each of the others."""
    kept, notes = [], []
    numbers: dict[str, int] = {}
    for claim in claims:
        text = one_line(_MARKS.sub("", claim.text))
        named = dict.fromkeys(label.strip("[] ").upper() for label in claim.sources)
        labels = [label for label in named if label in shown]
        cited = " ".join([question, *labels, *(shown[label].line for label in labels)]).casefold()
        if not text or not labels:
            notes.append("A claim was left out, since it cited nothing that was shown.")
        elif any(name.casefold() not in cited for name in identifiers(text)):
            notes.append(
                "A claim was left out, since its sources lack a path or an identifier that it names."
            )
        else:
            marks = sorted(numbers.setdefault(label, len(numbers) + 1) for label in labels)
            kept.append(
                f"{_dated(text, [shown[label] for label in labels])} " + "".join(f"[{n}]" for n in marks)
            )
    return " ".join(dict.fromkeys(kept)), [shown[label].citation for label in numbers], notes
