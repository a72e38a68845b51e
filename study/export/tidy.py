"""The tidy tables of one mode, read from one snapshot of the database."""

import pandas as pd

from study.dataset import Dataset, column_type
from study.export.codebook import Entry, codebook
from study.export.rows import Row, answer_rows, participant_row, trial_rows
from study.run import Mode
from study.store.records import every_version, people_in, records_of
from study.store.studies import StoredStudy
from study.version import Version


def dataset_of(study: StoredStudy, mode: Mode, *, recruiter_ids: bool = False) -> Dataset:
    with study.database.reading() as connection:
        versions = every_version(study, connection)
        book = codebook(versions, recruiter_ids=recruiter_ids)
        columns: dict[str, dict[str, list[object]]] = {
            table: {entry.name: [] for entry in book if entry.table == table}
            for table in ("trials", "participants", "answers")
        }
        for record in records_of(connection, people_in(study, connection, mode)):
            taken = study.version(connection, record.person.version).study
            add(columns["participants"], [participant_row(record, taken)])
            add(columns["trials"], list(trial_rows(record, taken)))
            add(columns["answers"], list(answer_rows(record, taken)))
    return Dataset(
        trials=typed(columns["trials"], versions),
        participants=typed(columns["participants"], versions),
        answers=typed(columns["answers"], versions),
        codebook=pd.DataFrame(book, columns=Entry._fields, dtype="str"),
        versions=versions,
        mode=mode,
    )


def add(columns: dict[str, list[object]], rows: list[Row]) -> None:
    for name, column in columns.items():
        column += [row.get(name) for row in rows]


def typed(columns: dict[str, list[object]], versions: list[Version]) -> pd.DataFrame:
    table = {}
    for name, values in columns.items():
        kind = column_type(name, versions)
        plain = pd.Series(values, dtype="str" if kind == "str" else "float64")
        table[name] = plain.astype(pd.api.types.pandas_dtype(kind))
    return pd.DataFrame(table)
