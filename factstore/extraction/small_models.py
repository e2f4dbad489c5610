"""Makes up for two habits of a small model that fills in the form: it garbles what it rewords, and calls anything a rule."""

from dataclasses import replace

from factstore.actions import Action, Connect, Observe, Supersede
from factstore.apply.applier import Checked
from factstore.extraction.hints import Hint
from factstore.text.claims import sentences, support
from factstore.text.identifiers import spelled_out
from factstore.text.language import language
from factstore.verify.checks import Ruling, check
from factstore.verify.grounds import Doubt
from factstore.verify.questions import KIND, MEANING
from factstore.verify.quotes import letters
from factstore.verify.window import Window

UNMARKED = "nothing in its words marks it as lasting"  # it waits for a Yes
HINTED = "its words only hint that it lasts"  # only a No keeps it out
_MOSTLY = 0.5  # share of a fact's words that its hint has


def _hint_of(ruling: Ruling, hints: list[Hint]) -> Hint | None:
    """Return the weightiest of the hints that the proposal quotes."""
    quote = ruling.evidence.quote if ruling.evidence else ""
    quoted = [letters(quote[start:end]) for start, end in sentences(quote)]
    found = [hint for hint in hints if any(part and part in letters(hint.text) for part in quoted)]
    return max(found, key=lambda hint: hint.weight, default=None)


def _is_garbled(content: str, ruling: Ruling, hint: Hint) -> bool:
    is_a_heading = content[-1:].isalpha()  # such as "Importance of a naming convention"
    if hint.is_plain and (is_a_heading or support(content, hint.text) < _MOSTLY):
        return True
    if (spelled := spelled_out(hint.text)) and not any(name in content for name in spelled):
        return True
    # A longer rewording may name what the sentence only points at. That is worth a judge's look.
    says_more = len(content) > len(hint.text) and language(content) == language(hint.text)
    return not ruling.passes and not (says_more and all(each.question is MEANING for each in ruling.doubts))


def in_the_users_words(checked: Checked, hints: list[Hint], window: Window) -> Checked:
    """Where a rewording is in doubt, propose the user's own sentence in its place."""

    def mended(action: Action, ruling: Ruling) -> tuple[Action, Ruling]:
        hint = _hint_of(ruling, hints)
        is_the_users = ruling.evidence and ruling.evidence.role == "user"
        if not (hint and is_the_users and isinstance(action, Observe | Supersede)):
            return action, ruling
        if not _is_garbled(action.content, ruling, hint):
            return action, ruling
        as_said = replace(action, content=hint.text, quote=hint.text)
        again = check(as_said, window)
        return (as_said, again) if again.passes else (action, ruling)

    return [mended(action, ruling) for action, ruling in checked]


def hold_unmarked(checked: Checked, hints: list[Hint]) -> Checked:
    """The schema asks for an item whatever was said, so let the judge look at all but the plainest rules."""
    linked = {end for link, _ in checked if isinstance(link, Connect) for end in (link.source, link.target)}

    def looked_at(action: Action, ruling: Ruling) -> Ruling:
        if not (ruling.passes and isinstance(action, Observe | Supersede)) or action.ref in linked:
            return ruling
        hint = _hint_of(ruling, hints)
        if hint and hint.is_plain and support(action.content, hint.text) >= _MOSTLY:
            return ruling
        reason = HINTED if hint else UNMARKED
        return Ruling("held", reason, ruling.evidence, (Doubt(reason, KIND),))

    return [(action, looked_at(action, ruling)) for action, ruling in checked]
