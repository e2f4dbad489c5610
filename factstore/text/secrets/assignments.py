"""Values that syntax ties to a secret-like name, in code, configuration and commands."""

from collections.abc import Iterator
from typing import NamedTuple

from factstore.text.secrets.names import Name, Strength, strength
from factstore.text.secrets.values import (
    LONGEST,
    Span,
    compiled,
    is_code,
    is_hash,
    is_like_password,
    is_literal,
    is_prose,
    is_random,
    whole,
)

_SPACE = r"[ \t]{0,40}+"
_TYPE = r"(?:\??: ?[&\w][\w.\[\]<>|?&' ]{0,40}?| (?:string|String|text|TEXT|\[\]byte)|\[\d{0,4}\]| \{ get; (?:set; |init; )?\})"
# What comes between a name and its value. The group says what kind of syntax it is.
_LINK = (
    rf"""(?P<field>["']?,?\s{{1,40}}["']?(?i:value|default|content)["']?{_SPACE}[:=]"""  # name="x" value="y"
    rf"""|["'] [^<>\n]{{1,80}}? value=|</(?:key|name)>\s{{0,40}}<(?:string|value)>|" \{{[^{{}}]{{0,200}}?default{_SPACE}=)"""
    r"""|(?P<element>["']?(?: [\w:]{1,30}="[^"\n]{0,60}"){0,3}>\s{0,40}(?:<!\[CDATA\[)?(?=[^<\n]{1,300}\s{0,40}</))"""
    rf"""|(?P<assignment>(?:{_TYPE}{_SPACE}=|["'`\]*]{{0,3}}{_SPACE}(?::=|=>|[?+]=|\|\|=|<-|:-(?! )|[:=：＝]))(?![=:])(?:\*\* |\+(?="))?)"""
    rf"""|(?P<argument>["'\])]{{0,2}}{_SPACE}(?:,|\|\||\?\?|\?:|[=!]==?| or |\)\.\w{{1,20}}\(|\(){_SPACE}(?=@?["']))"""
    rf"""|(?P<space>["'`*]{{0,2}}[ \t]{_SPACE}(?:[|│]{_SPACE})?)"""
)
# A YAML block, a quoted value that a constructor may wrap, or a bare value.
_VALUE = (
    rf"""{_SPACE}(?:[|>][+-]?\r?\n[ \t]{{1,40}}(?P<block>[^\n]{{1,{LONGEST}}})"""
    r"""|(?:\r?\n[ \t]{1,40}(?=["']))?(?:(?:new )?(?:\[\]byte|Secret\w{0,9}|String(?:::from)?|Some|Buffer\.from|\w{1,20}\.(?:of|new|String))\(|\[ ?|\{(?:"value": ?)?|\()?"""
    r"""(?:[bruLN@]?(?P<mark>"{3}|["'`])(?!(?P=mark))|[“‘「])"""
    rf"""(?P<quoted>[^\n]{{1,{LONGEST}}}?)(?(mark)(?P=mark)|[”’」])(?![\w!@#$%^*])"""
    rf"""|["']?(?P<bare>(?:(?!(?:[&,]|; ?)(?:[\w.-]{{1,30}}|\w{{1,15}} [A-Z]\w{{1,15}})=|</|\]\]>)[!#-&(-_a-~\u00c0-\u024f█…]){{1,{LONGEST}}}))"""
)
_OPENERS = {")": "(", "]": "[", "}": "{"}


class _Value(NamedTuple):
    text: str
    quoted: bool
    syntax: str  # the name of a group in _LINK
    link: str  # what stands between the name and the value, with any quote
    after: str


def assigned(name: Name) -> Iterator[Span]:
    link = compiled(_LINK).match(name.text, name.end)
    found = link and compiled(_VALUE).match(name.text, link.end())
    if not link or not found:
        return
    group = str(found.lastgroup)
    start, given, quoted = found.start(group), found[group], group != "bare"
    if not quoted:
        if name.strength < Strength.PASSWORD and len(given) < 12 and given.isalpha() and link[0] != "=":
            return  # a plain word, which is the commonest case
        given = _without_punctuation(given)
        if name.before(1) == ";" and compiled(r"\{.*\d.*\}").fullmatch(given):  # ODBC quotes with braces
            start, given, quoted = start + 1, given[1:-1], True
    end = start + len(given)
    value = _Value(given, quoted, str(link.lastgroup), name.text[name.end : start], name.text[end : end + 40])
    if _is_secret(name, value) and is_literal(given) and (quoted or not is_code(given)):
        yield start, whole(name.text, start, end)


def _without_punctuation(value: str) -> str:
    """Without the commas and closing brackets of the code around it."""
    value = value.rstrip(",;.\\")
    while (last := value[-1:]) in _OPENERS and value.count(last) > value.count(_OPENERS[last]):
        value = value[:-1].rstrip(",;.")
    return value


def _is_secret(name: Name, value: _Value) -> bool:
    if name.strength == Strength.WEAK:
        return _is_key(name, value)
    if value.syntax == "argument" and not name.written.startswith(("set", "with")):
        may_be_field = "," in value.link and compiled(r"[a-z_]+\d").fullmatch(value.text)
        return is_like_password(value.text) and not (may_be_field and value.after[1:2] in ("]", ","))
    if value.syntax == "space" and not _takes_next_word(name, value):
        return name.stands_out(value.text)
    if value.text.isdigit():
        is_pin = name.strength == Strength.PASSWORD or "pin" in name.written.lower()
        return len(value.text) >= (4 if is_pin else 9)
    if is_like_password(value.text):
        return True
    return (
        _are_words_a_token(name, value)
        if name.strength == Strength.TOKEN
        else _are_words_a_password(name, value)
    )


def _is_key(name: Name, value: _Value) -> bool:
    """After a weak name a value must be random, and what looks like a hash needs a further reason."""
    if len(value.text) < 16 or not is_random(value.text):
        return False
    written = name.written.lower()
    return (
        not is_hash(value.text)
        or written in ("auth", "authorization", "x-amz-signature")
        or name.before(1) in ("?", "&")
        or ("sess" in written and value.link == "=")
        or ("key" in written and written not in ("key", "keys"))
    )


def _takes_next_word(name: Name, value: _Value) -> bool:
    is_sql = name.written.isupper() and value.link.endswith("'")
    return is_sql or name.written.startswith("-") or name.written == "requirepass"


def _is_in_environment(name: Name, value: _Value) -> bool:
    return name.written.isupper() and value.link.rstrip("\"'") == "="


def _are_words_a_token(name: Name, value: _Value) -> bool:
    if len(value.text) < 6:
        return False
    if compiled(r"[A-Za-z]{16,}|[a-z]+(?:-[a-z]+){3,}").fullmatch(value.text) and (
        value.quoted or value.text.islower()
    ):
        return True
    if _is_in_environment(name, value) and " " not in value.text:
        return bool(strength(name.written[-6:]))  # not a setting such as TOKEN_STORE
    if value.quoted and "secret" in name.written.lower() and value.syntax == "assignment":
        return len(value.text) > 7 and not is_prose(value.text)
    return value.quoted and any(map(is_random, value.text.split()))


def _are_words_a_password(name: Name, value: _Value) -> bool:
    if value.quoted or value.syntax == "element":
        return not is_prose(value.text)
    is_option = name.written.startswith("-") or name.before(1) in (";", "&", "?")
    if _is_in_environment(name, value) or (is_option and value.link == "="):
        return True
    ends_line = compiled(r"[ \t]*(?:[\r\n#-]|\Z)").match(value.after)
    is_variable = compiled(r".*_|[A-Z]?[a-z]+(?:[A-Z][a-z]+)+$").match(value.text)
    return bool(ends_line and not is_variable and compiled(r"[A-Za-z][\w!@#$%&*-]{3,}").fullmatch(value.text))


def later_arguments(text: str, end: int) -> Iterator[Span]:
    """As in `login("ann", "X")`, and `INSERT INTO users (name, password) VALUES ('ann', 'X')`."""
    after_the_first = r"(?: ?= ?|\)\s{1,9}(?i:values) ?)?\([^,()\n]{1,100},([^\n]{1,200})"
    if call := compiled(after_the_first).match(text, end):
        for literal in compiled(r"""(["'])([^"'\n]{1,200})\1|\)""").finditer(text, *call.span(1)):
            if not literal[2]:
                return
            if is_like_password(literal[2]) and not is_hash(literal[2]):
                yield literal.span(2)


def in_column(name: Name) -> Iterator[Span]:
    """The cells under a heading such as "password", in CSV or a table."""
    if not (right := compiled(r"[\w ,|\t]{0,200}+\r?\n").match(name.text, name.end)):
        return
    left = name.before(200).rpartition("\n")[2]
    separator = left.rstrip(" ")[-1:] or right[0].lstrip(" ")[0]
    if separator not in ",|\t" or not compiled(r"[\w ,|\t]*").fullmatch(left):
        return
    at, column, width = right.end(), left.count(separator), (left + right[0]).count(separator) + 1
    while row := compiled(r"([^\n]{1,500})\n?").match(name.text, at):
        cells = row[1].split(separator)
        if len(cells) == width:
            cell = cells[column].strip(' \r"`')
            if cell.replace("_", "").isalpha() and strength(cell):  # the next heading
                return
            if name.stands_out(cell):
                start = at + sum(map(len, cells[:column])) + column + cells[column].index(cell)
                yield start, start + len(cell)
        elif row[1].strip("-+| "):
            return
        at = row.end()
