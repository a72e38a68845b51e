"""Erasure, the only deletion. A stub stays, to block a second run and discard late retries."""

from typing import Literal

from sqlalchemy import Connection, select

from study.run import ERASED
from study.store.database import Database
from study.store.schema import answers, participants, recruiter_ids


def erase(database: Database, participant: int, status: Literal["withdrawn", "erased"]) -> None:
    """Remove a person's answers for good, at their own wish or the researcher's."""
    with database.writing() as connection:
        # The update comes first: its lock keeps out an answer that is on its way.
        connection.execute(
            participants.update()
            .where(participants.c.id == participant, participants.c.status.not_in(ERASED))
            .values(status=status, catch_missed=0, automated=False)
        )
        connection.execute(answers.delete().filter_by(participant=participant))
        forget_paid_and_erased(connection)
    if database.is_sqlite:
        # `secure_delete` blanks the pages, but the log still holds their earlier copies.
        with database.write_turn, database.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def forget_paid_and_erased(connection: Connection) -> None:
    """Keep an erased person's recruiter ID only until it is on each payment file it is due on."""
    erased = select(participants.c.id).where(participants.c.status.in_(ERASED))
    owed_no_bonus = erased.where(participants.c.bonus_cents == 0)
    ids = recruiter_ids.c
    connection.execute(
        recruiter_ids.delete().where(
            ids.participant.in_(erased),
            ids.approval_filed_at.is_not(None),
            ids.bonus_filed_at.is_not(None) | ids.participant.in_(owed_no_bonus),
        )
    )
