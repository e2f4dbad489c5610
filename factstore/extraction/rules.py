"""What the user stated outright, found without a model. When in doubt, nothing is proposed."""

import re

from factstore.actions import Action, Observe
from factstore.text.claims import sentences

_LEAD_IN = re.compile(
    r"^(?:[-*•]\s+|(?:ok(?:ay)?|also|and|but|so|oh|btw|fyi|please|no|yes)\b[,:]?\s+)+", re.I
)
_REMEMBER = re.compile(r"^remember(?: that|:)\s+", re.I)
_RULE = re.compile(
    r"^(?:(?:we|you) (?:must |should )?)?(?:always|never) (?!mind|seen|heard|thought|had|got)", re.I
)
_DECISION = re.compile(r"^we(?:'ve| have)? (?:decided|agreed)\b", re.I)
_DOUBT = re.compile(
    r"[?:]$|\b(?:maybe|perhaps|probably|for now|today|it|this|that|those|these|them)\W*$", re.I
)
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)


def propose(text: str) -> list[Action]:
    """From one message that the user typed."""
    text = _FENCED.sub("", text)
    found: list[Action] = []
    for start, end in sentences(text):
        sentence = _LEAD_IN.sub("", text[start:end])
        content = _REMEMBER.sub("", sentence)
        section = "Constraints" if _RULE.match(content) else "Decisions" if _DECISION.match(content) else ""
        if (
            (section or content != sentence)
            and 3 <= len(content.split()) <= 40
            and not _DOUBT.search(content)
        ):
            first, _, rest = content.partition(" ")
            found.append(
                Observe(
                    f"{first.capitalize() if first.isalpha() and first.islower() else first} {rest}",
                    section,
                    sentence,
                )
            )
    return found
