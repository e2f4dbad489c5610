"""Token counts from the `usage` object of each API and agent, as (input, cached, output).

The input includes the cached tokens. A count that is missing or is no number is 0.
"""

Tokens = tuple[int, int, int]


def openai_tokens(usage: object) -> Tokens:
    cached = _count(usage, "prompt_tokens_details", "cached_tokens")
    sent = _count(usage, "prompt_tokens")
    # Gemini bills for its thinking, and shows it only in the total.
    return sent, cached, max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - sent)


def anthropic_tokens(usage: object) -> Tokens:
    cached = _count(usage, "cache_read_input_tokens")
    uncached = _count(usage, "input_tokens") + _count(usage, "cache_creation_input_tokens")
    return uncached + cached, cached, _count(usage, "output_tokens")


def codex_tokens(usage: object) -> Tokens:
    return _count(usage, "input_tokens"), _count(usage, "cached_input_tokens"), _count(usage, "output_tokens")


def pi_tokens(usage: object) -> Tokens:
    cached = _count(usage, "cacheRead")
    return _count(usage, "input") + cached, cached, _count(usage, "output")


def _count(value: object, *path: str) -> int:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, int) else 0
