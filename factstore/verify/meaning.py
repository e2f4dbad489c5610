"""Doubts about whether words that were said were also meant as the claim takes them."""

import re

from factstore.text.claims import (
    clauses,
    denied,
    is_negative,
    is_question,
    opposed,
    roots,
    share,
    stem,
    stems,
    support,
)
from factstore.text.cues import cue, has, words
from factstore.text.terms import keywords
from factstore.verify import questions
from factstore.verify.grounds import Doubt, Grounds

_CLOSE = 0.6  # share of a claim's words; with as many from one sentence, it only rewords that sentence
_VERY_CLOSE = 0.75
_SHORT_STATEMENT = 40  # characters; a negation may be in the message that it answers
_EXCEPTION = "only|unless|except|otherwise|until|till"  # "only X" and "not unless X" say the same
_LINKS = "by|with|to|from|for|in|of"
_SUBORDINATE = "that|when|since|because|given"


def drops_a_negation(grounds: Grounds) -> Doubt | None:
    claim, said = grounds.claim, grounds.statement
    if words(_EXCEPTION).search(f"{claim} {grounds.best_sentence}") or has("change", claim):
        return None
    if opposed(claim, said) and is_negative(claim) != is_negative(said):  # "not above" is "at or below"
        return None
    claim_denies = {root for stretch in denied(claim) for root in stretch}
    claim_affirms = stems(claim) - stems(" ".join(clause for clause in clauses(claim) if is_negative(clause)))
    for stretch in denied(grounds.best_sentence):
        only_denied = roots(said).count(stretch[0]) == 1
        taken_up = share(set(stretch), claim_affirms) >= (0.5 if stretch[0] in claim_affirms else _VERY_CLOSE)
        if only_denied and taken_up and claim_denies <= stems(said) - set(stretch):
            return Doubt("it affirms what the quoted words deny", questions.NEGATION)
    return None


def drops_a_ban(grounds: Grounds) -> Doubt | None:
    """A word such as "forbidden" may stand anywhere in its sentence, and name what it bans only as "it"."""
    claim, said = grounds.claim, grounds.best_sentence
    restricts = is_negative(claim) or words(_EXCEPTION).search(claim)
    threatened = words("otherwise|unless|if").search(said)  # then the ban is only what would follow
    if has("ban", said) and not (restricts or threatened) and support(claim, said) > _CLOSE:
        return Doubt("the quoted words rule something out", questions.NEGATION)
    return None


def adds_a_negation(grounds: Grounds) -> Doubt | None:
    claim, said = grounds.claim, grounds.statement
    main = words("rather than|instead of|without").split(clauses(claim)[0])[0]
    negated = set() if words("^if|^when").search(main) else {stretch[0] for stretch in denied(main)}
    affirmed = not is_negative(grounds.lead_up if len(said) < _SHORT_STATEMENT else said)
    reframed = words(_EXCEPTION).search(f"{claim} {said}") or has("end", said) or is_question(said)
    if affirmed and negated & stems(said) and not reframed:
        return Doubt("it denies what the quoted words affirm", questions.NEGATION)
    return None


def says_the_opposite(grounds: Grounds) -> Doubt | None:
    claim, said = grounds.claim, grounds.statement
    if opposed(claim, said) and is_negative(claim) == is_negative(said) and support(claim, said) > _CLOSE:
        return Doubt("it says the opposite of the quoted words", questions.NEGATION)
    return None


def swaps_roles(grounds: Grounds) -> Doubt | None:
    """The same word stands between the same two parties, who have changed sides."""
    if support(grounds.claim, grounds.best_sentence) < _VERY_CLOSE:
        return None
    texts = [max(re.split("[,;:]", text), key=len) for text in (grounds.claim, grounds.best_sentence)]
    links = [{link.lower() for link in words(_LINKS).findall(text)} for text in texts]
    if links[0] != links[1]:  # "A is read by B" turns "B reads A" round, and says the same
        return None
    claim, said = map(_parties, texts)
    for word in (word for word in claim if claim.count(word) == said.count(word) == 1):
        (left, right), (said_left, said_right) = _sides(claim, word), _sides(said, word)
        if left & said_right and right & said_left and not left & said_left:
            return Doubt("it has the quoted words the other way round", questions.ROLES)
    return None


def _parties(text: str) -> list[str]:
    """Return the meaningful words, where "I" and "the user" are one word."""
    return keywords(words("i|me|the user(?!['’]s)").sub("oneself", text))


def _sides(sentence: list[str], word: str) -> tuple[set[str], set[str]]:
    at = sentence.index(word)
    left, right = set(map(stem, sentence[:at])), set(map(stem, sentence[at + 1 :]))
    return left - right, right - left


def only_asked(grounds: Grounds) -> Doubt | None:
    """A question states nothing, except what it takes for granted: "why X, when we only use Y?"."""
    sentence = grounds.best_sentence
    if not grounds.by_user or not is_question(sentence) or has("request", sentence):
        return None
    stated = [part for part in grounds.sentences if not is_question(part)]
    stated += (
        words(_SUBORDINATE).split(sentence, maxsplit=1)[1:] if words("^why|^how").search(sentence) else []
    )
    expects_yes = words(r"^\w+n['’]?t|^how many times|, \w+(?=\?)").search(sentence)
    if expects_yes or 2 * len(grounds.shared(" ".join(stated))) > len(grounds.shared(grounds.statement)):
        return None
    return Doubt("the user only asked", questions.STATED)


def only_supposed(grounds: Grounds) -> Doubt | None:
    parts = words("but|however|anyway").split(cue("request").sub("", grounds.best_sentence))
    said = max(parts, key=lambda part: len(grounds.shared(part)))
    # "I would keep X" is a polite way to give a rule, but does not say that X is so.
    unreal = has("unreal", said) or (has("would", said) and not has("norm", grounds.claim))
    if grounds.by_user and unreal and not has("unreal", grounds.claim) and not has("would", grounds.claim):
        return Doubt("the user only supposed or wished it", questions.STATED)
    return None


def only_in_the_past(grounds: Grounds) -> Doubt | None:
    claim, sentence, clause = grounds.claim, grounds.best_sentence, grounds.best_clause
    if not grounds.by_user or has("past", claim) or _past_verbs(claim) or words("now|since").search(sentence):
        return None
    made_present = _past_verbs(clause) & {
        stem(word) for word in keywords(claim) if not word.endswith(("ed", "ing"))
    }
    is_over = _past_verbs(clause) and words("until|till?").search(clause)
    if is_over or (not has("change", sentence) and (has("past", clause) or made_present)):
        return Doubt("the quoted words are about the past", questions.NOW)
    return None


def _past_verbs(text: str) -> set[str]:
    """After "is" or "has", a word in "-ed" is no past tense."""
    if words("is|are|am|be|been|gets?|has|have").search(text):
        return set()
    return {stem(word) for word in keywords(text) if word.endswith("ed")}
