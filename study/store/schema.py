"""The tables. Times are Unix seconds. A change here needs a revision in `migrations/`."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

REVISION = "0002"

metadata = MetaData()

studies = Table(
    "studies",
    metadata,
    Column("name", Text, primary_key=True),
    Column("state", Text, nullable=False),  # open, paused or closed
    Column("current_version", Integer, nullable=False),
)

secrets = Table(
    "secrets",
    metadata,
    Column("study", ForeignKey("studies.name"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("study", ForeignKey("studies.name"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("digest", Text, nullable=False),
    Column("design", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("content", Text, nullable=False),
)

pictures = Table(
    "pictures",
    metadata,
    Column("study", ForeignKey("studies.name"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

participants = Table(
    "participants",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("study", ForeignKey("studies.name"), nullable=False),
    Column("mode", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("version", Integer, nullable=False),
    Column("design", Text, nullable=False),
    Column("arm", Integer, nullable=False),
    Column("list_index", Integer, nullable=False),
    Column("status", Text, nullable=False),
    Column("progress", Integer, nullable=False),  # the next step to store
    Column("catch_missed", Integer, nullable=False),
    Column("bonus_cents", Integer, nullable=False),
    Column("automated", Boolean, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),
    Column("finished_at", Double),
    # Worked out by the dashboard once the run has stopped, and the progress at which it had.
    Column("flags", Text),
    Column("flags_progress", Integer),
    UniqueConstraint("study", "mode", "number", name="one_participant_per_number"),
)

# Apart from `participants`, whose rows are rewritten with every answer and counted at each arrival.
runs = Table(
    "runs",
    metadata,
    Column("participant", ForeignKey("participants.id"), primary_key=True, autoincrement=False),
    Column("token", Text, nullable=False),
    Column("person_hash", Text, nullable=False),
    Column("proof_hash", Text, nullable=False),
    Column("steps", JSON, nullable=False),
    Index("run_by_token", "token", unique=True),
    Index("run_by_person", "person_hash", unique=True),
)

recruiter_ids = Table(
    "recruiter_ids",
    metadata,
    Column("participant", ForeignKey("participants.id"), primary_key=True, autoincrement=False),
    Column("recruiter_id", Text, nullable=False),
    Column("submission_id", Text),
    Column("payment", Integer),  # the number of the one payment that this person is on
)

payments = Table(
    "payments",
    metadata,
    Column("study", ForeignKey("studies.name"), primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("mode", Text, nullable=False),
    Column("people", Integer, nullable=False),
    Column("bonus_cents", Integer, nullable=False),
    Column("made_at", Double, nullable=False),
    Column("saved_at", Double),  # when its files were known to have reached the researcher
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("study", ForeignKey("studies.name"), primary_key=True),
    Column("token_hash", Text, primary_key=True),
    Column("kind", Text, nullable=False),  # link or session
    Column("expires_at", Double, nullable=False),
)

sign_in_attempts = Table(
    "sign_in_attempts",
    metadata,
    Column("study", ForeignKey("studies.name"), nullable=False),
    Column("source", Text, nullable=False),  # one of 256 buckets, so not an address
    Column("made_at", Double, nullable=False),
)

answers = Table(
    "answers",
    metadata,
    Column("participant", ForeignKey("participants.id"), primary_key=True),
    Column("step", Integer, primary_key=True, autoincrement=False),
    Column("value", JSON(none_as_null=True)),
    Column("rt_ms", Double, nullable=False),
    Column("confidence", Integer),
    Column("hidden", Boolean, nullable=False),
    Column("reloaded", Boolean, nullable=False),
    Column("received_at", Double, nullable=False),
    sqlite_with_rowid=False,
)

events = Table(
    "events",
    metadata,
    Column("study", ForeignKey("studies.name"), primary_key=True),
    Column("digest", Text, primary_key=True),  # of all that it says, so a retry adds nothing
    Column("time", Double, nullable=False),
    Column("case_name", Text, nullable=False),
    Column("analyst", Text),
    Column("action", Text, nullable=False),
    Column("value", Text),
    Column("event_id", Text),
    Column("source", Text, nullable=False),  # a token's name, or the viewer
    Index("events_by_action", "study", "action", "source"),
)

event_tokens = Table(
    "event_tokens",
    metadata,
    Column("study", ForeignKey("studies.name"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("token_hash", Text, nullable=False),
    Column("made_at", Double, nullable=False),
)

analysts = Table(
    "analysts",
    metadata,
    Column("study", ForeignKey("studies.name"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("key", Text),  # in their personal links; none once revoked
    Column("invited_at", Double, nullable=False),
    Index("analyst_by_key", "key", unique=True),
)

casebooks = Table(
    "casebooks",
    metadata,
    Column("study", ForeignKey("studies.name"), primary_key=True),
    Column("version", Integer, nullable=False),
    Column("digest", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
