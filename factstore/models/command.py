"""Any program as a model. It runs with no shell and bounded output, and no process is left behind."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO, NamedTuple

from factstore import environment
from factstore.agents import AGENTS
from factstore.config import Settings
from factstore.models.base import TOO_LONG, Fault, Model, ModelError, Reply, Request, Stopped
from factstore.project.places import INSIDE_MODEL
from factstore.text import command_lines
from factstore.text.normalise import shorten

_MAX_OUTPUT = 8_000_000  # bytes
_GRACE_SECONDS = 1.0  # between SIGTERM and SIGKILL
_POLL_SECONDS = 0.01
# With these, an agent started from inside another one refuses to run, or joins that one's session.
_SESSION_VARIABLES = tuple(prefix for agent in AGENTS.values() for prefix in agent.session_variables)


class Finished(NamedTuple):
    status: int
    stdout: str
    stderr: str

    def summary(self) -> str:
        return f"exit status {self.status}: {self.stderr[-300:] or self.stdout[-300:]}"


class Program(Model):
    """What `command:` and the agents' command lines share."""

    def variables(self) -> dict[str, str]:
        """Return the program's environment."""
        variables = environment.variables(self.settings.env)
        return {name: value for name, value in variables.items() if not name.startswith(_SESSION_VARIABLES)}

    def find(self, program: str) -> str:
        """Return the program's absolute path, or raise ModelError."""
        if path := shutil.which(program, path=self.variables().get("PATH")):
            return os.path.abspath(path)
        raise ModelError(f"{self.name} needs the program `{program}`, which is not on the PATH.")

    def failure(self, message: object) -> ModelError:
        fault: Fault = "too-long" if TOO_LONG.search(str(message)) else "fatal"
        error = ModelError(f"{self.name} failed: {shorten(str(message), 300)}", fault)
        error.details = str(message)
        return error

    def run(self, argv: Sequence[str], prompt: str, request: Request, cwd: str | None = None) -> Finished:
        """Run the program until it exits, prints too much, is late or is cancelled."""
        # Files, unlike pipes, cannot block or be held open by a grandchild.
        with (
            tempfile.TemporaryFile() as stdin,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            stdin.write(prompt.encode())
            stdin.seek(0)
            try:
                child = subprocess.Popen(
                    argv,
                    stdin=stdin,
                    stdout=out,
                    stderr=err,
                    cwd=cwd,
                    env={**self.variables(), INSIDE_MODEL: "1"},
                    start_new_session=True,
                )
            except OSError as error:
                raise ModelError(f"Cannot run {argv[0]} for {self.name}: {error.strerror}.") from error
            try:
                while child.poll() is None and _size(out) + _size(err) <= _MAX_OUTPUT:
                    if request.cancel.is_set() or request.seconds_left() <= 0:
                        break
                    time.sleep(_POLL_SECONDS)
                status = child.poll()
            finally:
                _end(child)
            stdout, stderr = _text(out), _text(err)
            printed = shorten(f"{stdout[-200:]} {stderr[-200:]}", 400)
            so_far = f" It had printed: {printed}" if printed else ""
            if _size(out) + _size(err) > _MAX_OUTPUT:
                raise ModelError(
                    f"{self.name} printed over {_MAX_OUTPUT:,} bytes, and was ended.{so_far}", "refused"
                )
        if status is not None:
            return Finished(status, stdout, stderr)
        if request.cancel.is_set():
            raise Stopped(f"Cancelled.{so_far}")
        raise ModelError(f"{self.name} did not answer in time, and was ended.{so_far}", "late")


class Command(Program):
    """`command:ARGV`, which gets the prompt on standard input and prints the reply."""

    def __init__(self, spec: str, settings: Settings) -> None:
        try:
            self._argv = command_lines.split(spec.partition(":")[2])
        except ValueError as error:
            raise ModelError(f"The model's command cannot be read: {error}.") from error
        super().__init__(f"command:{Path(self._argv[0]).name}", settings)  # its arguments may hold a key
        self.address = shlex.join(self._argv)

    def check(self) -> None:
        self.find(self._argv[0])

    def complete(self, request: Request) -> Reply:
        done = self.run(self._argv, "\n\n".join(message["content"] for message in request.messages), request)
        if done.status:
            raise self.failure(done.summary())
        return Reply(done.stdout, self.name)


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(_MAX_OUTPUT).decode("utf-8", "replace")


def _end(child: "subprocess.Popen[bytes]") -> None:
    """End the child's whole process group, which may outlive the child."""
    if os.name == "posix":
        deadline = time.monotonic() + _GRACE_SECONDS
        alive = _signal_group(child.pid, signal.SIGTERM)
        while alive and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            child.poll()
            alive = _signal_group(child.pid, 0)
        if alive:
            _signal_group(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()


def _signal_group(group: int, number: int) -> bool:
    """Send the signal, and return whether the group still exists."""
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):  # macOS raises the second for a group of zombies
        return False
    return True
