"""Sending simulated people through the store, on a clock of their own."""

from collections.abc import Iterator
from datetime import UTC, datetime
from secrets import token_urlsafe
from typing import Literal

from sqlalchemy import func, select

from study.answers import Answer, check_answer, effect_of
from study.people.answering import Person
from study.people.decisions import Habits
from study.run import Run
from study.store.enrolment import Arrival, enrol
from study.store.recording import record
from study.store.schema import participants
from study.store.studies import StoredStudy
from study.version import Version

# Fixed, so that a seed fixes the export, and past, so that dropouts have timed out by now.
FIRST_ARRIVAL = datetime(2021, 1, 4, 9, tzinfo=UTC).timestamp()
ARRIVAL_GAP_S = 120

Ending = Literal["usable", "failed_catch", "screened_out", "dropped_out"]


def arrive(study: StoredStudy, version: Version, count: int, seed: int) -> Iterator[Ending]:
    """Enrol and record `count` people, one after another."""
    habits = Habits(version.study)
    with study.database.reading() as connection:
        query = select(func.count()).select_from(participants)
        earlier = connection.scalar(query.filter_by(study=study.name, mode="simulated")) or 0
    for place in range(earlier, earlier + count):
        now = FIRST_ARRIVAL + place * ARRIVAL_GAP_S
        run = enrol(study, version, Arrival(token_urlsafe()), "simulated", now=now)
        answers = Person(habits, run, seed).answers()
        for answer in answers:
            check_answer(run, answer)
        now += sum(answer.rt_ms for answer in answers) / 1000
        record(study.database, [(run, answer) for answer in answers], now=now)
        yield ending(run, answers)


def ending(run: Run, answers: list[Answer]) -> Ending:
    effects = [effect_of(run, answer) for answer in answers]
    status = effects[-1].status if effects else "active"
    if status != "completed":
        return "screened_out" if status == "screened_out" else "dropped_out"
    missed = sum(effect.catch_missed for effect in effects)
    return "failed_catch" if missed > run.version.study.cleaning.max_catch_missed else "usable"
