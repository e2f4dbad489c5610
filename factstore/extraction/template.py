"""Writes an episode without a model."""

import re
from collections import Counter
from collections.abc import Sequence

from factstore.records import SPEECH, Message, Session
from factstore.text.normalise import counted, shorten
from factstore.text.terms import STOP_WORDS

_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_MARKUP = re.compile(r"^[ \t]*(?:#+|>|\|.*)|\*\*", re.MULTILINE)
_LINK = re.compile(r"!?(?<![\w\]])\[([^][\n]+)\]\([^()\s]*\)")
_PLAN_OPENING = re.compile(r"\A.{0,40}plan:\s*(?:#+\s*)?(?:plan:\s*)?", re.IGNORECASE)
_COMMONPLACE = """add added adding always never check code change changed changes create done file files fix fixed good
    like look looks make need needs right run running see test tests think update updated use used uses using
    want work works yes""".split()
_MOST_FILES = 8
_LONGER_THAN_A_GREETING = 20  # characters
_MOST_READ = 5000  # characters of a message


def tell(session: Session, talk: Sequence[Message], lessons: Sequence[str]) -> tuple[str, str]:
    """Return a title and a narrative."""
    speech = [message for message in talk if message.kind in SPEECH]
    asked = [m.text for m in speech if m.kind in ("prompt", "plan")] or [m.text for m in speech] or [""]
    goal = next((text for text in asked if len(text) >= _LONGER_THAN_A_GREETING), asked[0])
    goal = _prose(_PLAN_OPENING.sub("", goal))
    outcome = next((message.text for message in reversed(speech) if message.kind == "prose"), "")
    tools = Counter(message.name for message in talk if message.kind == "call")
    failed = Counter(message.name or "tool" for message in talk if message.failed)
    lines = {
        "Goal": shorten(goal, 300),
        "Last request": shorten(_prose(asked[-1]), 200) if asked.index(asked[-1]) else "",
        "Last outcome": shorten(_prose(outcome), 400),
        "Files changed": ", ".join(changed_files(session, _MOST_FILES)),
        "Topics": ", ".join(_topics(speech)),
        "Tool calls": ", ".join(f"{name} {n}" for name, n in tools.most_common(6)),
        "Failures": ", ".join(counted(n, f"{name} call") for name, n in failed.most_common(4)),
    }
    title = shorten(_LINK.sub(r"\1", goal.partition("\n")[0]), 80) or f"Session {session.id}"
    return title, "\n".join([*(f"{label}: {text}" for label, text in lines.items() if text), *lessons])


def changed_files(session: Session, limit: int) -> list[str]:
    files = sorted(session.files_changed, key=lambda file: file.startswith("/"))  # the project's own first
    return files[:limit] + ([f"and {len(files) - limit} more"] if len(files) > limit else [])


def _prose(text: str) -> str:
    text = text[:_MOST_READ]
    return _MARKUP.sub("", _CODE.sub("", text)).strip() or text


def _topics(speech: Sequence[Message]) -> list[str]:
    """Return the words of the user's that occur in the most messages."""
    words = [set(re.findall(r"[^\W\d_]{4,20}", _prose(message.text).lower())) for message in speech]
    asked = set().union(*(w for w, m in zip(words, speech, strict=True) if m.kind != "prose"))
    asked -= STOP_WORDS.union(_COMMONPLACE)
    counts = Counter(word for message in words for word in sorted(message & asked))
    return [word for word, n in counts.most_common(6) if n > 1]
