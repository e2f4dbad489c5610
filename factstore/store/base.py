"""What the parts of the facade share."""

from factstore.apply import branching
from factstore.project.refs import Refs
from factstore.runtime import Runtime


class HasRuntime:
    _opened: Runtime
    _in_worktree: tuple[Runtime, Refs, Runtime] | None = (
        None  # the last `_runtime`, after what it was made from
    )

    @property
    def _runtime(self) -> Runtime:
        """The runtime for the branch that is checked out now. A store may stay open while that changes."""
        opened, last = self._opened, self._in_worktree
        if (refs := branching.refs_of(opened)) is None:
            return opened
        if last and last[0] is opened and last[1] == refs:
            return last[2]
        is_up_to_date = branching.follow(opened, refs)
        runtime = branching.in_worktree(opened, refs)
        self._in_worktree = (opened, refs, runtime) if is_up_to_date else None
        return runtime


def runtime_of(store: HasRuntime) -> Runtime:
    """For the commands and the integrations, which need more than the public methods."""
    return store._runtime
