"""How fieldwork is going. Nothing here reads an outcome, or grows with the number of answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from statistics import quantiles
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, case, func, select

from study.run import ERASED, Mode
from study.store.enrolment import is_attentive
from study.store.people import Person
from study.store.records import has_timed_out
from study.store.schema import participants, versions
from study.store.studies import StoredStudy
from study.version import Version

STANDINGS = {
    "usable": "Usable",
    "working": "In progress",
    "timed_out": "Timed out",
    "failed_catch": "Missed catch trials",
    "screened_out": "Failed comprehension",
    "erased": "Withdrawn or erased",
}
ENOUGH_FOR_A_RATE = 10


class Visit(NamedTuple):
    standing: str
    version: int
    arm: int
    list_index: int
    status: str
    progress: int
    started_at: float
    finished_at: float | None


@dataclass(frozen=True)
class Fieldwork:
    """The people of one mode who share a version's quotas."""

    version: Version
    visits: list[Visit]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(visit.standing for visit in self.visits)

    @cached_property
    def by_list(self) -> Counter[tuple[int, int, str]]:
        return Counter((visit.arm, visit.list_index, visit.standing) for visit in self.visits)

    @cached_property
    def by_arm(self) -> list[Counter[str]]:
        arms: list[Counter[str]] = [Counter() for _ in self.version.study.arms]
        for (arm, _, standing), count in self.by_list.items():
            arms[arm][standing] += count
        return arms

    @property
    def places_open(self) -> int:
        """Usable people still needed if all in progress finish. A surplus fills no other arm."""
        target = self.version.study.recruiting.target
        held = [arm["usable"] + arm["working"] for arm in self.by_arm]
        return max(target - sum(held), sum(max(target // len(held) - each, 0) for each in held))

    @property
    def usable_share(self) -> float | None:
        ended = len(self.visits) - self.counts["working"]
        return self.counts["usable"] / ended if ended >= ENOUGH_FOR_A_RATE else None

    @property
    def arrivals_needed(self) -> int | None:
        """Arrivals that would fill the open places, if as many are lost as so far."""
        if not self.usable_share:
            return None
        working = self.counts["working"]
        return ceil(round((self.places_open + working) / self.usable_share - working, 6))

    @cached_property
    def duration_quartiles(self) -> list[float]:
        """In seconds, from consent to the last answer, of everyone who got there."""
        taken = [each.finished_at - each.started_at for each in self.visits if each.finished_at]
        return quantiles(taken, method="inclusive") if len(taken) > 1 else taken * 3


def standing(version: Version) -> ColumnElement[str]:
    """`usable` and `working` are the people who hold a place."""
    person = participants.c
    return case(
        (person.status.in_(ERASED), "erased"),
        (person.status == "screened_out", "screened_out"),
        (has_timed_out(), "timed_out"),
        (~is_attentive(version), "failed_catch"),
        (person.status == "active", "working"),
        else_="usable",
    ).label("standing")


def fieldwork_of(study: StoredStudy, mode: Mode, version: Version) -> Fieldwork:
    query = select(standing(version), *participants.c[Visit._fields[1:]])
    query = query.filter_by(study=study.name, mode=mode, design=version.design)
    with study.database.reading() as connection:
        return Fieldwork(version, list(map(Visit._make, connection.execute(query).all())))


def is_flagged() -> ColumnElement[bool]:
    return (participants.c.flags != "") | participants.c.automated


def page_of_people(
    study: StoredStudy, mode: Mode, version: Version, show: str, *, start: int, size: int
) -> tuple[Sequence[Person], int]:
    """Return some people, newest first, and how many there are. `show` may name a standing."""
    tests = [participants.c.study == study.name, participants.c.mode == mode]
    if show == "flagged":
        tests.append(is_flagged())
    elif show in STANDINGS:
        tests.append(standing(version) == show)
    query = select(participants, standing(version)).where(*tests)
    query = query.order_by(participants.c.number.desc()).offset(start).limit(size)
    with study.database.reading() as connection:
        total = connection.execute(select(func.count()).where(*tests)).scalar_one()
        return connection.execute(query).all(), total


def version_history(study: StoredStudy) -> Sequence[Row[Any]]:
    query = select(*versions.c["number", "design", "created_at"]).filter_by(study=study.name)
    with study.database.reading() as connection:
        return connection.execute(query.order_by(versions.c.number)).all()


def takers(study: StoredStudy) -> Counter[tuple[Mode, int]]:
    """Count the people of each mode and version."""
    group = participants.c.mode, participants.c.version
    query = select(*group, func.count()).filter_by(study=study.name).group_by(*group)
    with study.database.reading() as connection:
        return Counter({(mode, number): n for mode, number, n in connection.execute(query)})


def numbered_version(study: StoredStudy, number: int) -> Version:
    with study.database.reading() as connection:
        return study.version(connection, number)
