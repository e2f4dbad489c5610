"""Checks that words which were said were also meant as the claim takes them."""

import re

from factstore.text.claims import clauses, denied, is_negative, names, opposed, roots, sentences, share, stems
from factstore.text.cues import cue, has, words
from factstore.text.likeness import swaps_roles
from factstore.verify.grounds import Grounds

_OPTION = re.compile(
    r"(?:^|(?<=[\s*#(]))(?:option )?([1-9A-D])(?=\**[.:)]\**\s)", re.IGNORECASE | re.MULTILINE
)
_PICK = re.compile(
    r"^\W*([1-9a-d])(?:\s*$|[.,)]| then| please| it is)|\b(?:options?|go with) ([1-9a-d])\b", re.IGNORECASE
)
_SHORT_MESSAGE = 400  # characters; a reply to a longer one may be about another part of it


def flipped(grounds: Grounds) -> str | None:
    claim, said = grounds.claim, grounds.statement
    if grounds.translated:
        return None
    claim_denies = {stem for stretch in denied(claim) for stem in stretch}
    claim_affirms = stems(claim) - claim_denies
    # A paraphrase in another language may deny with a word that is not in the table.
    verbatim = not grounds.foreign or share(stems(claim), stems(grounds.message)) > 0.8
    # "Only X" and "not unless X" say the same, and so do "Y is gone" and "replaces Y".
    reframed = words("only|unless|except|otherwise|until").search(f"{claim} {grounds.best_sentence}") or has(
        "change", claim
    )
    for stretch in denied(grounds.best_sentence) if verbatim and not reframed else ():
        only_denied = sum(root[:5] == stretch[0] for root in roots(said)) == 1
        taken_up = stretch[0] in claim_affirms and share(set(stretch), claim_affirms) > 0.5
        if only_denied and taken_up and claim_denies <= stems(said) - set(stretch):
            return "it affirms what the quoted words deny"
    main = words("rather than|instead of|without").split(clauses(claim)[0])[0]
    head = (
        {stretch[0] for stretch in denied(main)} if not main.lower().startswith(("if ", "when ")) else set()
    )
    affirmed = not is_negative(grounds.lead_up if len(said) < 40 else said) and not _is_question(
        grounds.best_sentence
    )
    if (
        affirmed
        and head & stems(said)
        and not (reframed or grounds.foreign or has("change", said) or has("end", said))
    ):
        return "it denies what the quoted words affirm"
    if (
        opposed(claim, said)
        and is_negative(claim) == is_negative(said)
        and share(stems(claim), stems(said)) > 0.6
    ):
        return "it says the opposite of the quoted words"
    if swaps_roles(claim, grounds.best_sentence):
        return "it has the quoted words the other way round"
    return None


def _is_question(sentence: str) -> bool:
    return sentence.rstrip("\"')* ").endswith(("?", "？")) or (
        has("question", sentence) and sentence[-1] not in ".!"
    )


def only_asked(grounds: Grounds) -> str | None:
    best_sentence = grounds.best_sentence
    if (
        grounds.speaker != "user"
        or not _is_question(best_sentence)
        or has("rhetoric", best_sentence)
        or has("request", best_sentence)
    ):
        return None
    rest = " ".join(sentence for sentence in grounds.sentences if not _is_question(sentence))
    answer = next((piece.text for piece in grounds.after[:1] if piece.message.kind == "prose"), "")
    confirmed = re.match(r"\W*(?:yes|sorry|you['’]re right|my mistake)\b", answer, re.I) and not re.match(
        r"\W*(?:would|should|could|can|will|what)\b", best_sentence, re.I
    )
    if confirmed or share(stems(grounds.claim), stems(rest)) > 0.25 or has("rhetoric", rest):
        return None
    return "the user only asked"


def only_supposed(grounds: Grounds) -> str | None:
    if (
        grounds.speaker == "user"
        and has("supposition", grounds.best_sentence)
        and not has("supposition", grounds.claim)
    ):
        return "the user only supposed it"
    return None


def _is_proposal(grounds: Grounds) -> bool:
    best_sentence = grounds.best_sentence
    return grounds.speaker == "assistant" and (
        has("proposal", best_sentence)
        or (_is_question(best_sentence) and not has("open question", best_sentence))
    )


def _answer(grounds: Grounds) -> bool | None:
    """Whether the user took up what the assistant said. They may ask first, and may take a yes back."""
    piece, _, end = grounds.anchor
    offered = [label.lower() for label in _OPTION.findall(piece.text)]
    option = [label.lower() for label in _OPTION.findall(piece.text[:end])][-1:]
    answer = None
    for n, reply in enumerate(grounds.after[:6], 1):
        if reply.message.role != "user":
            if answer is not None:
                break
        elif (
            (pick := _PICK.search(reply.text))
            and option
            and (label := (pick[1] or pick[2]).lower()) in offered
        ):
            answer = label == option[0]
        elif has("refusal", cue("consent").sub("yes", reply.text[:300], count=1)):
            answer = False
        elif has("consent", reply.text[:300]):
            answer = True
        elif not _is_question(reply.text):
            # People say yes in too many ways to list. It shows in a short reply with no reserve, and work going on.
            going_on = [p.text[:200] for p in grounds.after[n : n + 1] if p.message.kind == "prose"]
            plain = len(reply.text) < 80 and not any(
                has(c, reply.text) for c in ("reserve", "supposition", "request")
            )
            return (
                True if answer is None and plain and going_on and not has("retreat", going_on[0]) else answer
            )
    return answer


def refused(grounds: Grounds) -> str | None:
    if _is_proposal(grounds) and _answer(grounds) is False and not is_negative(grounds.claim):
        return "the user turned that proposal down"
    return None


def only_proposed(grounds: Grounds) -> str | None:
    if grounds.speaker != "assistant":
        return None
    answer = _answer(grounds)
    contradicted = (
        answer is False and grounds.after[0].message.role == "user" and not is_negative(grounds.claim)
    )
    if contradicted and len(grounds.anchor.piece.text) < _SHORT_MESSAGE:
        return "the user disagreed"
    if _is_proposal(grounds) and answer is None and not grounds.foreign:
        return "the assistant proposed it, and the user did not say yes"
    return None


def only_requested(grounds: Grounds) -> str | None:
    best_sentence = grounds.best_sentence
    in_the_past = (
        has("accomplished", grounds.claim) and not grounds.foreign and not has("past", grounds.message)
    )
    if (
        grounds.speaker != "user"
        or not (has("request", best_sentence) or in_the_past)
        or has("norm", grounds.claim)
    ):
        return None
    if (
        has("norm", cue("request").sub("", best_sentence))
        or has("decision", best_sentence)
        or is_negative(grounds.claim)
    ):
        return None
    for reply in (piece.text for piece in grounds.after if piece.message.kind == "prose"):
        if any(has("completion", reply[a:b]) and not has("setback", reply[a:b]) for a, b in sentences(reply)):
            return None
    return "the user asked for it, and nobody said that it was done"


def chatter(grounds: Grounds) -> str | None:
    return "it tells of the conversation, and not of the project" if has("chatter", grounds.claim) else None


def passing(grounds: Grounds) -> str | None:
    best_sentence = grounds.best_sentence
    if has("passing", best_sentence) and not any(
        has(name, best_sentence) for name in ("norm", "rule", "decision", "change")
    ):
        return "it was meant for the moment"
    if grounds.speaker == "assistant" and has("narration", best_sentence):
        return "the assistant only said what it was about to do"
    return None


def _mentions(fact: str, text: str) -> set[str]:
    """The fact's stems that the text has. Initials stand for the names that they are of."""
    spelled = [
        m[0]
        for m in re.finditer(r"[A-Z][a-z]+(?: [A-Z][a-z]+)+", fact)
        if "".join(w[0] for w in m[0].split()) in names(text)
    ]
    return stems(fact) & stems(" ".join([text, *spelled]))


def not_repeated(grounds: Grounds) -> str | None:
    if grounds.translated:
        return None
    shared = _mentions(grounds.claim, grounds.statement)
    if not shared or (
        len(shared) < 2
        and share(stems(grounds.claim), shared) < 0.2
        and not has("lasting", grounds.best_sentence)
    ):
        return "the quoted words are about something else"
    if (
        has("change", grounds.best_sentence)
        and share(stems(grounds.claim), shared) < 1
        and not has("change", grounds.claim)
    ):
        return "the quoted words tell of a change"
    return None


def not_ended(grounds: Grounds) -> str | None:
    if not grounds.translated and not _mentions(grounds.claim, grounds.lead_up):
        return "the quoted words are about something else"
    if not grounds.foreign and (not has("end", grounds.message) or has("lasting", grounds.statement)):
        return "nobody said that it has ended"
    if _is_proposal(grounds) and not _answer(grounds):
        return "the assistant proposed it, and the user did not say yes"
    return None


def misaimed(grounds: Grounds) -> bool:
    """Whether the superseded fact seems to be about something else than the new text."""
    if grounds.translated:
        return False
    old, told = grounds.old, f"{grounds.claim}\n{grounds.statement}"
    shared = _mentions(old, f"{told}\n{grounds.lead_up}" if len(grounds.lead_up) < _SHORT_MESSAGE else told)
    subject = {root[:5] for root in roots(cue("negation").sub("", old))[:1]}
    on_topic = subject <= shared or len(shared) >= 2 or bool(shared & stems(" ".join(names(old))))
    # Read out of order, it is the stored fact that tells of the change.
    said_at = grounds.quote.piece.message.said_at
    latest = (
        old if any(fact.content == old and fact.said_at > said_at for fact in grounds.window.facts) else ""
    )
    changed = (
        grounds.foreign
        or has("change", f"{told}\n{latest}")
        or has("end", told)
        or is_negative(old) != is_negative(told)
    )
    return not (len(shared) >= 4 or share(stems(old), shared) >= 0.5 or (on_topic and changed))
