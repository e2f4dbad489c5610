"""Doubts about whether a claim's words, names, numbers and dates were said."""

import re

from factstore.text import dates
from factstore.text.claims import clauses, found_in, is_question, names, roots, stems, substance, support
from factstore.text.language import ENGLISH, language
from factstore.text.numbers import amounts, numbers, spelled_numbers
from factstore.verify import questions
from factstore.verify.grounds import Doubt, Grounds
from factstore.verify.quotes import letters

_LITERAL = re.compile(r"`[^`]+`|\b\w{3,}(?:[-/]\w{3,}){2,}")
_LONGEST_CLAIM = 600  # characters; 40 words were asked for
_LEAST_NEARBY = 0.33  # of a claim's words, in the passage around its quote
_LEAST_WITHOUT_QUOTE = 0.55
_MUCH_ADDED = 0.5
_LEAST_OF_A_LESSON = 0.2
_LONG_PASSAGE = 1000  # characters; in a longer one, some words match by chance
_LEAST_IN_LONG_PASSAGE, _LEAST_ANYWHERE = 0.5, 0.7


def no_statement(grounds: Grounds) -> Doubt | None:
    claim = grounds.claim.strip()
    if len(claim) > _LONGEST_CLAIM or len(stems(claim)) < 2 or claim.endswith(("?", "？", ":")):
        return Doubt("it is not one short statement", questions.LASTING)
    return None


def other_language(grounds: Grounds) -> Doubt | None:
    """Code cannot tell a rewording from a change of meaning there, so only a person's own sentence passes."""
    if grounds.language == language(grounds.claim) == ENGLISH:
        return None
    if grounds.is_verbatim and grounds.by_user and not is_question(grounds.best_sentence):
        return None
    return Doubt("the checks cannot read its language", questions.MEANING)


def _undated(grounds: Grounds) -> str:
    return dates.without_dates(grounds.claim, grounds.said_on)


def few_shared_words(grounds: Grounds) -> Doubt | None:
    claim = _undated(grounds)
    nearby = support(claim, f"{grounds.speaker}\n{grounds.passage}\n{grounds.old}")
    by_chance = (
        len(grounds.passage) > _LONG_PASSAGE
        and nearby < _LEAST_IN_LONG_PASSAGE
        and support(claim, grounds.conversation) < _LEAST_ANYWHERE
    )
    if nearby < (_LEAST_NEARBY if grounds.was_quoted else _LEAST_WITHOUT_QUOTE) or by_chance:
        return Doubt(
            "most of its words are not in the passage that it quotes",
            questions.MEANING,
        )
    return None


def says_more(grounds: Grounds) -> Doubt | None:
    """A rewording trades words for words. Here are more new ones than the quote has left over."""
    claim = substance(_undated(grounds))
    said = found_in(grounds.conversation, claim)
    added = {word for word in claim if word not in said and not word[0].isdigit()}
    left_over = set(substance(grounds.message)) - found_in(grounds.claim, substance(grounds.message))
    if len(added) > max(len(left_over), 1) and len(added) >= _MUCH_ADDED * len(set(claim)):
        return Doubt("it says more than the quoted words", questions.MEANING)
    return None


def unknown_literal(grounds: Grounds) -> Doubt | None:
    """Text that must be exact, since it may be from code: in backticks, or such as jobs-dlq-prod."""
    for name in _LITERAL.findall(_undated(grounds)):
        if roots(name) and support(name, grounds.known) < 1:
            return Doubt(f"nobody mentioned {name}", questions.MEANING)
    return None


def unrelated(grounds: Grounds) -> Doubt | None:
    if support(grounds.claim, grounds.conversation) < _LEAST_OF_A_LESSON:
        return Doubt("hardly any of its words are in its sources", questions.MEANING)
    return None


def unknown_name(grounds: Grounds) -> Doubt | None:
    """One may be the model's own knowledge, such as Python for "3.8", unless it displaces a name that was said."""
    known, claim = letters(grounds.known), letters(grounds.claim)
    unknown = sorted(name for name in names(_undated(grounds)) if letters(name)[:4] not in known)
    displaced = any(letters(name)[:4] not in claim for name in names(grounds.best_sentence))
    if len(unknown) > 1 or (unknown and displaced):
        return Doubt(f"nobody mentioned {' or '.join(unknown[:3])}", questions.MEANING)
    return None


def underived_date(grounds: Grounds) -> Doubt | None:
    said = f"{grounds.lead_up}\n{grounds.old}"
    for period in dates.underived(grounds.claim, said, grounds.said_on, grounds.language or ENGLISH):
        written = grounds.claim[period.start : period.end]
        return Doubt(
            f"the date {written} does not follow from the words",
            questions.DATE,
        )
    return None


def underived_number(grounds: Grounds) -> Doubt | None:
    claim, said = _undated(grounds), f"{grounds.passage}\n{grounds.old}"
    measured = amounts(said)
    converted = set()
    for number, measure in amounts(claim):
        if any(measure == other for _, other in measured):
            converted.add(number)
        elif number and any(number == other for other, _ in measured):
            return Doubt(f"{number} was said with another unit", questions.NUMBER)
    within_words = set(re.findall(r"\d+(?:\.\d+)*", grounds.conversation))  # as in "go1.25"
    if missing := numbers(claim) - converted - within_words - spelled_numbers(grounds.conversation):
        return Doubt(f"nobody said the number {min(missing)}", questions.NUMBER)
    return None


def misplaced_number(grounds: Grounds) -> Doubt | None:
    """A number that is in the conversation, but was said of something else."""
    claim = _undated(grounds)
    claimed, quoted = (spelled_numbers(text) - {"1"} for text in (claim, grounds.statement))
    if (
        not claimed
        or not quoted
        or {m for _, m in amounts(claim)} & {m for _, m in amounts(grounds.statement)}
    ):
        return None
    if not claimed & (
        quoted | numbers(grounds.old) | (set() if grounds.was_quoted else spelled_numbers(grounds.message))
    ):
        return Doubt(f"the quoted words say {min(quoted)}, and not {min(claimed)}", questions.NUMBER)
    # Where each clause has its own number, the words that tell the clauses apart say which one is meant.
    words = [root for root in roots(claim) if root not in claimed]
    own: set[str] = set()
    others: set[str] = set()
    for part in clauses(grounds.statement):
        if said := spelled_numbers(part) - {"1"}:
            (own if said & claimed else others).update(found_in(part, words))
    of_another = others - own and (not own - others or words[0] in others - own)
    if len(claimed) == 1 and claimed <= quoted and of_another:
        return Doubt(f"{min(claimed)} was said of something else", questions.NUMBER)
    return None
