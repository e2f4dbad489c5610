"""Shares a budget of tokens among the parts of a briefing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from factstore.records import Briefing
from factstore.text import wrapper
from factstore.text.budget import characters, fit
from factstore.text.normalise import counted

CHARACTERS_PER_TOKEN = 4
_FOOTER = 40  # characters kept free for the line that counts the facts left out


@dataclass(slots=True)
class Part:
    """A heading with the lines that may go under it."""

    heading: str
    share: float  # of the budget, before what other parts leave is shared out
    lines: list[str]  # best first
    ids: Sequence[str] = ()  # of each line's fact
    keys: Sequence[tuple[object, ...]] = ()  # sort the chosen lines into reading order
    taken: list[int] = field(default_factory=list)  # the indexes of the chosen lines

    def take(self, room: int) -> int:
        """Choose more whole lines while they fit into `room` characters. Return how many characters they use."""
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


def _room(budget: int) -> int:
    return budget * CHARACTERS_PER_TOKEN - characters(wrapper.wrap("")) - _FOOTER


def _take_shares(parts: Sequence[Part], whole: int) -> int:
    """Give each part its share, as far as there is room. Return the room that is left."""
    room = whole
    for part in parts:
        room -= part.take(min(room, int(whole * part.share)))
    return room


def _ids(parts: Sequence[Part]) -> list[str]:
    return [part.ids[n] for part in parts if part.ids for n in part.taken]


def sure_to_show(parts: Sequence[Part], budget: int) -> set[str]:
    """Return the ids of the facts that `assemble` will show, whatever parts follow these."""
    trial = [replace(part, taken=[]) for part in parts]
    _take_shares(trial, _room(budget))
    return set(_ids(trial))


def assemble(parts: Sequence[Part], budget: int, available: int) -> Briefing:
    """Give each part its share of the budget, then what is left. `available` is how many facts could be shown."""
    whole = _room(budget)
    room = _take_shares(parts, whole)
    for part in parts:
        room -= part.take(room // 2)  # only half, so that later parts get some too
    for part in parts:
        room -= part.take(room)
    ids = _ids(parts)
    left_out = available - len(ids)
    lines = [str(part) for part in parts if part.taken]
    if left_out > 0:
        lines.append(f"({counted(left_out, 'more fact')} left out)")
    return Briefing(wrapper.wrap("\n".join(lines)) if lines and whole > 0 else "", ids, left_out)
