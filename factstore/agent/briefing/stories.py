"""The lines that episodes get in a briefing."""

from itertools import islice

from factstore.recall import other_branches, passages
from factstore.recall.episodes import Lesson
from factstore.storage.database import Tx
from factstore.storage.tables import episodes, events
from factstore.storage.tables.episodes import Story
from factstore.text.escaping import for_context
from factstore.text.normalise import shorten

_LONGEST_LESSON = 700  # characters
_MOST_PASSED_OVER = 30  # episodes of other branches


def recent_stories(tx: Tx, count: int, exclude_session: str | None) -> list[Story]:
    """Return the latest episodes, without those of other open branches."""
    others = other_branches.OtherBranches(tx)
    latest = (s for s in episodes.latest(tx, count + _MOST_PASSED_OVER) if s.session != exclude_session)
    return list(
        islice((s for s in latest if not other_branches.is_open(others.of_session(s.session))), count)
    )


def story_line(tx: Tx, story: Story, width: int) -> str:
    mark = " (partly out of date)" if passages.retired(events.taught_by_session(tx, story.session)) else ""
    mark += other_branches.mark(other_branches.OtherBranches(tx).of_session(story.session))
    title, narrative = (
        shorten(tx.redact.mask(story.title), 80),
        shorten(tx.redact.mask(story.narrative), width),
    )
    return for_context(f"- {_when(story)}{mark} {title}: {narrative}")


def lesson_line(tx: Tx, lesson: Lesson) -> str:
    return for_context(f"- {_when(lesson.story)} {shorten(tx.redact.mask(lesson.text), _LONGEST_LESSON)}")


def _when(story: Story) -> str:
    return f"{story.ended_at.date()}{' (failed run)' if story.outcome == 'failed' else ''}"
