"""Finds the facts that a statement such as "X instead of Y" is another version of."""

import re
from collections.abc import Mapping, Sequence

from factstore.text.claims import affirmed, stems, substance

_THING = r"(?:the |an? |our |using )?([\w.+/-]+)"
_REPLACED = re.compile(
    rf"\b(?:instead of|rather than|no longer use|replaced|stop(?:ped)? using) {_THING}"
    rf"|\b(?:moved|switched|migrated|changed) (?:\S+ ){{0,4}}from {_THING}(?: \w+)? to\b"
    rf"|(?<![\w.+/-]){_THING} is (?:out|gone|dead)\b|\bdon['’]?t use {_THING} any ?more",
    re.IGNORECASE,
)
_SCOPE = re.compile(r" (?:for|in) ([^,;]+)")


def rivals(statement: str, versions: Mapping[str, Sequence[str]]) -> list[str]:
    """Return the ids of the fact that the statement corrects, and of the fact that corrects it.

    `versions` has the texts of all versions of each fact. Both directions and all versions count, since sessions
    are read in any order; the ledger then lets the latest win. Where facts that say different things
    fit, none is returned.
    """
    corrected = [id for id, texts in versions.items() if any(_corrects(statement, text) for text in texts)]
    correcting = [id for id, texts in versions.items() if any(_corrects(text, statement) for text in texts)]
    found: list[str] = []
    for ids in (corrected, correcting):
        if len(ids) > 1:
            ids = [id for id in ids if any(_share_a_topic(statement, text) for text in versions[id])]
        gists = [{_gist(text) for text in versions[id]} for id in ids]
        if ids and set.intersection(*gists):
            found += [id for id in ids if id not in found]
    return found


def _gist(text: str) -> frozenset[str]:
    """Return what a text affirms, without what it replaces."""
    return frozenset(affirmed(_REPLACED.sub("", text)) - stems("always use"))


def _corrects(correction: str, other: str) -> bool:
    """A correction that says what it is for leaves alone a fact about something else."""
    replaced, gist = _replaced(correction), _gist(other)
    scope = {root for phrase in _SCOPE.findall(correction) for root in substance(phrase)[:1]}
    return bool(replaced) and replaced <= gist and (not scope or gist == replaced or bool(scope & gist))


def _share_a_topic(a: str, b: str) -> bool:
    return bool((stems(a) & stems(b)) - _replaced(a) - _replaced(b) - stems("always never use"))


def _replaced(content: str) -> set[str]:
    return stems(" ".join(word for found in _REPLACED.findall(content) for word in found))
