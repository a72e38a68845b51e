"""Finding people by the name in an export, or by their ID at the recruiter."""

import re
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Row, Select, select

from study.errors import InputError
from study.run import PAID_MODES, PREFIXES, participant_name
from study.store.enrolment import person_hash
from study.store.schema import participants, recruiter_ids, runs
from study.store.studies import StoredStudy

Person = Row[Any]  # a row of `everyone`
MODES = {prefix: mode for mode, prefix in PREFIXES.items()}


def name_of(person: Person) -> str:
    return participant_name(person.mode, person.number)


def everyone(study: StoredStudy) -> Select[Any]:
    ids = recruiter_ids.c["recruiter_id", "submission_id", "payment"]
    return (
        select(participants, *runs.c["token", "person_hash"], *ids)
        .select_from(participants.join(runs).outerjoin(recruiter_ids))
        .where(participants.c.study == study.name)
    )


def person_named(study: StoredStudy, name: str) -> Person | None:
    found = re.fullmatch(r"([A-Z])([0-9]{1,9})", name.upper())
    if not found or found[1] not in MODES:
        return None
    query = everyone(study).where(
        participants.c.mode == MODES[found[1]], participants.c.number == int(found[2])
    )
    with study.database.reading() as connection:
        return connection.execute(query).first()


def id_hash(study: StoredStudy, recruiter_id: str) -> str:
    """Return the `person_hash` of a paid person, which outlives an erased ID."""
    return person_hash(study, f"id {recruiter_id}", "live")


def find_person(study: StoredStudy, who: str) -> Person:
    who = who.strip()
    with study.database.reading() as connection:
        query = everyone(study).where(runs.c.person_hash == id_hash(study, who))
        by_id = connection.execute(query).first()
    by_name = person_named(study, who)
    if by_id and by_name and by_id.id != by_name.id:
        raise InputError(
            f'"{who}" is both the recruiter ID of {name_of(by_id)} and the name of '
            f"{name_of(by_name)}. Open the one you mean from the dashboard's list of people."
        )
    if person := by_id or by_name:
        return person
    raise InputError(
        f'Nobody in this study is "{who}". Give a name from the export, such as P0007, '
        "or an ID exactly as the recruiter writes it."
    )


def match_paid(study: StoredStudy, ids: Iterable[str]) -> tuple[dict[str, Person], list[Person]]:
    """Return the live and pilot people who have these recruiter IDs, and all the others."""
    with study.database.reading() as connection:
        rows = connection.execute(everyone(study).where(participants.c.mode.in_(PAID_MODES)))
        by_hash = {person.person_hash: person for person in rows}
    matched = {each: found for each in ids if (found := by_hash.pop(id_hash(study, each), None))}
    return matched, sorted(by_hash.values(), key=name_of)
