import hashlib

from factstore.errors import BadInputError

LONGEST_NAME = (
    250  # characters of a scope or a session: an entry of PostgreSQL's indexes holds about 2,700 bytes
)


def storable(text: str) -> str:
    """Without what a database refuses (NUL, lone surrogates), and with one kind of line end."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "").replace("\r\n", "\n")


def session_name(name: object) -> str:
    if len(str(name)) > LONGEST_NAME:
        raise BadInputError(
            f"A session's name has at most {LONGEST_NAME} characters. Shorten {str(name)[:40]!r}…."
        )
    return storable(str(name))


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, width: int) -> str:
    """One line of at most `width` characters, cut between words where there are any."""
    text = one_line(text[: width * 8])
    if len(text) <= width:
        return text
    space = text.rfind(" ", width // 2, width)
    return text[: space if space > 0 else width - 1] + "…"


def digest(*parts: object) -> str:
    joined = "\x1f".join(map(str, parts))
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
