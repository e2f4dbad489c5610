"""How confidence in a fact fades while nobody repeats it."""

from datetime import timedelta

# In a quick sort before confidence is computed, one reinforcement counts as being this much newer.
REINFORCEMENT_WORTH = timedelta(weeks=1)

_LASTING_SECTIONS = ("Constraints", "Specs")
# The half-life of a new fact in days, and the factor by which each reinforcement lengthens it.
_PROJECT_HALF_LIFE = (14, 1.8)
_GLOBAL_HALF_LIFE = (30, 2.5)
_RECENT_WORK_HALF_LIFE = 2  # days
_LONGEST_HALF_LIFE = 90  # days
_MOST_STEPS = 9  # enough to reach the longest half-life; without a cap the power overflows


def confidence(section: str, reinforcements: int, age: timedelta, *, is_global: bool) -> float:
    """Return a number from 0 to 1 that halves with each half-life of `age`, the time since the last evidence."""
    if section in _LASTING_SECTIONS:
        return 1.0
    first, growth = _GLOBAL_HALF_LIFE if is_global else _PROJECT_HALF_LIFE
    half_life = min(first * growth ** min(reinforcements - 1, _MOST_STEPS), _LONGEST_HALF_LIFE)
    if section == "Recent Work":
        half_life = _RECENT_WORK_HALF_LIFE
    days = max(0.0, age / timedelta(days=1))
    return float(2 ** (-days / half_life))
