"""Filling an empty folder with a study of a table, or of mail."""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stimuli.advisers import Adviser, ModelAdviser
from stimuli.build import ESTIMATOR_FILE, build
from stimuli.cases.reading import refuse_excess
from stimuli.columns import ColumnAdviser
from stimuli.drafting import roles
from stimuli.drafting.draft import Draft
from stimuli.drafting.sizing import sized
from stimuli.estimators import adopt, check_estimator
from stimuli.items import ItemTable, items_table, load_items, read_items
from stimuli.mail import import_mail
from stimuli.mail.rules import RULES
from stimuli.paths import inside
from stimuli.pictures import check_pictures
from stimuli.probing import Classifier
from stimuli.records import record
from study.errors import InputError
from study.spreadsheets import write_csv
from study.tables import find_column

ITEMS_FILE = "items.csv"
UNREADABLE_FILE = "unreadable.txt"
MOST_NAMED = 20
MAIL_SHOWN = {"sender": "From", "subject": "Subject"}


@dataclass(frozen=True)
class OwnModel:
    """Where advice comes from, if not from a forest fitted here."""

    family: str | None = None
    estimator: Classifier | None = None
    training: pd.DataFrame | None = None
    prediction: str | None = None
    weights: str | None = None
    confidence: str | None = None

    def settings(self) -> dict[str, str | bool]:
        if self.estimator is not None:
            return {"family": "estimator"}
        if not self.prediction:
            return {"family": self.family or "random_forest"}
        columns = {"prediction": self.prediction, "weights": self.weights or "weight_{feature}"}
        return {
            "family": "columns",
            **columns,
            **({"confidence": self.confidence} if self.confidence else {}),
        }


def from_table(
    folder: Path, name: str, source: Path | pd.DataFrame, label: str, model: OwnModel
) -> None:
    draft, table = table_draft(folder, name, source, label, model)
    items = read_items(draft.study(), table)
    roles.tell_kinds(items)
    _copy_pictures(source.parent if isinstance(source, Path) else Path(), folder, items)
    _write(folder, roles.with_columns_shown(draft, items), items, model)


def table_draft(
    folder: Path,
    name: str,
    source: Path | pd.DataFrame,
    label: str,
    model: OwnModel,
    *,
    for_viewer: bool = False,
) -> tuple[Draft, pd.DataFrame]:
    """Copy the table in and find each column's role."""
    if isinstance(source, pd.DataFrame):
        file = ITEMS_FILE
        write_csv(source.rename(columns=str), folder / file)
        table = items_table(folder / file)
    else:
        table, file, home = items_table(source), source.name, source.parent
        # The file is kept as it is. A name such as book.xlsx#Sheet picks a sheet of it.
        real = file if source.exists() else file.rpartition("#")[0]
        shutil.copyfile(home / real, folder / real)
    if for_viewer:
        table = table.loc[:, ~table.columns.str.startswith("evidence_")]
    label = find_column(table, label)
    options, spellings = roles.options_of(table, label)
    draft = Draft(name, file, label, options, {}, label_values=spellings, model=model.settings())
    draft = roles.with_roles(draft, table, _given_features(draft, table, model))
    if for_viewer:
        refuse_excess(len(table), len(draft.features))
    if model.prediction:
        draft = roles.with_weights_side(draft, table)
    return draft, table


def _given_features(draft: Draft, table: pd.DataFrame, model: OwnModel) -> list[str] | None:
    if model.prediction:
        option = (draft.label_values or draft.options)[0]
        return roles.weighted_columns(table, str(draft.model["weights"]), option)
    if model.estimator is None:
        return None
    check_estimator(model.estimator)
    if hasattr(model.estimator, "feature_names_in_"):
        return [find_column(table, name) for name in model.estimator.feature_names_in_]
    others = [name for name in table.columns if name != draft.label]
    if (count := getattr(model.estimator, "n_features_in_", len(others))) != len(others):
        raise InputError(
            f"The model reads {count} unnamed columns, and the table has {len(others)} besides "
            "the label. Pass exactly its columns, in order, or fit it on a DataFrame."
        )
    return others


def _copy_pictures(home: Path, folder: Path, items: ItemTable) -> None:
    """Copy pictures from beside the table to the same places in the study."""
    check_pictures(home, items)
    names = {items.cell(row, items.settings.picture) for row in range(len(items.ids))} - {""}
    for name in names:
        if Path(name).is_absolute():
            raise InputError(f"The picture {name!r} must be named by its path from {home}.")
        copy = inside(folder, name, items.settings.file)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(inside(home, name, items.settings.file), copy)


def from_mail(folder: Path, name: str, spam: Path, ham: Path, model: OwnModel) -> None:
    log = logging.getLogger("sageadvice")
    table, unreadable = import_mail({"Spam": spam, "Not Spam": ham})
    if unreadable:
        (folder / UNREADABLE_FILE).write_text("\n".join([*unreadable, ""]), encoding="utf-8")
        named = "".join(f"\n  {line}" for line in unreadable[:MOST_NAMED])
        log.warning(
            "%d could not be read; %s lists them.%s", len(unreadable), UNREADABLE_FILE, named
        )
    write_csv(table, folder / ITEMS_FILE)
    draft = Draft(
        name,
        ITEMS_FILE,
        "label",
        ["Spam", "Not Spam"],
        {key: {"name": rule.name, "definition": rule.definition} for key, rule in RULES.items()},
        title="Spam or not spam?",
        id="id",
        show=MAIL_SHOWN,
        is_mail=True,
        model=model.settings(),
    )
    items = load_items(folder, draft.study())
    _write(folder, roles.with_columns_shown(draft, items), items, model)


def _write(folder: Path, draft: Draft, items: ItemTable, model: OwnModel) -> None:
    supplied: Adviser | None = ColumnAdviser(items) if model.prediction else None
    own = None
    if model.estimator is not None:
        fitted = adopt(items, model.estimator, model.training)
        supplied = own = ModelAdviser(fitted, type(model.estimator).__name__)
    draft, items, adviser = sized(draft, items, supplied)
    if own:
        (folder / ESTIMATOR_FILE).write_bytes(record(items, own))
    for file, text in draft.files().items():
        (folder / file).write_text(text, encoding="utf-8")
    # Supplied advice is quick to read, and a build reads it from the files just written.
    if not supplied:
        build(folder, items.study, adviser)
