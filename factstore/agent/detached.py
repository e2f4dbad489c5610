"""Starts a hook in a process of its own, which goes on after the agent has ended."""

import os
import subprocess
import sys
from pathlib import Path

from factstore.project.places import PROGRAM

DETACHED = "FACTSTORE_DETACHED"  # is set in such a process. No agent waits for it, so it may take its time


def start(arguments: list[str], *, db: str | None, cwd: Path | None = None, payload: bytes = b"") -> None:
    """Run `factstore hook` with the arguments, and with the payload as its input."""
    flags = 0
    if (
        sys.platform == "win32"
    ):  # which has no sessions. A console of its own keeps the agent's Ctrl-C from it
        flags = subprocess.CREATE_NO_WINDOW
    where = {"FACTSTORE_DB": db} if db else {}  # a URL's password must not show among the processes
    process = subprocess.Popen(
        [*PROGRAM, "hook", *arguments],
        env=os.environ | where | {DETACHED: "1"},
        cwd=cwd,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(payload)
