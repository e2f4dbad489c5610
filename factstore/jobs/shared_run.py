"""What the projects of one `extract` have in common."""

from collections.abc import Collection
from dataclasses import dataclass, field

from factstore.ingest.discovering import Survey
from factstore.models.meter import Meter
from factstore.project.locations import Location


@dataclass(slots=True)
class SharedRun:
    """The limits hold over all the projects, and the agents' folders are searched once. No setting is shared."""

    stores: Collection[Location] = ()  # of all the projects: their paid tokens count towards one daily cap
    meters: list[Meter] = field(default_factory=list)  # of those that have had their turn
    survey: Survey = field(default_factory=Survey)
