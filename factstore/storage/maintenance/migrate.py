"""Runs the migrations. Imported only when a store is new or out of date, since alembic loads slowly."""

import threading

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection

from factstore.project.places import shipped

_alembic = threading.Lock()  # its context is global to the process


def upgrade(connection: Connection) -> None:
    """Bring the schema up to date, inside the caller's write transaction."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(shipped("migrations")).replace("%", "%%"))
    with _alembic:
        command.upgrade(config, "head")
