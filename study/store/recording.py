"""Storing answers: in order, once each, and never updated."""

import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, select

from study.answers import Answer, Value, effect_of, is_due
from study.run import ERASED, Run, Status
from study.store.database import Database
from study.store.schema import answers, participants

# Locked in the order of their ids, so that two servers cannot deadlock.
LOCK_PEOPLE = (
    select(
        participants.c.id.label("person"),
        *participants.c["status", "progress", "catch_missed", "bonus_cents", "finished_at"],
    )
    .where(participants.c.id.in_(bindparam("ids", expanding=True)))
    .order_by(participants.c.id)
    .with_for_update(key_share=True)
)
UPDATE_PEOPLE = participants.update().where(participants.c.id == bindparam("person"))
INSERT_ANSWERS = answers.insert()


class Receipt(NamedTuple):
    """What became of an answer. Only `stored` changed anything.

    `repeated`: the step already has an answer, which stands.
    `out_of_order`: an earlier step is missing, this one was passed over, or the run has ended.
    `discarded`: the person was erased.
    """

    result: Literal["stored", "repeated", "out_of_order", "discarded"]
    status: Status
    next_step: int
    value: Value = None  # the answer that stands


def record(
    database: Database, entries: Sequence[tuple[Run, Answer]], *, now: float | None = None
) -> list[Receipt]:
    """Commit answers that `check_answer` has passed, from any number of runs, in one go."""
    now = time.time() if now is None else now
    receipts = []
    new: dict[tuple[int, int], dict[str, Any]] = {}
    with database.writing() as connection:
        locked = connection.execute(LOCK_PEOPLE, {"ids": list({run.id for run, _ in entries})})
        people = {row["person"]: dict(row) for row in locked.mappings()}
        for run, answer in entries:
            person, key = people[run.id], (run.id, answer.step)
            if person["status"] == "active" and is_due(run, answer.step, person["progress"]):
                advance(person, run, answer, now)
                new[key] = {"participant": run.id, "received_at": now, **vars(answer)}
                receipts.append(
                    Receipt("stored", person["status"], person["progress"], answer.value)
                )
            else:
                receipts.append(refusal(person, new.get(key) or stored_row(connection, *key)))
        if new:
            connection.execute(INSERT_ANSWERS, list(new.values()))
            connection.execute(UPDATE_PEOPLE, list(people.values()))
    return receipts


def advance(person: dict[str, Any], run: Run, answer: Answer, now: float) -> None:
    effect = effect_of(run, answer)
    person["progress"], person["status"] = effect.next_step, effect.status
    person["catch_missed"] += effect.catch_missed
    person["bonus_cents"] += effect.bonus_cents
    if effect.status == "completed":
        person["finished_at"] = now


def stored_row(connection: Connection, participant: int, step: int) -> dict[str, Any] | None:
    query = select(answers.c.value).filter_by(participant=participant, step=step)
    row = connection.execute(query).mappings().first()
    return None if row is None else dict(row)


def refusal(person: dict[str, Any], standing: dict[str, Any] | None) -> Receipt:
    if standing is not None:
        return Receipt("repeated", person["status"], person["progress"], standing["value"])
    erased = person["status"] in ERASED
    return Receipt("discarded" if erased else "out_of_order", person["status"], person["progress"])
