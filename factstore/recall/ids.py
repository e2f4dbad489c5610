"""Completes the start of an id. A start that fits nothing is returned as it is, for the lookup to refuse."""

from collections.abc import Iterable, Mapping

from factstore.errors import BadInputError
from factstore.records import AGENT, in_words
from factstore.records.text_form import lines, utc_time
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import facts, runs, starts
from factstore.text.normalise import shorten, storable

_MOST_LISTED = 10
_TEXT_LENGTH = 70  # characters shown of a candidate


def fact_id(runtime: Runtime, tx: Tx, start: str) -> str:
    """An agent must give the whole id: a short one that it made up could fit some fact."""
    if runtime.author == AGENT or not (isinstance(start, str) and start):
        return start
    found = starts.of_facts(tx, storable(start), _MOST_LISTED + 1)
    if found[1:]:
        candidates = (facts.get(tx, id, hidden=True) for id in found)
        raise ambiguous(start, {fact.id: in_words(fact) or "(forgotten)" for fact in candidates})
    return found[0] if found else start


def fact_ids(runtime: Runtime, tx: Tx, given: str | Iterable[str]) -> list[str]:
    """Complete one id or several, and return each once."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if found := list(dict.fromkeys(fact_id(runtime, tx, start) for start in several)):
        return found
    raise BadInputError("The list of ids is empty. Name at least one fact.")


def run_id(tx: Tx, start: str) -> str:
    found = starts.of_runs(tx, storable(start), _MOST_LISTED + 1) if isinstance(start, str) and start else []
    if found[1:]:
        candidates = (runs.get(tx, id) for id in found)
        raise ambiguous(start, {run.id: f"{utc_time(run.started_at)}  {run.kind}" for run in candidates})
    return found[0] if found else start


def ambiguous(start: str, candidates: Mapping[str, str]) -> BadInputError:
    listed = [f"  {id}  {shorten(text, _TEXT_LENGTH)}" for id, text in candidates.items()]
    more = listed[_MOST_LISTED:] and "  and more"
    return BadInputError(
        lines(
            f"Several ids start with {start!r}. Give more of the one you mean:", *listed[:_MOST_LISTED], more
        )
    )
