"""Values that go with a secret-like name, in code, configuration, commands and sentences."""

import re
from collections.abc import Iterator
from string import ascii_letters, digits
from typing import NamedTuple

from factstore.text.secrets.names import FOREIGN_PASSWORDS, FOREIGN_TOKENS, TRIGGERS, Strength, strength
from factstore.text.secrets.values import (
    Finder,
    Span,
    compiled,
    is_code,
    is_hash,
    is_like_password,
    is_literal,
    is_random,
)

_LONGEST = 300  # characters of a value that are judged. A longer one is still taken whole.
_SPACE = r"[ \t]{0,40}+"
_TYPE = r"(?:\??: ?[&\w][\w.\[\]<>|?&' ]{0,40}?| (?:string|String|text|TEXT|\[\]byte)|\[\d{0,4}\])"
# What comes between a name and its value. The group says what kind of syntax it is.
_LINK = (
    rf"""(?P<field>["']?,?\s{{1,40}}["']?(?i:value|default|content)["']?{_SPACE}[:=]"""  # name="x" value="y"
    rf"""|["'] [^<>\n]{{1,80}}? value=|</(?:key|name)>\s{{0,40}}<(?:string|value)>|" \{{[^{{}}]{{0,200}}?default{_SPACE}=)"""
    r"""|(?P<element>["']?(?: [\w:]{1,30}="[^"\n]{0,60}"){0,3}>\s{0,40}(?:<!\[CDATA\[)?(?=[^<\n]{1,300}\s{0,40}</))"""
    rf"""|(?P<assignment>(?:{_TYPE}{_SPACE}=|["'`\]*]{{0,3}}{_SPACE}(?::=|=>|[?+]=|\|\|=|<-|:-(?! )|[:=：＝]))(?![=:])(?:\*\* |\+(?="))?)"""
    rf"""|(?P<argument>["'\])]{{0,2}}{_SPACE}(?:,|\|\||\?\?|\?:|[=!]==?| or |(?<=\))\.\w{{1,20}}\(|\(){_SPACE}(?=@?["']))"""
    rf"""|(?P<space>["'`*]{{0,2}}[ \t]{_SPACE}(?:[|│]{_SPACE})?)"""
)
_VALUE = (
    rf"""{_SPACE}(?:[|>][+-]?\r?\n[ \t]{{1,40}}(?P<block>[^\n]{{1,{_LONGEST}}})"""
    r"""|(?:\r?\n[ \t]{1,40}(?=["']))?(?:(?:new )?(?:\[\]byte|Secret\w{0,9}|String(?:::from)?|Some|Buffer\.from|\w{1,20}\.(?:of|new))\(|\[ ?|\{|\()?"""
    r"""(?:[bruLN@]?(?P<mark>"{3}|["'`])(?!(?P=mark))|[“‘「])"""
    rf"""(?P<quoted>[^\n]{{1,{_LONGEST}}}?)(?(mark)(?P=mark)|[”’」])(?![\w!@#$%^*])"""
    rf"""|["']?(?P<bare>(?:(?!(?:[&,]|; ?)(?:[\w.-]{{1,30}}|\w{{1,15}} [A-Z]\w{{1,15}})=|</|\]\]>)[!#-&(-_a-~\u00c0-\u024f█…]){{1,{_LONGEST}}}))"""
)
_WORD = r"[!#-&*+\--:=?-Z^_a-z~█…](?:[!#-&(-;=?-_a-~█…]{0,298}[!#-&*+\-/-9=@-Z^_a-z~█…])?"
# In a sentence, the last thing before the secret.
_VERB = (
    r"(?i)(?:\b(?:is|was|be|to|now|as|it's|use|using|with|try|are|ist|lautet|es|est|era|är|er|on|jest|je|adalah)"
    r"|[:=：→—–é是为為はがを는은]|è|là|это|->| -)[\s\"'`*“「«]{0,8}\Z"
)
_CLAUSE = (
    r"(?![.(\[=/,)])(?:[^\n.!?;。(){}=]|[.!?](?=\w)|(?<=:)\n\n?(?:```\w{0,9}\n)?|\([\w ]{1,30}\)){1,80}+"
)
_UNLIKE_A_WORD = r"[\d!@#$%^&*]|-[a-z]{1,12}-[a-z]{1,12}-|[A-Z][a-z]?[A-Z][a-z]{1,2}[A-Z]"
_IS_QUOTED = r"""(?: is| was):? ["'“]([^\n"'”]{4,100})["'”]"""
_AS_THE = r"""["'`]? (?:as|is) (?:the|my|our|your|a|its) (?:\w{1,15} ){0,2}\Z"""
# Words that turn a sentence to something other than the secret itself.
_OTHER_THING = (
    r"(?i)\b(?:commit|hash|hashed|id|sha|branch|version|file|fingerprint|ticket|issue|column|field|stored|encrypted"
    r"|function|method|class|variable|line|port)\b"
)
_NAME_CHARACTERS = ascii_letters + digits + "_-"
_WORD_CHARACTERS = _NAME_CHARACTERS + "+.=?~"
# A name that a dot or a brace follows has no value.
_REST_OF_NAME = r"""[\w-]{0,50}+(?![.;{}/\w-]|\(\))(?=(?P<call>(?: ?= ?|\)\s{1,9}(?i:values) ?)?\()?)"""
_TAKES_LOGIN = r"(?i)(?:auth|authenticate|login|credentials?|connect|connection|password|signin)$"


class _Name(NamedTuple):
    text: str
    start: int
    end: int
    written: str
    strength: Strength

    def before(self, width: int) -> str:
        return self.text[max(0, self.start - width) : self.start]


def _english(text: str, start: int, end: int) -> list[Span]:
    """Widen a trigger to the whole name, and look for its value."""
    if not (rest := compiled(_REST_OF_NAME).match(text, start + 1)):
        return []
    before = text[max(0, start - 60) : start]
    start, end = start - len(before) + len(before.rstrip(_NAME_CHARACTERS)), rest.end()
    written = text[start:end]
    spans = list(_arguments(text, end)) if rest["call"] and compiled(_TAKES_LOGIN).search(written) else []
    if found := strength(
        text[max(0, start - 13) : end] if written.lower() == "key" else written
    ):  # "API key"
        spans += _values(_Name(text, start, end, written, found))
    return spans


def _foreign(found: Strength) -> Finder:
    return lambda text, start, end: _values(_Name(text, start, end, text[start:end], found))


def _values(name: _Name) -> list[Span]:
    if spans := list(_linked(name)):
        return spans
    if name.strength == Strength.WEAK and name.written.lower() != "key":
        return []
    if name.written.isascii() and not name.written.replace(" ", "").replace("_", "").isalpha():
        return []
    return [*(list(_later_in_sentence(name)) or _earlier_in_sentence(name)), *_in_column(name)]


def _linked(name: _Name) -> Iterator[Span]:
    """The value that syntax ties to the name."""
    link = compiled(_LINK).match(name.text, name.end)
    value = link and compiled(_VALUE).match(name.text, link.end())
    if not link or not value:
        return
    group = str(value.lastgroup)
    start, given = value.start(group), value[group]
    if group == "bare":
        given = _without_punctuation(given)
    if (
        name.strength < Strength.PASSWORD
        and group == "bare"
        and len(given) < 12
        and given.isalpha()
        and link[0] != "="
    ):
        return  # the commonest case, and so decided first
    if (
        not (group == "bare" and is_code(given))
        and is_literal(given)
        and _is_secret(name, link, value, given)
    ):
        yield start, _whole(name.text, start, start + len(given))


def _without_punctuation(value: str) -> str:
    value = value.rstrip(",;.\\")
    while value[-1:] in (")", "]", "}") and value.count(value[-1]) > value.count(
        "([{"[")]}".index(value[-1])]
    ):
        value = value[:-1].rstrip(",;.")
    return value


def _is_secret(name: _Name, link: re.Match[str], value: re.Match[str], given: str) -> bool:
    written, syntax, quoted = name.written, link.lastgroup, value.lastgroup != "bare"
    in_environment = written.isupper() and link[0] == "=" and not value[0].startswith(" ")
    if name.strength == Strength.WEAK:
        hash_is_key = (
            name.before(1) in ("?", "&")
            or (link[0] == "=" and "sess" in written.lower())
            or ("key" in written.lower() and len(written) > 4)
        )
        return (
            len(given) >= 16
            and is_random(given)
            and not is_code(given)
            and (hash_is_key or not is_hash(given))
        )
    if syntax == "argument" and not written.startswith(("set", "with")):
        in_list = name.text.startswith(("]", ","), value.end()) and "," in link[0]
        return is_like_password(given) and not (in_list and compiled(r"[a-z_]+\d").fullmatch(given))
    if syntax == "space" and not (
        written.startswith("-")
        or written == "requirepass"
        or (written.isupper() and quoted and value["mark"] == "'")
    ):
        return _stands_out(name, given)
    if given.isdigit():
        return len(given) >= (4 if name.strength == Strength.PASSWORD or "pin" in written.lower() else 9)
    if is_like_password(given):
        return True
    if name.strength == Strength.TOKEN:
        is_phrase = compiled(r"[A-Za-z]{16,}|[a-z]+(?:-[a-z]+){3,}").fullmatch(given) and (
            quoted or given.islower()
        )
        return (
            bool(is_phrase)
            or (len(given) > 5 and " " not in given and in_environment and strength(written[-6:]) > 0)
            or (
                quoted
                and (
                    any(map(is_random, given.split()))
                    or (
                        "secret" in written.lower()
                        and syntax == "assignment"
                        and len(given) > 7
                        and not _is_prose(given)
                    )
                )
            )
        )
    if quoted or syntax == "element":
        return not _is_prose(given)
    if in_environment or (link[0] == "=" and (written.startswith("-") or name.before(1) in (";", "&", "?"))):
        return True
    # A bare word is a password only if it stands alone, and cannot be a variable or a type.
    ends_line = compiled(r"[ \t]{0,40}(?:[\r\n#]|\Z|-)").match(name.text, value.start("bare") + len(given))
    return (
        bool(ends_line and compiled(r"[^\W_][\w!@#$%&*-]{3,}").fullmatch(given))
        and "_" not in given
        and not compiled(r"[A-Z]?[a-z]+(?:[A-Z][a-z]+)+|\d+-[a-z]+").fullmatch(given)
    )


def _is_prose(value: str) -> bool:
    """Whether a quoted value is a label or a message about a password, or the code between two strings."""
    return bool(
        compiled(
            r"(?i)^[\s,)+]|\s$|\b(?:password|token|secret|must|required|invalid|the|not|your)\b.* | .*\b(?:password|token|secret|required|characters)\b"
        ).search(value)
    )


def _stands_out(name: _Name, word: str) -> bool:
    """Whether a word is a secret even with no syntax that says so."""
    if name.strength == Strength.PASSWORD or name.written.lower() in ("pwd", "pass", "secret"):
        return is_like_password(word) and not (is_hash(word) and len(word) == 7)
    if name.strength == Strength.WEAK and (len(word) < 16 or is_hash(word)):
        return False
    return is_random(word) and not is_code(word)


def _later_in_sentence(name: _Name) -> Iterator[Span]:
    """As in "the password for staging is X"."""
    text = name.text
    if not (clause := compiled(_CLAUSE).match(text, name.end)):
        return
    at = name.end
    while sign := compiled(_UNLIKE_A_WORD).search(text, at, clause.end() + 12):
        start = at + len(text[at : sign.start()].rstrip(_WORD_CHARACTERS))
        word = compiled(_WORD).search(text, start, start + _LONGEST)
        if not word or word.start() > clause.end():
            break
        gap, at = text[name.end : word.start()], max(word.end(), sign.end())
        introduced = compiled(_VERB).search(gap[-16:]) or (len(gap) < 3 and not gap.isascii())
        if (
            introduced
            and not compiled(_OTHER_THING).search(gap)
            and (_stands_out(name, word[0]) or _is_spelt_out(name, gap, word[0]))
        ):
            yield word.start(), _whole(text, *word.span())
            return
    quoted = name.strength == Strength.PASSWORD and compiled(_IS_QUOTED).match(text, name.end)
    if quoted and is_literal(quoted[1]) and not _is_prose(quoted[1]):
        yield quoted.span(1)


def _earlier_in_sentence(name: _Name) -> Iterator[Span]:
    """As in "use X as the password"."""
    before = name.before(40)
    if (" as " in before or " is " in before) and (verb := compiled(_AS_THE).search(before)):
        end = name.start - len(verb[0])
        last = compiled(r"""(?<![^\s"'`])[^\s"'`]+\Z""").search(name.text, max(0, end - 100), end)
        if last and _stands_out(name, last[0]) and not is_hash(last[0]):
            yield last.span()


def _whole(text: str, start: int, end: int) -> int:
    """Where a value really ends, if only its beginning was judged."""
    rest = end - start >= _LONGEST - 5 and compiled(r"[^\s\"']*").match(text, end)
    return rest.end() if rest else end


def _is_spelt_out(name: _Name, gap: str, word: str) -> bool:
    """Whether it is a PIN, or words joined to a passphrase, right after "the password is"."""
    is_password = name.strength == Strength.PASSWORD and len(gap) < 9
    return is_password and bool(compiled(r"\d{4,12}|[A-Za-z]+(?:-[A-Za-z]+){3,}").fullmatch(word))


def _arguments(text: str, end: int) -> Iterator[Span]:
    """As in `login("ann", "X")`, and `INSERT INTO users (name, password) VALUES ('ann', 'X')`."""
    if call := compiled(r"""(?: ?= ?|\)\s{1,9}(?i:values) ?)?\([^,()\n]{1,100},([^\n]{1,200})""").match(
        text, end
    ):
        for literal in compiled(r"""(["'])([^"'\n]{1,200})\1|\)""").finditer(text, *call.span(1)):
            if not literal[2]:
                return
            if is_like_password(literal[2]) and not is_hash(literal[2]):
                yield literal.span(2)


def _in_column(name: _Name) -> Iterator[Span]:
    """The cells under a heading such as "password", in CSV or a table."""
    text = name.text
    if name.strength < Strength.TOKEN or not (
        rest := compiled(r"[\w ,|\t]{0,200}\r?\n").match(text, name.end)
    ):
        return
    first = name.before(200).rpartition("\n")[2]
    separator = (first.rstrip(" ") or rest[0].lstrip(" "))[-1 if first.strip(" ") else 0]
    if separator not in ",|\t" or not compiled(r"[\w ,|\t]*").fullmatch(first):
        return
    at, column, width = rest.end(), first.count(separator), (first + rest[0]).count(separator)
    while (row := compiled(r"([^\n]{1,500})\n?").match(text, at)) and not strength(
        row[1].split(separator)[min(column, row[1].count(separator))]
    ):
        cells = row[1].split(separator)
        if len(cells) == width + 1 and _stands_out(name, cell := cells[column].strip(' \r"`')):
            start = at + sum(map(len, cells[:column])) + column + cells[column].index(cell)
            yield start, start + len(cell)
        elif len(cells) != width + 1 and row[1].strip("-+| "):
            return
        at = row.end()


FINDERS: list[tuple[str, Finder]] = [
    *((word, _english) for word in TRIGGERS),
    *((word, _foreign(Strength.PASSWORD)) for word in FOREIGN_PASSWORDS),
    *((word, _foreign(Strength.TOKEN)) for word in FOREIGN_TOKENS),
]
