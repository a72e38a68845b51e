"""Payments: numbered batches of people, each with an approval list and a bonus list.

Prolific pays a bonus line as often as it is pasted, so a person is on one payment only. A payment
is stored before its files exist, so they can always be had again.
"""

import time
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from study.errors import InputError, listed
from study.run import ERASED, PAID_MODES, Mode
from study.store.erasure import forget_paid_and_erased
from study.store.schema import participants, payments, recruiter_ids
from study.store.studies import StoredStudy

WITH_IDS = participants.join(recruiter_ids)


class Payment(NamedTuple):
    number: int
    mode: Mode
    people: int
    bonus_cents: int
    made_at: float
    saved_at: float | None

    @property
    def bonus(self) -> str:
        return amount(self.bonus_cents)

    def file_name(self, kind: str) -> str:
        return f"payment-{self.number}-{self.mode}-{kind}.txt"


class Lists(NamedTuple):
    approve: list[str]
    bonus: list[str]
    bonus_cents: int

    def texts(self) -> dict[str, str]:
        """Return the content of each file that has any."""
        lists = ("approve", self.approve), ("bonus", self.bonus)
        return {kind: "".join(f"{line}\n" for line in lines) for kind, lines in lists if lines}


def amount(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02d}"


def is_due(study: StoredStudy, mode: Mode) -> ColumnElement[bool]:
    """Being paid and being analysed are separate facts: catch trials play no part here."""
    person = participants.c
    ended = person.status.in_(("completed", *ERASED))
    unfiled = recruiter_ids.c.payment.is_(None)
    return (person.study == study.name) & (person.mode == mode) & ended & unfiled


def on_payment(study: StoredStudy, number: int) -> ColumnElement[bool]:
    return (participants.c.study == study.name) & (recruiter_ids.c.payment == number)


def totals(connection: Connection, test: ColumnElement[bool]) -> tuple[int, int]:
    query = select(func.count(), func.sum(participants.c.bonus_cents)).select_from(WITH_IDS)
    people, cents = connection.execute(query.where(test)).one()
    return people, cents or 0


def owed(study: StoredStudy) -> dict[Mode, tuple[int, int]]:
    """Count the people who are on no payment yet, and their bonuses in cents."""
    with study.database.reading() as connection:
        found = {mode: totals(connection, is_due(study, mode)) for mode in PAID_MODES}
    return {mode: total for mode, total in found.items() if total[0]}


def make_payments(study: StoredStudy) -> list[Payment]:
    """Put everyone who is due on a new payment. A pilot is a study of its own at the recruiter."""
    made = []
    with study.database.writing() as connection:
        study.row(connection, lock=True)
        for mode in PAID_MODES:
            latest = select(func.max(payments.c.number)).filter_by(study=study.name)
            number = (connection.scalar(latest) or 0) + 1
            due = select(participants.c.id).select_from(WITH_IDS).where(is_due(study, mode))
            chosen = recruiter_ids.c.participant.in_(due.correlate(None))
            connection.execute(recruiter_ids.update().where(chosen).values(payment=number))
            people, cents = totals(connection, on_payment(study, number))
            if people:
                made.append(Payment(number, mode, people, cents, time.time(), None))
                connection.execute(payments.insert(), {"study": study.name, **made[-1]._asdict()})
    return made


def every_payment(study: StoredStudy) -> list[Payment]:
    query = select(*payments.c[Payment._fields]).filter_by(study=study.name).order_by("number")
    with study.database.reading() as connection:
        return [Payment(*row) for row in connection.execute(query)]


def find_payment(study: StoredStudy, number: int) -> Payment:
    known = {payment.number: payment for payment in every_payment(study)}
    if number not in known:
        raise InputError(f"There is no payment {number}. Made so far: {listed(known) or 'none'}.")
    return known[number]


def lists_of(study: StoredStudy, payment: Payment) -> Lists:
    """Once a payment was saved, its lists lack anyone who has been erased."""
    query = select(recruiter_ids.c.recruiter_id, participants.c.bonus_cents).select_from(WITH_IDS)
    query = query.where(on_payment(study, payment.number)).order_by(participants.c.number)
    with study.database.reading() as connection:
        rows = connection.execute(query).all()
    return Lists(
        approve=[person for person, _ in rows],
        bonus=[f"{person},{amount(cents)}" for person, cents in rows if cents],
        bonus_cents=sum(cents for _, cents in rows),
    )


def mark_saved(study: StoredStudy, payment: Payment) -> None:
    """Note that the researcher has the files, which frees the IDs of erased people on them."""
    this = payments.update().filter_by(study=study.name, number=payment.number, saved_at=None)
    with study.database.writing() as connection:
        connection.execute(this.values(saved_at=time.time()))
    forget_paid_and_erased(study.database)
