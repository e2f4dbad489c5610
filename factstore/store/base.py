"""What the parts of the facade share."""

from factstore.runtime import Runtime


class HasRuntime:
    _runtime: Runtime


def runtime_of(store: HasRuntime) -> Runtime:
    """For the commands and the integrations, which need more than the public methods."""
    return store._runtime
