"""Finds the numbers in a text, in digits and in English words, and what they measure."""

import re
from decimal import Decimal

from text_to_num import alpha2digit

Measure = tuple[str, Decimal]  # a kind of quantity, and its size in the smallest unit of that kind

_NUMBER = re.compile(r"(?<![A-Za-z\d_.])v?(\d+(?:,\d{3})*(?:\.\d+)*)(?:([kKM])(?![A-Za-z]))?")
_TIME = re.compile(r"\b(\d\d?)(?::\d\d)? ?([ap])m\b", re.IGNORECASE)
_SCALES = {"k": 1000, "m": 10**6}
_COUNTING_WORDS = {"single": 1, "once": 1, "twice": 2, "both": 2, "couple": 2}
_FRACTIONS = {"half": Decimal("0.5"), "quarter": Decimal("0.25")}
_SIZES = {
    "count": {"dozen": 12},
    "time": {
        "ms millisecond": 1,
        "s sec second": 1000,
        "min minute": 60_000,
        "h hr hour": 3_600_000,
        "day": 86_400_000,
        "week": 604_800_000,
        "fortnight": 1_209_600_000,
    },
    "calendar": {"month": 1, "yr year": 12, "decade": 120},
    "data": {"kb kilobyte": 1, "mb meg megabyte": 1000, "gb gig gigabyte": 10**6, "tb terabyte": 10**9},
    "frequency": {"hz hertz": 1, "khz": 1000, "mhz": 10**6},
    "length": {"mm": 1, "cm": 10, "metre meter": 1000, "km kilometre kilometer": 10**6},
    "weight": {"g gram": 1, "kg kilo kilogram": 1000, "tonne": 10**6},
    "volume": {"ml": 1, "litre liter": 1000},
}
_UNITS = {
    name: (kind, size)
    for kind, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}
_FRACTION = "|".join(_FRACTIONS)
# "20 min", "2 and a half hours", "half an hour" or "an hour". One word may describe the unit: "5 working days".
_AMOUNT = re.compile(
    rf"(?<![\w.])(?:(\d{{1,12}}(?:\.\d{{1,6}})?)(?: and a ({_FRACTION}))?(?: [a-z]+ (?=\w{{3}}))?? ?"
    rf"|({_FRACTION})(?: of)? an? |an? (?=\w{{3}}))({'|'.join(_UNITS)})s?\b"
)


def _plain(number: Decimal) -> str:
    return f"{number.normalize():f}"


def _scaled(digits: str, scale: str) -> str:
    digits = digits.replace(",", "")
    return _plain(Decimal(digits) * _SCALES[scale.lower()]) if scale and digits.count(".") < 2 else digits


def _in_digits(text: str) -> str:
    return str(alpha2digit(text.lower().replace("-", " "), "en", 0))


def numbers(text: str) -> set[str]:
    """Return the numbers that are written in digits, with `5k` and `5,000` alike."""
    return {_scaled(digits, scale) for digits, scale in _NUMBER.findall(text)}


def spelled_numbers(text: str) -> set[str]:
    """Return the numbers in digits, and those that words give: 6 for "half a dozen", and 18 for "6 pm"."""
    words = re.findall(r"[a-z]+", text.lower())
    found = numbers(text) | numbers(_in_digits(text))
    found |= {str(_COUNTING_WORDS[word]) for word in words if word in _COUNTING_WORDS}
    found |= {_plain(100 * _FRACTIONS[word]) for word in words if word in _FRACTIONS}  # as a percentage
    found |= {_plain(size) for _, (kind, size) in amounts(text) if kind == "count"}
    for hour, half_of_day in _TIME.findall(text):
        found |= {f"{int(hour) % 12 + (12 if half_of_day.lower() == 'p' else 0):02}", "00"}
    return found


def amounts(text: str) -> list[tuple[str, Measure]]:
    """Return each number that has a unit, and what it measures. "Half an hour" measures what "30 min" does."""
    found = []
    for digits, and_a, part_of, unit in _AMOUNT.findall(re.sub(r"(?<=\d),(?=\d{3})", "", _in_digits(text))):
        kind, size = _UNITS[unit]
        count = Decimal(digits) + _FRACTIONS.get(and_a, 0) if digits else _FRACTIONS.get(part_of, Decimal(1))
        found.append((digits, (kind, size * count)))
    return found
