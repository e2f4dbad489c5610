"""The lines that episodes get in a briefing."""

from factstore.recall import passages
from factstore.recall.episodes import Lesson
from factstore.storage.database import Tx
from factstore.storage.tables import events
from factstore.storage.tables.episodes import Story
from factstore.text.escaping import for_context
from factstore.text.normalise import shorten

_LONGEST_LESSON = 700  # characters


def story_line(tx: Tx, story: Story, width: int) -> str:
    mark = " (partly out of date)" if passages.retired(events.taught_by_session(tx, story.session)) else ""
    title, narrative = (
        shorten(tx.redact.mask(story.title), 80),
        shorten(tx.redact.mask(story.narrative), width),
    )
    return for_context(f"- {_when(story)}{mark} {title}: {narrative}")


def lesson_line(tx: Tx, lesson: Lesson) -> str:
    return for_context(f"- {_when(lesson.story)} {shorten(tx.redact.mask(lesson.text), _LONGEST_LESSON)}")


def _when(story: Story) -> str:
    return f"{story.ended_at.date()}{' (failed run)' if story.outcome == 'failed' else ''}"
