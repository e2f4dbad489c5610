"""Searches the episodes, and finds their lessons for a task."""

from collections.abc import Sequence
from typing import NamedTuple

from factstore.recall.query import Query
from factstore.records import Episode, Outcome, Results
from factstore.records.messages import check_outcome
from factstore.runtime import Runtime
from factstore.storage.database import Tx
from factstore.storage.tables import activity, episodes, fulltext
from factstore.storage.tables.episodes import Story
from factstore.text.claims import stems
from factstore.text.identifiers import identifiers
from factstore.text.terms import terms

_RARITY_POWER = 0.5  # a word found in n episodes counts 1 / n to this power
_MOST_RESULTS = 2000  # tool results that are looked at for an error
_LATEST = 300  # episodes with lessons that are compared with a task
_MOST_LESSONS = 4
_SIMILAR = 0.5  # the share of a task's words that an episode needs, if its messages did not match
_FEW = 2  # lessons of a session, or words in common
_PREFIX = 4  # letters of a word, to skip quickly the episodes that cannot match


def search(runtime: Runtime, text: str | None, outcome: Outcome | None) -> Results[Episode]:
    """Rank episodes by the query's words, rare words counting most. They are few enough to need no index."""
    if outcome is not None:
        check_outcome(outcome)
    with runtime.db.read() as tx:
        everything = Results(each for each in episodes.listed(tx) if outcome in (None, each.outcome))
        if not text:
            return everything
        phrase = terms(Query.of(text).text)
        results = fulltext.having(tx, "messages", [phrase], _MOST_RESULTS) if phrase else []
        met_it = activity.sessions_of_failures(tx, results)
    wanted = stems(text)
    shared = [
        (each, wanted if each.session in met_it else wanted & stems(f"{each.title} {each.text}"))
        for each in everything
    ]
    if [text.strip()] == identifiers(text):  # one name, whose parts, such as "error", say little
        shared = [pair for pair in shared if pair[1] == wanted] or shared
    rarity = {word: 1 / (sum(word in words for _, words in shared) or 1) ** _RARITY_POWER for word in wanted}
    shared.sort(key=lambda pair: -sum(rarity[word] for word in pair[1]))
    return Results(episode for episode, words in shared if words)


class Lesson(NamedTuple):
    story: Story
    text: str


def lessons_for(
    tx: Tx, text: str, wanted: set[str], matched: Sequence[str], exclude_session: str | None
) -> list[Lesson]:
    """Return the lessons of similar tasks, and those that name what the task names, best first.

    Args:
        text: The task.
        wanted: The stems of its telling words.
        matched: The sessions whose messages match it, best first.
    """
    stories = {story.session: story for story in episodes.latest_with_lessons(tx, _LATEST)}
    if not stories:
        return []
    stories |= {s.session: s for id in matched if id not in stories for s in episodes.of_session(tx, id)}
    names, prefixes = [name.lower() for name in identifiers(text)], [word[:_PREFIX] for word in wanted]
    scored = []
    for story in stories.values():
        if story.session == exclude_session:
            continue
        lessons = story.lessons.splitlines()
        enough = max(1, _SIMILAR * len(wanted))
        if [story.session] == matched[:1]:
            enough = 1 if len(lessons) > _FEW else 0  # a long session had other tasks too
        elif story.session in matched:
            enough = min(enough, _FEW)
        for lesson in lessons:
            about = f"{story.title} {lesson}"
            lower = about.lower()
            named = sum(name in lesson.lower() for name in names)
            if named or sum(prefix in lower for prefix in prefixes) >= enough:
                shared = len(wanted & stems(about))
                if named or shared >= enough:
                    scored.append(((named, shared, story.ended_at), Lesson(story, lesson)))
    best: dict[str, Lesson] = {}
    for _, found in sorted(scored, key=lambda pair: pair[0], reverse=True):
        best.setdefault(found.text, found)
    return list(best.values())[:_MOST_LESSONS]
