"""Secrets that a sentence gives away."""

from collections.abc import Iterator
from string import ascii_letters, digits

from factstore.text.secrets.names import Name, Strength
from factstore.text.secrets.values import (
    LONGEST,
    Span,
    compiled,
    is_hash,
    is_literal,
    is_prose,
    whole,
)

_WORD = r"[!#-&*+\--9=?-Z^_a-z~█…](?:[!#-&(-;=?-_a-~█…]{0,298}[!#-&*+\-/-9=@-Z^_a-z~█…])?"
# In a sentence, the last thing before the secret.
_VERB = (
    r"(?i)(?:'s|\b(?:is|was|be|to|now|as|it's|use|using|with|try|are|ist|lautet|es|est|era|är|er|on|jest|je|adalah)"
    r"|[:=：→—–é是为為はがを는은]|è|là|это|->| -)[\s\"'`*“「«]{0,8}\Z"
)
# The rest of the sentence. After a colon, that includes the next line.
_CLAUSE = r"(?![.(\[=/)]|, (?!which|by the way))(?:[^\n.!?;。(){}=█]|[.!?](?=\w| It(?:'s| is) )|(?<=:)\n\n?(?:```\w{0,9}\n)?|\([\w ]{1,30}\)){1,80}+"
_UNLIKE_A_WORD = r"[\d!@#$%^&*]|-[a-z]{1,12}-[a-z]{1,12}-|[A-Z][a-z]?[A-Z][a-z]{1,2}[A-Z]"
_IS_QUOTED = r"""(?: (?:for|of|to|on) [\w -]{1,40}?)?(?: is| was):? ["'“]([^\n"'”]{4,100})["'”]"""
_AS_THE = r"""["'`]? (?:as|is|\(that's|\(this is) (?:the|my|our|your|a|its) (?:\w{1,15} ){0,2}\Z"""
# Words that turn a sentence to something other than the secret itself.
_OTHER_THING = (
    r"(?i)\b(?:commit|hash|hashed|id|sha|branch|version|file|fingerprint|ticket|issue|column|field|stored|encrypted"
    r"|function|method|class|variable|line|port)\b"
)
_WORD_CHARACTERS = ascii_letters + digits + "_-+/.=?~"


def later_in_sentence(name: Name) -> Iterator[Span]:
    """As in "the password for staging is X"."""
    text = name.text
    if not (clause := compiled(_CLAUSE).match(text, name.end)):
        return
    at = name.end
    while sign := compiled(_UNLIKE_A_WORD).search(text, at, clause.end() + 12):
        start = at + len(text[at : sign.start()].rstrip(_WORD_CHARACTERS))
        word = compiled(_WORD).search(text, start, start + LONGEST)
        if not word or word.start() > clause.end():
            break
        gap, at = text[name.end : word.start()], max(word.end(), sign.end())
        introduced = compiled(_VERB).search(gap[-16:]) or (len(gap) < 3 and not gap.isascii())
        if (
            introduced
            and not compiled(_OTHER_THING).search(gap)
            and (name.stands_out(word[0]) or _is_spelt_out(name, gap, word[0]))
        ):
            yield word.start(), whole(text, *word.span())
            return
    quoted = name.strength == Strength.PASSWORD and compiled(_IS_QUOTED).match(text, name.end)
    if quoted and is_literal(quoted[1]) and not is_prose(quoted[1]):
        yield quoted.span(1)


def earlier_in_sentence(name: Name) -> Iterator[Span]:
    """As in "use X as the password"."""
    before = name.before(40)
    has_verb = " as " in before or " is " in before or "that's" in before  # quicker than the pattern
    if has_verb and (verb := compiled(_AS_THE).search(before)):
        end = name.start - len(verb[0])
        last = compiled(r"""(?<![^\s"'`])[^\s"'`]+\Z""").search(name.text, max(0, end - 100), end)
        if last and name.stands_out(last[0]) and not is_hash(last[0]):
            yield last.span()


def _is_spelt_out(name: Name, gap: str, word: str) -> bool:
    """Whether it is a PIN, or words joined to a passphrase, right after "the password is"."""
    is_password = name.strength == Strength.PASSWORD and len(gap) < 9
    return is_password and bool(compiled(r"\d{4,12}|[A-Za-z]+(?:-[A-Za-z]+){3,}").fullmatch(word))
