"""The faults that interrupt an operation. Each strikes at a chosen step, and so does not depend on the machine's speed.

`watching(db, step)` yields where to find the store, and calls `step(name)` before each step that is taken on it.
`strike` is called at the chosen one among those that match `at`. `struck()` records that the fault took effect.
"""

import os
import re
import resource
import signal
import socket
import sqlite3
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

_connect = sqlite3.connect
_CHANGE = re.compile(
    r"\s*(INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|VACUUM|PRAGMA (wal_checkpoint|journal_mode))"
)


class OnSQLite:
    """A step is a statement that locks, changes or commits a file."""

    lock_timeout = None

    def __init__(self, chance, struck):
        self.chance, self.struck = chance, struck

    @contextmanager
    def watching(self, db, step):
        def connect(name, **options):
            connection, is_writing = _connect(name, **options), False

            def trace(statement):
                nonlocal is_writing
                if statement.startswith("BEGIN"):
                    is_writing = "IMMEDIATE" in statement
                if _CHANGE.match(statement) or (is_writing and statement.startswith(("BEGIN", "COMMIT"))):
                    self.file = Path(str(name).removeprefix("file://").partition("?")[0])
                    step(statement.split()[0])

            if "mode=rw" in str(name):
                connection.set_trace_callback(trace)
            return connection

        with patch("sqlite3.connect", connect):
            yield db


class Kill(OnSQLite):
    """Half are at the edge of a transaction. Half come a little after their step, so also within a commit."""

    def __init__(self, chance, struck):
        super().__init__(chance, struck)
        self.at = chance.choice(["BEGIN|COMMIT|VACUUM|PRAGMA", ""])

    def strike(self):
        if self.chance.random() < 0.5:
            os.kill(os.getpid(), signal.SIGKILL)
        signal.setitimer(
            signal.ITIMER_REAL, 10 ** self.chance.uniform(-5, -2.5)
        )  # as abrupt: it has no handler


class FullDisk(OnSQLite):
    """A cap on the size of files stands in, since it needs no privilege. Some disks have room again at once."""

    at = "BEGIN|COMMIT|VACUUM|PRAGMA"

    @contextmanager
    def watching(self, db, step):
        def refused(*_):
            self.struck()
            if recovers:
                resource.setrlimit(resource.RLIMIT_FSIZE, self._limits)

        recovers, self._limits = self.chance.random() < 0.5, resource.getrlimit(resource.RLIMIT_FSIZE)
        signal.signal(signal.SIGXFSZ, refused)
        with super().watching(db, step):
            try:
                yield db
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, self._limits)

    def strike(self):
        wal = Path(f"{self.file}-wal")
        room = (wal.stat().st_size if wal.exists() else 0) + int(2 ** self.chance.uniform(0, 16))
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, self._limits[1]))


class Busy(OnSQLite):
    """Another connection takes the lock, and keeps it for longer than one, two or all of the next writes wait."""

    at, lock_timeout = "BEGIN", 0.01

    @contextmanager
    def watching(self, db, step):
        def count(name):
            if self._other and name == "BEGIN":
                self._refusals -= 1
                if not self._refusals:
                    self._other.close()
            step(name)

        self._other, self._refusals = None, self.chance.choice([1, 2, -1])
        with super().watching(db, count):
            yield db

    def strike(self):
        self._other = _connect(self.file, isolation_level=None, check_same_thread=False)
        self._other.execute("BEGIN IMMEDIATE")
        self.struck()


class DroppedConnection:
    """A proxy before PostgreSQL hangs up. A step is a request, or the answer to a commit that has taken place."""

    lock_timeout = None

    def __init__(self, chance, struck):
        self.struck, self.at = struck, chance.choice(["COMMITTED", ""])
        self._pump = threading.local()

    @contextmanager
    def watching(self, db, step):
        host, port = db.rpartition("@")[2].partition("/")[0].split(":")

        def pump(source, sink, is_request, state):
            self._pump.ends = source, sink
            with suppress(OSError):
                while data := source.recv(65536):
                    if is_request:
                        state["writing"] = b"READ COMMITTED" in data or (
                            state["writing"] and b"BEGIN " not in data
                        )
                        step("REQUEST")
                    elif state["writing"] and data.startswith(b"C\0\0\0\x0bCOMMIT"):
                        step("COMMITTED")
                    sink.sendall(data)
            self._hang_up()

        def serve():
            with suppress(OSError):
                while client := listener.accept()[0]:
                    server, state = socket.create_connection((host, port)), {"writing": False}
                    for way in ((client, server, True), (server, client, False)):
                        threading.Thread(target=pump, args=(*way, state), daemon=True).start()

        with socket.create_server(("127.0.0.1", 0)) as listener:
            threading.Thread(target=serve, daemon=True).start()
            yield db.replace(f":{port}/", f":{listener.getsockname()[1]}/")

    def _hang_up(self):
        for end in self._pump.ends:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def strike(self):
        self.struck()
        self._hang_up()
