"""Erasure, the only deletion. A stub stays, to block a second run and discard late retries."""

from typing import Literal

from sqlalchemy import Connection, select

from study.run import ERASED, PAID_MODES
from study.store.database import Database
from study.store.schema import answers, participants, payments, recruiter_ids


def erase(database: Database, participant: int, status: Literal["withdrawn", "erased"]) -> None:
    """Remove a person's answers for good, at their own wish or the researcher's."""
    with database.writing() as connection:
        # The lock keeps out an answer that is on its way.
        locked = select(participants.c.status).filter_by(id=participant)
        before = connection.scalar(locked.with_for_update(key_share=True))
        if before not in ERASED:
            stub = {"status": status, "catch_missed": 0, "automated": False, "flags": None}
            connection.execute(participants.update().filter_by(id=participant).values(stub))
        if before == "screened_out":
            # Nothing is owed to them, and an erased person with an ID goes on the next payment.
            connection.execute(recruiter_ids.delete().filter_by(participant=participant))
        connection.execute(answers.delete().filter_by(participant=participant))
    forget_paid_and_erased(database)


def forget_paid_and_erased(database: Database) -> None:
    """Keep an erased person's recruiter ID only until the researcher has it on payment files.

    Call it after committing an erasure or a saved payment: if both happen at once, the later
    call then sees both.
    """
    person = participants.c
    saved = select(payments).where(
        payments.c.study == person.study,
        payments.c.number == recruiter_ids.c.payment,
        payments.c.saved_at.is_not(None),
    )
    settled = (
        select(person.id)
        .join_from(participants, recruiter_ids)
        .where(person.status.in_(ERASED), saved.exists() | person.mode.not_in(PAID_MODES))
        .correlate(None)
    )
    with database.writing() as connection:
        connection.execute(recruiter_ids.delete().where(recruiter_ids.c.participant.in_(settled)))
    if database.is_sqlite:
        # `secure_delete` blanks the pages, but the log still holds their earlier copies.
        with database.connect() as connection:
            empty_log(connection)


def empty_log(connection: Connection) -> None:
    """Writers wait while this does, so give way to a long reader, such as an export or a backup.

    The log is then written over in the ordinary course of things.
    """
    patience = connection.exec_driver_sql("PRAGMA busy_timeout").scalar()
    connection.exec_driver_sql("PRAGMA busy_timeout=500")
    try:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout={patience}")
