"""Alembic's entry point. factstore runs it on opening a store, and passes the connection."""

from alembic import context

from factstore.storage.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
