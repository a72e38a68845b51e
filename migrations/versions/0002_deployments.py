"""Deployment studies: events, their tokens, invited analysts and the viewer's cases."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "events",
        study_key(),
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("case_name", sa.Text, nullable=False),
        sa.Column("analyst", sa.Text),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("value", sa.Text),
        sa.Column("event_id", sa.Text),
        sa.Column("source", sa.Text, nullable=False),
        sa.Index("events_by_action", "study", "action", "source"),
    )
    op.create_table(
        "event_tokens",
        study_key(),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("token_hash", sa.Text, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
    )
    op.create_table(
        "analysts",
        study_key(),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("key", sa.Text),
        sa.Column("invited_at", sa.Double, nullable=False),
        sa.Index("analyst_by_key", "key", unique=True),
    )
    op.create_table(
        "casebooks",
        study_key(),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )


def study_key() -> sa.Column[str]:
    return sa.Column("study", sa.Text, sa.ForeignKey("studies.name"), primary_key=True)
