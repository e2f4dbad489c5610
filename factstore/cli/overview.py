"""Commands that show what a store has seen."""

from factstore.cli.common import Call, command


@command("episodes")
def episodes(call: Call) -> None:
    """Tell what happened in each session, newest first."""
    call.show(call.open().episodes(), empty="No episodes.")


@command("sessions --json")
def sessions(call: Call) -> None:
    """List the stored conversations, newest first."""
    call.show(call.open().sessions(), empty="No sessions.")


@command("status")
def status(call: Call) -> None:
    """Show whether it is working: counts, pending work and the last run."""
    call.show(call.open().status())
