"""Tells a sentence that is meant to last from one about the task in hand, by its grammar.

A lasting sentence speaks of a kind of thing ("migrations", "every table"), of a habit, or of a scope beyond the
task. It is asserted, and it can be understood without the conversation. When in doubt, it is not lasting.
"""

import re

from factstore.text.claims import stems
from factstore.text.cues import words

_LONGEST_SENTENCE = 350  # characters
_FEWEST_STEMS = 2

_CLAUSE_BREAK = re.compile(r"[,;:] | [-–—]+ |[—，；]| (?=(?:so|because|since|but|and we) )", re.IGNORECASE)

_OPENING_PLACE = re.compile(r"^(?:in|under|for) (?:\S+/\S*|x+) ", re.IGNORECASE)  # x+: a name in backticks

# Subjects. A noun phrase is a few words, none of which is a pronoun, a conjunction or an auxiliary.
_SMALL_WORD = r"""(?:i|we|you|he|she|it|they|there|this|that|these|those|if|when|what|which|why|how|so|but|because|
    since|then|also|is|are|was|were|be|has|have|had|do|does|did|can|will|should|must|not|\w+n['’]t|let|make|ensure)\b"""
_NOUNS = rf"(?:(?!{_SMALL_WORD})\S+ ){{1,6}}?"
_EVERY = rf"(?:all|every|each) {_NOUNS}(?:(?:we|you) \w+ )?"
_KIND = rf"(?!(?:the|an?|some|any|my|your|both) ){_NOUNS}"  # with no article, it means all of its kind
_PLURAL = rf"{_KIND}(?<=[^s]s )"
_PRESENT = (
    r"(?!(?:\w+[^e]ed|\w{3,}ing|been|had|did|was|were|got|ran|made|saw|seen|found|told|knew|heard)\b)\w+"
)
_PROJECT = "(?:project|repo|repository|codebase|app|team)"
_ALWAYS = "(?:always|never|only ever)"

_CONSTRAINT = words(
    "|".join(
        [
            # An order for all time: "never push to main", "whenever you add a route, test it"
            rf"^(?:you (?:must|should) )?(?:{_ALWAYS}|(?:do not|don['’]?t) ever) (?!mind|the |an? |some){_PRESENT}",
            r"^(?:whenever|(?:every|any) ?time) (?:you|we)|^(?:if|when) you .* you (?:must|have to)",
            # What always holds: "we never squash", "invoices are never deleted"
            rf"^(?:we |{_PLURAL}){_ALWAYS} {_PRESENT}|^{_PLURAL}are {_ALWAYS}|^{_KIND}(?:is always|always \w+s)",
            # A duty. The weaker the verb, the more general its subject has to be.
            rf"^(?:we |you |{_EVERY}|{_NOUNS})must(?! have (?:been|\w+ed))",
            rf"^(?:we |{_NOUNS})(?:should|can|may) (?:{_ALWAYS}|only)|^{_NOUNS}should(?: not|n['’]?t)",
            rf"^{_KIND}(?:should|ha(?:s|ve) to|(?:is|are) (?:supposed|meant) to)",
            rf"^{_EVERY}(?:should|needs?|ha(?:s|ve) to|go(?:es)?|gets?|uses?|lives?)",
            rf"^{_NOUNS}(?:should|needs? to|ha(?:s|ve) to) (?:stay|remain)",
            # A ban or a limit
            r"(?:not|never|n['’]t) (?:allowed|permitted)",
            r"(?:is|are) (?:forbidden|banned|prohibited|off[ -]limits|mandatory|limited to|capped at|pinned)",
            r"^(?:nunca|siempre|niemals)|(?:所有|一律).{0,200}(?:必须|禁止)",
        ]
    )
)
_DECISION = words(
    "|".join(
        [
            # A choice that was made
            r"^we(?:['’]ve| have)? (?:decided|agreed|chose|settled|standardi[sz]ed|switched|moved|migrated|replaced)",
            r"^we(?:['’]re| are) (?:going with|sticking|back (?:on|to))",
            # How things are done: "we use uv", "our currency is the euro", "tests live in spec/"
            r"^we (?:only |don['’]?t |do not |no longer )?(?:use|support|follow|allow|prefer)|^prefer",
            rf"^(?:all )?our {_NOUNS}(?:is|are|uses?)(?! \w+ing)",
            rf"^{_PLURAL}(?:go|live|belong) (?:in|under|through)",
            # A scope beyond the task
            r"from (?:now|here) on|going forward|permanently|by default",
            rf"(?:^|(?:is|are|uses?|go(?:es)?|lives?) .*)(?:everywhere|in this {_PROJECT})",
        ]
    )
)
# The user calls it a rule: "house rule: …", "…, that's policy"
_NORM = "(?:rule|policy|convention|requirement|spec|decision)s?"
_LABEL = words(
    rf"{_NORM}(?: (?:for|from|of|is|here)[^:.]{{0,40}})?(?=: )|(?<=, )(?:that['’]?s (?:\w+ ){{0,2}}{_NORM}|no exceptions|ever)(?=\W*$)"
)
_ABOUT_ONESELF = words(
    r"""^i(?:['’]m| am) (?:married|\w+ years old)|^i (?:live in|work (?:as|at|for)|prefer|always|never)|
    ^my (?:name|wife|husband|partner|son|daughter|birthday|dog|cat)(?:['’]s name)? is"""
)
# What every reply must heed: what a person cannot eat, and how they want to be spoken to.
_BINDS_REPLIES = words(
    r"""^i(?:['’]m| am) (?:allergic|vegan|vegetarian)|^call me|^(?:always|never) (?:answer|reply|respond|call me)|
    ^(?:answer|(?:reply|respond|speak|talk) to) me in (?-i:[A-Z])\w+(?: from now on)?(?=\W*$)"""
)

_QUESTION = words(
    r"^(?:is|are|was|were|does|did|(?:do|have) (?:we|you|i)|should|would|could|can|shall|will|what|which|why|how|who)"
)
_UNSURE = words(
    r"""maybe|perhaps|probably|might|could|would|\w+['’]d|what if|suppose|imagine|let['’]?s say|
    (?:think|thought|guess|feel|wonder)\w*|seems?|looks like|not sure"""
)
_FOR_THE_MOMENT = words(
    r"for (?:now|the moment|a \w+)|(?:right|just) now|this (?:once|time|one)|temporar\w+|today|tonight|tomorrow|yet"
)
_HEARSAY = words(r"says?|said|used to|(?:last|old|previous|other) (?:job|company|project|team)")
_COMPLAINT = words(r"(?:always|never) (?:fail|crash|break|hang|times? out|work|load|finish|forget)\w*")
_TASK = words(
    r"^(?:let['’]?s|add|fix|find|search|check|review|look|update|rename|replace|remove|delete|change|create|implement)"
)
# Words that lean on the conversation. Before a project, "this" does not; nor does "that" between two clauses.
_POINTER = words(
    rf"""^(?:it|they|that|there|i|my)|(?:this|these|those)(?! {_PROJECT})|me|
    (?:do|like|with|to|on|of|for) that|^(?:\S+ ){{1,4}}(?:it|that|them)(?=\W*$)|above|below(?! \d)|again|as well|too$|(?:line |#)\d+"""
)


def section_of(sentence: str, *, flagged: bool = False) -> str | None:
    """Return the section for a lasting statement about a project, which may be "", or None for any other sentence.

    `flagged` says that the user marked it as worth keeping, as with "for the record".
    """
    if not _is_asserted(sentence) or _HEARSAY.search(sentence) or _COMPLAINT.search(sentence):
        return None
    if len(stems(sentence)) < _FEWEST_STEMS:
        return None
    if _LABEL.search(sentence):
        return "Constraints"
    clauses = [clause.strip(" .!") for clause in _CLAUSE_BREAK.split(_OPENING_PLACE.sub("", sentence))]
    if _TASK.search(clauses[0]):  # what follows is a detail of that
        return None
    clauses = [clause for clause in clauses if not _POINTER.search(clause)]
    if any(_CONSTRAINT.search(clause) for clause in clauses):
        return "Constraints"
    if any(_DECISION.search(clause) for clause in clauses):
        return "Decisions"
    return "" if flagged and clauses else None


def personal_section_of(sentence: str, *, flagged: bool = False) -> str | None:
    """The same for what a person says about themselves."""
    if not _is_asserted(sentence):
        return None
    if _BINDS_REPLIES.search(sentence):
        return "Constraints"
    return "" if flagged or _ABOUT_ONESELF.search(sentence) else None


def _is_asserted(sentence: str) -> bool:
    """Whether it is a whole statement, and is neither asked, supposed nor meant for the moment."""
    if len(sentence) > _LONGEST_SENTENCE or sentence.endswith(":") or re.search(r"[?？]\W*$", sentence):
        return False
    return not any(doubt.search(sentence) for doubt in (_QUESTION, _UNSURE, _FOR_THE_MOMENT))
