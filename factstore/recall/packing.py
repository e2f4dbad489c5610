"""Shares a budget of tokens among the parts of a briefing."""

from collections.abc import Iterable, Sequence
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
    is_fixed: bool = False  # it gets its share before the others, whatever they hold
    is_shared: bool = False  # its facts are from the global store or a shared scope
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


def room_of(budget: int) -> int:
    """Return how many characters the parts have together."""
    return budget * CHARACTERS_PER_TOKEN - characters(wrapper.wrap("")) - _FOOTER


def fixed(heading: str, share: float, lines: Iterable[tuple[str, str]], budget: int) -> Part:
    """Return a part that is sure of its share, and never gets more. It reads only the (id, line) pairs that it needs."""
    room = int(room_of(budget) * share) - characters(heading) - 1
    short = (pair for pair in lines if characters(pair[1]) < room)
    kept = dict(fit(short, room, lambda pair: pair[1] + "\n", characters))
    return Part(heading, share, list(kept.values()), list(kept), is_fixed=True)


def _take_shares(parts: Sequence[Part], whole: int) -> int:
    """Give each part its share, as far as there is room. Return the room that is left."""
    room = whole
    for part in sorted(parts, key=lambda part: not part.is_fixed):
        room -= part.take(min(room, int(whole * part.share)))
    return room


def _ids(parts: Sequence[Part]) -> list[str]:
    return [part.ids[n] for part in parts if part.ids for n in part.taken]


def sure_to_show(parts: Sequence[Part], budget: int) -> set[str]:
    """Return the ids of the facts that `assemble` will show, whatever parts follow these."""
    trial = [replace(part, taken=[]) for part in parts]
    _take_shares(trial, room_of(budget))
    return set(_ids(trial))


def assemble(parts: Sequence[Part], budget: int, available: int) -> Briefing:
    """Give each part its share of the budget, then what is left. `available` is how many facts could be shown."""
    whole = room_of(budget)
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
    text = wrapper.wrap("\n".join(lines)) if lines and whole > 0 else ""
    return Briefing(text, ids, left_out, _ids([part for part in parts if part.is_shared]))
