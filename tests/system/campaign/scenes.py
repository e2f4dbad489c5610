"""Where trials take place. A scene is prepared once, and each trial starts from a copy of it, at the same path."""

import multiprocessing
import os
import secrets
import shutil
from functools import cache
from pathlib import Path

from factstore import FactStore
from helpers import run_sql

FORK = multiprocessing.get_context("fork")  # with everything imported, so that a process is cheap
SERVER = os.environ.get("FACTSTORE_TEST_POSTGRES")
_LONGEST = 120  # seconds, after which a process counts as hung


def started(function, *arguments):
    process = FORK.Process(target=function, args=arguments)
    process.start()
    return process


def exit_status(process):
    process.join(_LONGEST)
    if process.is_alive():
        process.kill()
        return "hung"
    return process.exitcode


def _fill_home(like=None):
    """The home holds the store, the global store and the project, which is the current folder."""
    home = Path.home()
    shutil.rmtree(home)
    if like:
        shutil.copytree(like, home)
    (home / "project").mkdir(parents=True, exist_ok=True)
    os.chdir(home / "project")


def empty():
    """Clear the home, and return the path for a store."""
    _fill_home()
    return Path.home() / "memory.db"


class Scene:
    """All that `prepare(db)` leaves, starting from nothing or from the scene `after`. `made` is what it returned."""

    def __init__(self, prepare, after=None):
        self.db = after.enter() if after else empty()
        self.made = prepare(self.db)
        self._kept = shutil.copytree(Path.home(), Path.home().with_name(secrets.token_hex(6)))

    def enter(self):
        _fill_home(self._kept)
        return self.db


@cache
def blank():
    """An empty store, which is quicker to copy than to make."""
    return Scene(lambda db: FactStore(db).close())


class ServerScene(Scene):
    """The store is in a PostgreSQL database of its own."""

    _LIVE = f"campaign_{secrets.token_hex(6)}"

    def __init__(self, prepare):
        url, self._template = f"{SERVER.rpartition('/')[0]}/{self._LIVE}", f"campaign_{secrets.token_hex(6)}"
        self._renew("template0")
        super().__init__(lambda _: prepare(url))
        run_sql(SERVER, f"ALTER DATABASE {self._LIVE} RENAME TO {self._template}")
        self.db = url

    def _renew(self, template):
        run_sql(SERVER, f"DROP DATABASE IF EXISTS {self._LIVE} WITH (FORCE)")
        run_sql(SERVER, f"CREATE DATABASE {self._LIVE} TEMPLATE {template} STRATEGY file_copy")

    def enter(self):
        self._renew(self._template)
        return super().enter()
