"""Format 2."""

from alembic import op
from sqlalchemy import Boolean, Column, Text, false

revision = "0002"
down_revision = "0001"

TEXT = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    _track_message_lists()


def _track_message_lists() -> None:
    op.add_column("messages", Column("replaced", Boolean, nullable=False, server_default=false()))
    op.add_column("messages", Column("earlier_marks", TEXT))
    op.create_table(
        "lists",
        Column("scope", TEXT, primary_key=True),
        Column("session", TEXT, primary_key=True),
        Column("last_call", TEXT, nullable=False),
        Column("overlapped", Boolean),
    )
