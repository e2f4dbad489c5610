"""Doubts about what a proposal does to a stored fact: that it was said again, has ended, or is replaced."""

from factstore.text.claims import denied, found_in, is_negative, names, roots, share, stems, substance
from factstore.text.cues import cue, has, words
from factstore.text.numbers import numbers, spelled_numbers
from factstore.verify import questions
from factstore.verify.grounds import Doubt, Grounds
from factstore.verify.quotes import letters

_SOME_OF_IT, _MOST_OF_IT = 0.25, 0.6  # shares of a fact's words
_MANY_WORDS = 4  # two long facts that share as many are about one thing
_ABOUT_SOMETHING_ELSE = "the quoted words seem to be about something else"


def _mentioned(fact: str, text: str) -> float:
    wanted = substance(fact) or roots(fact)
    return share(set(wanted), found_in(text, wanted))


def not_repeated(grounds: Grounds) -> Doubt | None:
    """A fact is said again with its names and numbers, and with most of its words or a word such as "still"."""
    fact, said = grounds.claim, grounds.statement
    again = has("again", said)
    nearby = grounds.lead_up if again else grounds.message
    values = [letters(name) for name in names(fact)]
    if numbers(fact) - spelled_numbers(said) or (
        values and not any(value in letters(said) for value in values)
    ):
        return Doubt("the quoted words lack the fact's name or number", questions.MEANING)
    if again and values and numbers(fact):  # both were said
        return None
    if not grounds.shared(said) or _mentioned(fact, nearby) < (_SOME_OF_IT if again else _MOST_OF_IT):
        return Doubt(_ABOUT_SOMETHING_ELSE, questions.MEANING)
    if has("change", grounds.best_sentence) and not has("change", fact) and _mentioned(fact, said) < 1:
        return Doubt("the quoted words tell of a change", questions.MEANING)
    return None


def not_ended(grounds: Grounds) -> Doubt | None:
    fact, said = grounds.claim, grounds.statement
    if len(found_in(grounds.lead_up, substance(fact))) < min(2, len(substance(fact))):
        return Doubt(_ABOUT_SOMETHING_ELSE, questions.ENDED)
    # "We stopped doing X" ends the fact that X is done, and repeats the fact that it is not.
    repeats_a_ban = is_negative(fact) and is_negative(said) and not words("rule|appl\\w+|true").search(said)
    denies_the_end = any(has("end", " ".join(stretch)) for stretch in denied(said) if len(stretch) == 1)
    if not has("end", said) or repeats_a_ban or denies_the_end or words("still|yet").search(said):
        return Doubt("nobody plainly said that it has ended", questions.ENDED)
    return None


def other_topic(grounds: Grounds) -> Doubt | None:
    """A replacement says something new about the same thing, or names the value that it replaces."""
    old, told = grounds.old, f"{grounds.claim}\n{grounds.statement}"
    values = {*roots(" ".join(names(old))), *numbers(old)}
    frame = [root for root in substance(cue("change").sub("", old)) if root not in values] or roots(old)
    shared = found_in(told, frame)
    same_frame = share(set(frame), shared) >= _MOST_OF_IT and frame[-1] in shared
    # Read out of order, it is the stored fact that tells of the change.
    changed = has("change", f"{told}\n{old}") or has("end", told) or is_negative(old) != is_negative(told)
    same_measure = numbers(old) and numbers(grounds.claim) and set() < names(old) <= names(grounds.claim)
    if same_frame or same_measure or len(shared) >= _MANY_WORDS or (changed and values & stems(told)):
        return None
    return Doubt("the fact that it would replace seems to be about something else", questions.REPLACES)


def only_added(grounds: Grounds) -> Doubt | None:
    """The words add something, or speak of the old value as still there."""
    said, dropped = grounds.best_sentence, set(substance(grounds.old)) - stems(grounds.claim)
    beside_it = (
        dropped
        and dropped <= stems(said)
        and not (has("change", said) or has("end", said) or words("from").search(said))
    )
    adds = has("addition", said) and not words("instead|no longer|replac\\w+").search(said)
    if (adds or beside_it) and not is_negative(said):
        return Doubt("it may add to the old fact, and not replace it", questions.REPLACES)
    return None
