"""Studies, versions, participants and answers."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "studies",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("current_version", sa.Integer, nullable=False),
    )
    op.create_table(
        "secrets",
        sa.Column("study", sa.Text, sa.ForeignKey("studies.name"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "versions",
        sa.Column("study", sa.Text, sa.ForeignKey("studies.name"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("design", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("content", sa.Text, nullable=False),
    )
    op.create_table(
        "pictures",
        sa.Column("study", sa.Text, sa.ForeignKey("studies.name"), primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "participants",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("study", sa.Text, sa.ForeignKey("studies.name"), nullable=False),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("design", sa.Text, nullable=False),
        sa.Column("arm", sa.Integer, nullable=False),
        sa.Column("list_index", sa.Integer, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("progress", sa.Integer, nullable=False),
        sa.Column("catch_missed", sa.Integer, nullable=False),
        sa.Column("bonus_cents", sa.Integer, nullable=False),
        sa.Column("automated", sa.Boolean, nullable=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
        sa.Column("finished_at", sa.Double),
        sa.Column("flags", sa.Text),
        sa.Column("flags_progress", sa.Integer),
        sa.UniqueConstraint("study", "mode", "number", name="one_participant_per_number"),
    )
    op.create_table(
        "runs",
        participant_key(),
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("person_hash", sa.Text, nullable=False),
        sa.Column("proof_hash", sa.Text, nullable=False),
        sa.Column("steps", sa.JSON, nullable=False),
        sa.Index("run_by_token", "token", unique=True),
        sa.Index("run_by_person", "person_hash", unique=True),
    )
    op.create_table(
        "recruiter_ids",
        participant_key(),
        sa.Column("recruiter_id", sa.Text, nullable=False),
        sa.Column("submission_id", sa.Text),
        sa.Column("payment", sa.Integer),
    )
    op.create_table(
        "payments",
        sa.Column("study", sa.Text, sa.ForeignKey("studies.name"), primary_key=True),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("people", sa.Integer, nullable=False),
        sa.Column("bonus_cents", sa.Integer, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("saved_at", sa.Double),
    )
    op.create_table(
        "sign_ins",
        sa.Column("study", sa.Text, sa.ForeignKey("studies.name"), primary_key=True),
        sa.Column("token_hash", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_table(
        "sign_in_attempts",
        sa.Column("study", sa.Text, sa.ForeignKey("studies.name"), nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
    )
    op.create_table(
        "answers",
        participant_key(),
        sa.Column("step", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("value", sa.JSON),
        sa.Column("rt_ms", sa.Double, nullable=False),
        sa.Column("confidence", sa.Integer),
        sa.Column("hidden", sa.Boolean, nullable=False),
        sa.Column("reloaded", sa.Boolean, nullable=False),
        sa.Column("received_at", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )


def participant_key() -> sa.Column[int]:
    owner = sa.ForeignKey("participants.id")
    return sa.Column("participant", sa.Integer, owner, primary_key=True, autoincrement=False)
