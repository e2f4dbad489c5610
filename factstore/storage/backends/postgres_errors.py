"""Turns PostgreSQL's errors into factstore's."""

import re

from sqlalchemy import exc

from factstore.errors import BusyError, FactStoreError, Interrupted, NotFoundError, ReadOnlyError
from factstore.project.locations import Server
from factstore.text.normalise import shorten

# SQLSTATE codes, or their beginnings.
_CONNECTION_LOST = ("08", "57P", "25P03")
_ROLLED_BACK = "40"
_LOCK_TIMEOUT = "55P03"
_NO_PRIVILEGE = "42501"
_READ_ONLY = "25006"
_DISK_FULL = "53100"


def is_outage(error: BaseException) -> bool:
    """Tell whether the connection broke, or the server is going down or coming up."""
    from psycopg import OperationalError  # postgres.py has checked that it is installed

    error = getattr(error, "orig", None) or error
    if code := getattr(error, "sqlstate", None):
        return bool(code.startswith(_CONNECTION_LOST))
    return isinstance(error, OperationalError) and not re.search("authentic|password|not exist", str(error))


def explain(error: BaseException, server: Server, *, was_reached: bool) -> FactStoreError:
    """Return the error to raise in place of the driver's. `was_reached` is false until the store has opened."""
    code = getattr(error, "sqlstate", None) or ""
    cause = shorten(str(error).partition("\n")[0], 300).rstrip(".")
    if isinstance(error, exc.TimeoutError):
        return BusyError(f"All connections to {server} stayed in use. Use fewer threads.")
    if code.startswith(_ROLLED_BACK):
        return Interrupted(
            f"The server gave up a transaction on {server} ({cause}). Nothing of it was written. Try again."
        )
    if is_outage(error) and was_reached:
        return Interrupted(
            f"Lost the connection to {server} ({cause}). A write is there whole or not at all. Try again."
        )
    if not code and not was_reached:
        # A failed connection has no code, so only its message tells.
        kind = NotFoundError if re.search('database ".*" does not exist', str(error)) else FactStoreError
        return kind(
            f"Cannot connect to {server}: {cause}. Check the URL, the password and that the server runs."
        )
    return {
        _LOCK_TIMEOUT: BusyError(f"Another process keeps {server} locked. Try again when it is done."),
        _NO_PRIVILEGE: ReadOnlyError(
            f"The role may not do that in {server} ({cause}). Make it the owner of the schema."
        ),
        _READ_ONLY: ReadOnlyError(f"{server} is read-only ({cause}). Connect to the primary."),
        _DISK_FULL: FactStoreError(f"The disk that holds {server} is full. Free some space and try again."),
    }.get(code, FactStoreError(f"The store {server} failed: {cause}."))
