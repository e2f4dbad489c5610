"""Doubts about whether a claim will last, or belongs to the task in hand."""

from factstore.text.claims import is_negative, roots, sentences, substance
from factstore.text.cues import cue, has, words
from factstore.text.dates import stated_dates
from factstore.verify import questions
from factstore.verify.grounds import Doubt, Grounds

_DONE = r"^(?:i(?:['’]ve| have)? )?(?!noted)\w\w+ed|done|now(?![.,])"
_ABOUT_THE_TALK = (
    r"^(?:the )?(?:assistant|(?:user|developer) (?:\w+ed|\w+ly|sa(?:id|ys)|ask\w*|propos\w+|is|will))"
)
_PROGRESS = r"^i \w+ed|(?:tests?|builds?|checks?) (?:\w+ )?(?:passed|failed|succeeded)|\d+ tests"
_ABOUT_TO = r"^(?:\w+,? )?(?:let me|i['’]ll|i will|i['’]m going to)"
_EVENT = r"(?:was|were|ha(?:s|ve) been) (?:\w+ly )?\w+(?:ed|en)"
_WANTS_A_THING = r"^(?:\w+, |now |also |and )?(?:(?:i|we) )?\w+(?<!s) (?:\w+ )?an?"


def only_for_the_moment(grounds: Grounds) -> Doubt | None:
    sentence, claim = grounds.best_sentence, grounds.claim
    lasting = has("general", grounds.statement) or has("norm", sentence)
    if not lasting and (
        has("passing", sentence) or (has("habit", claim) and not has("general", grounds.lead_up))
    ):
        return Doubt("it was said of one occasion", questions.LASTING)
    return None


def only_requested(grounds: Grounds) -> Doubt | None:
    """The claim tells of something as done, and the user only asked for it."""
    claim = grounds.claim
    before, clause, after = grounds.best_sentence.partition(grounds.best_clause or " ")
    is_another_request = has("request", after) and roots(after) and not grounds.shared(after)
    sentence = before + clause if is_another_request else grounds.best_sentence
    if not grounds.by_user or grounds.is_verbatim or has("norm", claim) or is_negative(claim):
        return None
    # "Migrate the bucket" is an order. With a verb such as "use" or "keep", it is a rule.
    order = words(r"^(?:\w+, |now |also )?(\w+)(?<!s)(?<!ed)(?<!ing) (?:the|our|it|this)").search(sentence)
    verb = substance(order[1]) if order else []
    ordered = (
        verb
        and roots(claim)[:1] != verb
        and (verb[0] in roots(claim) or words("was|were|been|now").search(claim))
    )
    if (
        not (ordered or has("request", sentence))
        or has("general", grounds.statement)
        or has("norm", cue("request").sub("", sentence))
    ):
        return None
    if any(_reports_work(piece.text) for piece in grounds.after if not piece.is_typed):
        return None
    return Doubt("the user asked for it, and nobody said that it was done", questions.DONE)


def _reports_work(text: str) -> bool:
    told = (text[start:end] for start, end in sentences(text))
    return any(words(_DONE).search(sentence) and not is_negative(sentence) for sentence in told)


def about_the_conversation(grounds: Grounds) -> Doubt | None:
    claim = grounds.claim
    # If the user speaks of "the assistant" too, it is a part of their project.
    of_the_talk = words(_ABOUT_THE_TALK).search(claim) and not (
        grounds.by_user and words(_ABOUT_THE_TALK).search(grounds.best_sentence)
    )
    if (of_the_talk or words(_PROGRESS).search(claim)) and not has("norm", claim):
        return Doubt("it tells of the conversation, and not of the project", questions.LASTING)
    return None


def only_announced(grounds: Grounds) -> Doubt | None:
    if grounds.anchor.piece.message.kind == "prose" and words(_ABOUT_TO).search(grounds.best_sentence):
        return Doubt("the assistant only said what it was about to do", questions.LASTING)
    return None


def only_progress(grounds: Grounds) -> Doubt | None:
    """The claim says that something was done, and nothing of how things are, why or since when."""
    claim = grounds.claim
    if not words(_EVENT).search(claim) or words("is|are").search(claim) or has("norm", claim):
        return None
    own_work = not grounds.by_user and words(_DONE).search(grounds.best_sentence)
    explains = has("change", claim) or words("because|since|so|over|rather|after").search(claim)
    if own_work or not (explains or grounds.is_verbatim or stated_dates(claim, grounds.said_on)):
        return Doubt("it only reports what was done", questions.KIND)
    return None


def only_a_task(grounds: Grounds) -> Doubt | None:
    """ "Add a search box" is turned into the rule that there should be one."""
    said = grounds.best_sentence
    is_a_rule = (
        is_negative(said)
        or any(has(name, said) for name in ("general", "change"))
        or words("if|when").search(said)
    )
    wanted = words(_WANTS_A_THING).search(said) and not words("^(?:use|keep|is|are)").search(said)
    if grounds.by_user and wanted and not is_a_rule and words("should|needs?|needed").search(grounds.claim):
        return Doubt("it makes a rule of one request", questions.LASTING)
    return None
