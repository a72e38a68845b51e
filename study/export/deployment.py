"""Reading a deployment study's events, survey scores and labels out of the database."""

from datetime import UTC, datetime

import pandas as pd
from sqlalchemy import select

from study.collected import Collected
from study.definition import Study
from study.errors import InputError
from study.events import COLUMNS
from study.store.analysts import invitations, pseudonym_key
from study.store.events import OWN_VISITS, first_stored, recorded_labels
from study.store.schema import events
from study.store.studies import StoredStudy
from study.variables import scales

ROWS_AT_ONCE = 50_000


def collected(stored: StoredStudy, study: Study) -> Collected:
    if study.deployment is None:
        raise InputError(f"The study {study.name} has no [deployment] section, so it has no log.")
    log = event_table(stored)
    own = (log.pop("source") == OWN_VISITS) & (not study.deployment.count_own_visits)
    people = invitations(stored)
    scored = scales(study)
    invited = pd.DataFrame(
        [(each.name, each.status, *map(each.scores.get, scored)) for each in people],
        columns=["analyst", "status", *scored],
    )
    labels = pd.DataFrame(
        [row[:4] for row in recorded_labels(stored).values()],
        columns=["case", "label", "analyst", "time"],
    )
    return Collected(
        launch=study.deployment.launch or datetime.fromtimestamp(first_stored(stored), UTC),
        key=pseudonym_key(stored),
        events=log[~own],
        own_visits=int(own.sum()),
        invited=invited.astype(
            {"analyst": "str", "status": "str"} | dict.fromkeys(scored, "float")
        ),
        labels=labels.assign(time=as_times(labels["time"])),
    )


def event_table(stored: StoredStudy) -> pd.DataFrame:
    fields = events.c["time", "case_name", "analyst", "action", "value", "event_id", "source"]
    query = select(*fields).filter_by(study=stored.name).execution_options(yield_per=ROWS_AT_ONCE)
    names = [*COLUMNS, "id", "source"]
    kinds = dict.fromkeys(names, "str") | {"time": "float"}
    with stored.database.reading() as connection:
        parts = [
            pd.DataFrame(map(tuple, rows), columns=names).astype(kinds)
            for rows in connection.execute(query).partitions()
        ]
    table = pd.concat(parts or [pd.DataFrame(columns=names).astype(kinds)], ignore_index=True)
    return table.assign(time=as_times(table["time"]))


def as_times(seconds: pd.Series) -> pd.Series:
    microseconds = (seconds.astype("float") * 1e6).round().astype("int64")
    return pd.to_datetime(microseconds, unit="us", utc=True)
