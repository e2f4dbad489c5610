"""Running a program as a model: no shell, bounded output, and nothing left behind."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from typing import IO, NamedTuple

from factstore.models.base import ModelError, Request, Stopped
from factstore.project.places import INSIDE_MODEL
from factstore.text.normalise import shorten

_MOST_OUTPUT = 8_000_000  # bytes
_GRACE = 1.0  # seconds between SIGTERM and SIGKILL


class Finished(NamedTuple):
    status: int
    stdout: str
    stderr: str


def run(
    name: str,
    argv: Sequence[str],
    prompt: str,
    request: Request,
    env: Mapping[str, str],
    cwd: str | None = None,
) -> Finished:
    """Its streams are files: unlike pipes, they cannot block, or be held open by a grandchild."""
    with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        stdin.write(prompt.encode())
        stdin.seek(0)
        try:
            child = subprocess.Popen(
                argv,
                stdin=stdin,
                stdout=out,
                stderr=err,
                cwd=cwd,
                env={**env, INSIDE_MODEL: "1"},
                start_new_session=True,
            )
        except OSError as error:
            raise ModelError(f"Cannot run {argv[0]} for {name}: {error.strerror}.") from error
        try:
            while child.poll() is None and request.is_wanted() and _size(out) + _size(err) <= _MOST_OUTPUT:
                time.sleep(0.01)
            status = child.poll()
        finally:
            _end(child)
        stdout, stderr = _text(out), _text(err)
        printed = shorten(f"{stdout[-200:]} {stderr[-200:]}", 400)
        so_far = f" It had printed: {printed}" if printed else ""
        if _size(out) + _size(err) > _MOST_OUTPUT:
            raise ModelError(f"{name} printed over {_MOST_OUTPUT:,} bytes, and was ended.{so_far}", "refused")
    if status is not None:
        return Finished(status, stdout, stderr)
    if request.cancel.is_set():
        raise Stopped(f"Cancelled.{so_far}")
    raise ModelError(f"{name} did not answer in time, and was ended.{so_far}", "late")


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MOST_OUTPUT).decode("utf-8", "replace")


def _end(child: "subprocess.Popen[bytes]") -> None:
    """The whole group, which may outlive the child."""
    if os.name == "posix":
        deadline = time.monotonic() + _GRACE
        alive = _signal_group(child.pid, signal.SIGTERM)
        while alive and time.monotonic() < deadline:
            time.sleep(0.01)
            child.poll()
            alive = _signal_group(child.pid, 0)
        if alive:
            _signal_group(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()


def _signal_group(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):  # the second is macOS's word for a group of zombies
        return False
    return True
