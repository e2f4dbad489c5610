"""Finds where a list of fingerprints overlaps an earlier one, in near-linear time however many are alike."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True, slots=True)
class Overlap:
    """The messages that two lists share, by their rising positions in each."""

    earlier: list[int]
    given: list[int]
    reaches_end: bool  # of the earlier list

    @property
    def end(self) -> int:
        """The position in the given list after the last shared message."""
        return self.given[-1] + 1 if self.given else 0

    @property
    def strength(self) -> int:
        """The shared messages, less one for each gap in the earlier list: scattered ones may be chance."""
        return len(self.given) - sum(after != before + 1 for before, after in pairwise(self.earlier))

    @property
    def is_strong(self) -> bool:
        """Whether it is more than chance would give: two messages in a row, or the like."""
        return self.strength >= 2


def find(earlier: Sequence[str], given: Sequence[str]) -> Overlap:
    """Return the best overlap. Allow for a trimmed start, a summary in front, and messages that were edited or left out."""
    places: dict[str, list[int]] = defaultdict(list)
    for at, mark in enumerate(earlier):
        places[mark].append(at)
    first = next((at for at, mark in enumerate(given) if mark in places), None)
    if first is None:
        return Overlap([], [], reaches_end=False)

    def follow(start: int) -> Overlap:
        """Pair each message with the next one like it, from `start` in the earlier list."""
        there, here, last = [], [], start - 1
        for at in range(first, len(given)):
            alike = places.get(given[at], ())
            if (following := bisect_right(alike, last)) < len(alike):
                last = alike[following]
                there.append(last)
                here.append(at)
        return Overlap(there, here, reaches_end=last == len(earlier) - 1)

    trimmed = follow(_start_of_longest_run(earlier, given[first:]))
    return max(trimmed, follow(0), key=lambda overlap: overlap.strength)


def _start_of_longest_run(earlier: Sequence[str], given: Sequence[str]) -> int:
    """Return the last place in `earlier` that has the longest opening of `given` (Knuth, Morris and Pratt)."""
    joined = [*given, None, *earlier]
    runs = [0] * len(joined)  # the longest opening of `given` that ends at each position
    for at in range(1, len(joined)):
        run = runs[at - 1]
        while run and joined[at] != joined[run]:
            run = runs[run - 1]
        runs[at] = run + (joined[at] == joined[run])
    length, end = max((run, end) for end, run in enumerate(runs[len(given) + 1 :], 1))
    return end - length
