"""Doubts about whether a claim's words, names, numbers and dates were said."""

import re

from factstore.text import dates
from factstore.text.claims import clauses, found_in, is_question, names, roots, stems, substance, support
from factstore.text.cues import cue, has, words
from factstore.text.language import ENGLISH, language, may_be_foreign, without_acronyms
from factstore.text.numbers import amounts, numbers, spelled_numbers
from factstore.text.terms import terms
from factstore.verify import exact, questions
from factstore.verify.grounds import Doubt, Grounds
from factstore.verify.quotes import letters

_LITERAL = re.compile(r"`[^`]+`|\b\w{3,}(?:[-/]\w{3,}){2,}")
_PRESENT = re.compile(r"\b(?:will .*|(?:are|\w+s) (?:due )?(?:on )?(?:\w+day,? )?)$")  # before a date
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


def drops_a_foreign_word(grounds: Grounds) -> Doubt | None:
    """The claim is what was said with words left out, and one of them may be another language's "never"."""
    claim, said = terms(grounds.claim), terms(without_acronyms(grounds.best_clause))
    is_shortened = set(claim) < set(terms(grounds.best_clause))
    if is_shortened and any(may_be_foreign(word, said) for word in set(said) - set(claim)):
        return Doubt("it leaves out a word that may be in another language", questions.MEANING)
    return None


def few_shared_words(grounds: Grounds) -> Doubt | None:
    claim = grounds.undated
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
    claim = substance(grounds.undated)
    said = found_in(grounds.conversation, claim)
    added = {word for word in claim if word not in said and not word[0].isdigit()}
    left_over = set(substance(grounds.message)) - found_in(grounds.claim, substance(grounds.message))
    if len(added) > max(len(left_over), 1) and len(added) >= _MUCH_ADDED * len(set(claim)):
        return Doubt("it says more than the quoted words", questions.MEANING)
    return None


def unknown_literal(grounds: Grounds) -> Doubt | None:
    """Text that must be exact, since it may be from code: in backticks, or such as jobs-dlq-prod."""
    literals = [name for name in _LITERAL.findall(grounds.undated) if roots(name)]
    for name in [*exact.unmentioned(grounds), *(n for n in literals if support(n, grounds.known) < 1)]:
        return Doubt(f"nobody mentioned {name}", questions.MEANING)
    return None


def unrelated(grounds: Grounds) -> Doubt | None:
    if support(grounds.claim, grounds.conversation) < _LEAST_OF_A_LESSON:
        return Doubt("hardly any of its words are in its sources", questions.MEANING)
    return None


def unknown_name(grounds: Grounds) -> Doubt | None:
    """One may be the model's own knowledge, such as Python for "3.8", unless it displaces a name that was said."""
    known, claim = letters(grounds.known), letters(grounds.claim)
    unknown = sorted(name for name in names(grounds.undated) if letters(name)[:4] not in known)
    displaced = any(letters(name)[:4] not in claim for name in names(grounds.best_sentence))
    if len(unknown) > 1 or (unknown and displaced):
        return Doubt(f"nobody mentioned {' or '.join(unknown[:3])}", questions.MEANING)
    return None


def swaps_a_name(grounds: Grounds) -> Doubt | None:
    """The claim is what was said, but with one name in place of another."""
    claim, said = grounds.undated, grounds.best_clause
    added, lost = (
        _only_in(claim, f"{grounds.speaker}\n{grounds.message}"),
        _only_in(cue("negation").sub("", said), claim),
    )
    if len(added) == len(lost) == 1 and added[0][0].isupper() and lost[0][0].isupper():
        return Doubt(f"the quoted words say {lost[0]}, and not {added[0]}", questions.SUBJECT)
    return None


def _only_in(text: str, other: str) -> list[str]:
    """Return the meaningful words of the text that the other lacks, as they are written."""
    shared = found_in(other, substance(text))
    return [word for word in re.findall(r"\w+", text) if substance(word) and not shared & stems(word)]


def date_gone_by(grounds: Grounds) -> Doubt | None:
    """In "it starts on Friday", the Friday is the coming one, and not the last."""
    claim, today = grounds.claim, grounds.said_on
    if has("past", claim) or words(r"\w+ed").search(claim):
        return None
    spelled_out = {period.first for period in dates.stated_dates(grounds.lead_up, today)}
    for period in dates.stated_dates(claim, today):
        if period.last < today and period.first not in spelled_out and _PRESENT.search(claim[: period.start]):
            return Doubt(f"{claim[period.start : period.end]} had already gone by", questions.DATE)
    return None


def underived_date(grounds: Grounds) -> Doubt | None:
    said = f"{grounds.lead_up}\n{grounds.old}"
    for period in dates.underived(grounds.claim, said, grounds.said_on, grounds.language or ENGLISH):
        written = grounds.claim[period.start : period.end]
        return Doubt(
            f"the date {written} does not follow from the words",
            questions.DATE,
        )
    for weekday in dates.underived_weekdays(grounds.claim, said, grounds.said_on):
        return Doubt(f"{weekday} does not follow from the words", questions.DATE)
    return None


def underived_number(grounds: Grounds) -> Doubt | None:
    claim, said = grounds.undated, f"{grounds.passage}\n{grounds.old}"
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
    claim = grounds.undated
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
    wanted = [root for root in roots(claim) if root not in claimed]
    own: set[str] = set()
    others: set[str] = set()
    for part in clauses(grounds.statement):
        if said := spelled_numbers(part) - {"1"}:
            (own if said & claimed else others).update(found_in(part, wanted))
    of_another = others - own and (not own - others or wanted[0] in others - own)
    if len(claimed) == 1 and claimed <= quoted and of_another:
        return Doubt(f"{min(claimed)} was said of something else", questions.NUMBER)
    return None
