"""Reads the facts that a briefing gives whatever the query."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from factstore.recall.nearness import Nearness
from factstore.records import Fact
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import facts
from factstore.storage.tables.metadata_index import fact_is_not_for_others, fact_matches
from factstore.text.metadata import Selector


def pinned_facts(tx: Tx, where: Selector | None) -> list[Fact]:
    return facts.pinned(tx, fact_is_not_for_others(tx, where))


def standing_facts(runtime: Runtime, tx: Tx, most: int, where: Selector | None) -> list[Fact]:
    """Return what always holds of a person. The oldest come first, so a new fact only adds to the end.

    Profile and Preferences fill the room that is left, since an allergy or a language may be filed there.
    """
    if not runtime.settings.personal:
        return []
    only = fact_is_not_for_others(tx, where)
    about_them = zip_longest(*(facts.oldest(tx, name, most, only) for name in ("Preferences", "Profile")))
    found = [*facts.pinned(tx), *facts.oldest(tx, "Constraints", most), *filter(None, chain(*about_them))]
    return list({fact.id: fact for fact in found}.values())


def nearest_first(
    tx: Tx, section: str, most: int, near: Nearness, where: Selector | None = None
) -> list[Fact]:
    """Return a section's facts for the path in hand, then those for everywhere, and none for other places."""
    groups: list[Sequence[str | None] | None] = [near.here, [None], near.maybe] if any(near) else [None]
    return [fact for paths in groups for fact in strongest(tx, section, most, paths, where)]


def strongest(
    tx: Tx, section: str, most: int, paths: Sequence[str | None] | None, where: Selector | None
) -> list[Fact]:
    only = fact_is_not_for_others if section == "Constraints" else fact_matches
    return facts.strongest(tx, section, most, paths, only(tx, where))


def count_available(tx: Tx, chosen: Iterable[Fact], where: Selector | None = None) -> int:
    """Count the constraints, and the other facts that were chosen."""
    others = {fact.id for fact in chosen if fact.section != "Constraints"}
    return len(others) + facts.count(tx, "active", "Constraints", fact_is_not_for_others(tx, where))
