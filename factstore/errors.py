"""The errors that factstore raises. A message is one line that names the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class FactStoreError(Exception):
    """The base of all of factstore's errors."""


class NotFoundError(FactStoreError):
    """The fact, run, session, message, scope, file or store that was named does not exist."""


class BadInputError(FactStoreError):
    """An argument, a setting or a file cannot be used. Nothing was written."""


class BusyError(FactStoreError):
    """Another process or thread kept the store locked for longer than `lock_timeout`. Try again."""


class ReadOnlyError(FactStoreError):
    """The store was opened for reading only, or this user may not write to it."""


class TooNewError(FactStoreError):
    """A newer factstore wrote the store or the export. Upgrade."""


class Interrupted(FactStoreError):
    """The database server broke off a transaction. It was written whole or not at all, and can be tried again."""


class TranscriptError(BadInputError):
    """A file or a list of messages cannot be read as a conversation."""


class UnknownFormat(TranscriptError):
    """The file is in no transcript format that factstore knows."""


class UnfinishedTranscript(TranscriptError):
    """The file is empty or breaks off, as one does while its agent is writing it."""


def how_to_install(extra: str) -> str:
    return f'Install the `{extra}` extra. From a clone of factstore: pip install ".[{extra}]"'


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional feature, so that a missing package names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise FactStoreError(f"This needs {error.name}. {how_to_install(extra)}") from error
