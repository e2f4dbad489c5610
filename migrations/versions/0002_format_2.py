"""Format 2."""

from alembic import op
from sqlalchemy import Boolean, Column, Text, false, text

from factstore.text.sameness import sameness

revision = "0002"
down_revision = "0001"

TEXT = Text().with_variant(Text(collation="C"), "postgresql")


def upgrade() -> None:
    _track_message_lists()
    _let_case_count_in_code()
    _remember_the_person_profile()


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


def _let_case_count_in_code() -> None:
    """The new keys only tell more texts apart, so no two facts come to share one."""
    connection = op.get_bind()
    rows = connection.execute(
        text("SELECT number, key, content FROM facts WHERE key != id AND content != ''")
    )
    changed = [
        {"number": number, "key": new} for number, key, content in rows if (new := sameness(content)) != key
    ]
    if changed:
        connection.execute(text("UPDATE facts SET key = :key WHERE number = :number"), changed)


def _remember_the_person_profile() -> None:
    """Format 1 did not store the profile, but its sections give it away."""
    op.execute("""
        INSERT INTO state (scope, key, value) SELECT '', 'profile', '"person"'
        WHERE EXISTS (
            SELECT 1 FROM facts WHERE section IN ('Profile', 'Preferences', 'Relationships', 'Plans') AND NOT imported
        ) AND NOT EXISTS (SELECT 1 FROM sessions WHERE scope = 'default' AND cwd IS NOT NULL)
        AND NOT EXISTS (
            SELECT 1 FROM facts WHERE scope = 'default'
            AND section NOT IN ('Profile', 'Preferences', 'Relationships', 'Plans', 'Constraints')
        )""")
