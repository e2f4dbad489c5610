"""Finds what the user stated outright, without a model. When in doubt, nothing is proposed."""

import re
from collections.abc import Sequence

from factstore.actions import Action, Observe, Supersede
from factstore.records import Fact
from factstore.text.claims import denied, sentences, stems
from factstore.text.cues import cue, has

_LEAD_IN = re.compile(
    r"^(?:[-*•]\s+|\d\.\s+|(?:ok(?:ay)?|also|and|but|so|oh|btw|fyi|please|yes|right(?! now))\b,?\s+|no,\s+)+",
    re.I,
)
# Other people's words: code, quotations, and quoted lines.
_BORROWED = re.compile(
    r'```.*?(?:```|\Z)|"[^"]{30,}"|“[^“”]{30,}”|^[ \t]*(?:>|//|#|\*\s|    )[^\n]*', re.DOTALL | re.MULTILINE
)
_THING = r"(?:the |an? |our |using )?([\w.+/-]+)"
_REPLACED = re.compile(
    rf"\b(?:instead of|rather than|no longer use|replaced|stop(?:ped)? using) {_THING}|\bfrom {_THING}(?: \w+)? to\b"
    rf"|(?<![\w.+/-]){_THING} is (?:out|gone|dead)\b|\bdon['’]?t use {_THING} any ?more",
    re.IGNORECASE,
)
_LONGEST_TYPED = 2500  # characters; more is pasted
_MOST_WORDS = 50


def statements(text: str, *, personal: bool) -> list[Observe]:
    """Return the rules, decisions and reminders in one message of the user's."""
    text = _BORROWED.sub("", text)
    found = []
    for start, end in sentences(text) if len(text) <= _LONGEST_TYPED else ():
        sentence = _LEAD_IN.sub("", text[start:end])
        content = cue("reminder").sub("", sentence).lstrip(":, ")
        section = "Constraints" if has("rule", content) else "Decisions" if has("decision", content) else ""
        if personal and (has("personal", content) or content != sentence) and not _is_doubtful(content):
            found.append(Observe(f"The user said: {content}", "", sentence))
        elif not personal and (section or content != sentence) and _stands_alone(content):
            first, _, rest = content.partition(" ")
            content = f"{first.capitalize() if first.isalpha() and first.islower() else first} {rest}".strip()
            found.append(Observe(content, section, sentence))
    return found


def _is_doubtful(sentence: str) -> bool:
    hedged = any(has(name, sentence) for name in ("supposition", "passing", "question"))
    return hedged or len(sentence.split()) > _MOST_WORDS or sentence.endswith(("?", "？", ":"))


def _stands_alone(sentence: str) -> bool:
    sized = len(stems(sentence)) >= 3 or (len(stems(sentence)) == 2 and has("decision", sentence))
    return sized and not has("aside", sentence) and not _is_doubtful(sentence)


def as_correction(statement: Observe, facts: Sequence[Fact]) -> Action:
    """A statement such as "X instead of Y" supersedes the fact that tells of Y, if there is just one."""
    replaced, affirmed = _replaced(statement.content), _affirmed(statement.content)
    targets = [fact for fact in facts if replaced and replaced <= _affirmed(fact.content)]
    # The correction may have been read first. The ledger lets the later of the two win.
    targets = targets or [fact for fact in facts if set() < _replaced(fact.content) <= affirmed]
    if len(targets) > 1:
        targets = [fact for fact in targets if (stems(fact.content) & stems(statement.content)) - replaced]
    if len(targets) == 1:
        return Supersede(targets[0].id, statement.content, statement.section, statement.quote)
    return statement


def _replaced(content: str) -> set[str]:
    return stems(" ".join(word for found in _REPLACED.findall(content) for word in found))


def _affirmed(content: str) -> set[str]:
    return stems(_REPLACED.sub("", content)).difference(*denied(content))
