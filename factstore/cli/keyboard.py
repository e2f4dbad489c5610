"""Reads a key, or a line of text, at a terminal."""

import os
import sys
from contextlib import suppress

import click

_LONGEST_BURST = 4096  # bytes
_CTRL_D = b"\x04"


def key_after(prompt: str) -> str:
    """Print the prompt and wait for a key. What was typed before is dropped, and a paste comes as one string."""
    if os.name == "nt":
        click.echo(prompt, nl=False)
        return click.getchar()
    import termios
    import tty

    # `click.getchar` would drop a key that comes just after the prompt.
    before = termios.tcgetattr(keyboard := sys.stdin.fileno())
    try:
        tty.setcbreak(keyboard)
        click.echo(prompt, nl=False)
        pressed = os.read(keyboard, _LONGEST_BURST)
    finally:
        termios.tcsetattr(keyboard, termios.TCSADRAIN, before)
    if pressed in (b"", _CTRL_D):
        raise EOFError
    return pressed.decode(errors="replace")


def edited(prompt: str, draft: str) -> str:
    """Read a line that starts as the draft. Without readline, it starts empty."""
    with suppress(ImportError):
        import readline

        readline.set_startup_hook(lambda: readline.insert_text(draft))
    return input(prompt).strip()
