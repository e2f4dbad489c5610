"""Sharing a budget among the parts of a text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from factstore.records import Briefing
from factstore.text import wrapper
from factstore.text.budget import characters, fit
from factstore.text.normalise import counted


@dataclass(slots=True)
class Part:
    """A heading, its lines best first, and its share of the budget while others want theirs."""

    heading: str
    share: float
    lines: list[str]
    ids: Sequence[str] = ()
    keys: Sequence[tuple[object, ...]] = ()  # to put the chosen lines in reading order
    taken: list[int] = field(default_factory=list)

    def take(self, room: int) -> int:
        """Adds whole lines while they fit. Returns the room that they used."""
        heading = 0 if self.taken else characters(self.heading) + 1
        waiting = [
            n
            for n in range(len(self.lines))
            if n not in self.taken and characters(self.lines[n]) < room - heading
        ]
        chosen = fit(waiting, room - heading, lambda n: self.lines[n] + "\n", characters)
        self.taken += chosen
        return heading + sum(characters(self.lines[n]) + 1 for n in chosen) if chosen else 0

    def __str__(self) -> str:
        order = sorted(self.taken, key=lambda n: self.keys[n] if self.keys else (n,))
        return "\n".join([self.heading, *(self.lines[n] for n in order)])


def assemble(parts: Sequence[Part], budget: int, available: int) -> Briefing:
    """Each part gets its share, and then, in order, what the others left. `available` counts all facts that could be shown."""
    room = budget * 4 - characters(wrapper.wrap("")) - 40  # for the line on what is left out
    whole = room
    for part in parts:
        room -= part.take(min(room, int(whole * part.share)))
    for part in parts:
        room -= part.take(room // 2)
    for part in parts:
        room -= part.take(room)
    ids = [part.ids[n] for part in parts if part.ids for n in part.taken]
    left_out = available - len(ids)
    lines = [str(part) for part in parts if part.taken] + [f"({counted(left_out, 'more fact')} left out)"] * (
        left_out > 0
    )
    return Briefing(wrapper.wrap("\n".join(lines)) if lines and whole > 0 else "", ids, left_out)
