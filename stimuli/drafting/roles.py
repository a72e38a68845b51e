"""Guessing what each column of a table is for. Every guess is logged, and can be edited."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stimuli.columns import ColumnAdviser, weight_column
from stimuli.drafting.draft import Draft
from stimuli.features import MOST_CATEGORIES, TRUTH, as_numbers
from stimuli.gaps import UNLABELLED
from stimuli.items import ItemTable, numbers_rows, perfect_predictors, read_items
from stimuli.pictures import SUFFIXES
from study.errors import InputError, listed
from study.tables import find_column, levels, sign_of, spelling_key

MOST_OPTIONS = 12
FEWEST_ROWS = 5
MOST_SHOWN = 6
MOST_NAMED = 10
UNTELLING = {"class", "label", "target", "y", "outcome", "result", "category", "truth", "answer"}
NEGATIVE = re.compile(r"(not?|non)\b.*|ham|benign|negative|normal|healthy|legit(imate)?|clean|0|-1")
NAMES_ROWS = re.compile(
    r"(?i:(.*[ _.-])?(id|no\.?|nr|number|code|key|#)|index|row.?(names?)?|unnamed.*)"
    r"|.*(ID|[a-z]Id|[a-z]No|[a-z]Number)|(?i:(case|user|patient|subject|customer|record)id)"
)
MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    rf"(?i)(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){{1,2}}"
    rf"|(?:\d\d?[ -]{MONTH}|{MONTH} \d\d?,?)[ -](?:\d\d){{1,2}})(?:[ T]\d.*)?"
)
KINDS = {"number": "numbers", "yes_no": "yes or no", "category": "categories", "words": "words"}

tell = logging.getLogger("sageadvice").info


def readable(column: str) -> str:
    words = " ".join(column.replace("_", " ").split()) or column
    return words[:1].upper() + words[1:]


def with_unit(table: pd.DataFrame, column: str) -> str:
    """Name a feature. Its values are shown as bare numbers, so the name carries their sign."""
    name, sign = readable(column), sign_of(table, column)
    is_needed = sign and sign not in name and as_numbers(table, column, None) is not None
    return f"{name} ({sign})" if is_needed else name


def options_of(table: pd.DataFrame, label: str) -> tuple[list[str], list[str]]:
    """Return the answers, the positive one first, and the table's spellings if they differ."""
    counts = levels(table, label).value_counts(sort=False)
    for mark in counts.index.intersection(UNLABELLED):
        tell("The label %r is read as missing. If it is a class, add it to `options`.", mark)
        counts = counts.drop(mark)
    values = [str(value) for value in counts.index]
    if not 2 <= len(values) <= MOST_OPTIONS:
        holds = f"{len(values):,} different values"
        if len(values) < 2:
            holds = f"only {values[0]!r}" if values else "nothing"
        raise InputError(
            f"Column {label!r} holds {holds}, and a label needs 2 to {MOST_OPTIONS} classes. "
            "Name the column with each item's true answer."
        )
    if rare := [f"{name!r} ({count})" for name, count in counts.items() if count < FEWEST_ROWS]:
        raise InputError(
            f"Column {label!r} has too few rows of {listed(rare)}. The smallest study needs "
            f"{FEWEST_ROWS} of each class. Add rows, correct the label, or remove the class."
        )
    if len(values) == 2:
        values.sort(key=lambda v: (bool(NEGATIVE.fullmatch(spelling_key(v))), counts[v]))
        if {TRUTH.get(spelling_key(value)) for value in values} == {0, 1}:
            values.sort(key=lambda value: -TRUTH[spelling_key(value)])
            thing = re.sub(r"(?i)^is[ _]", "", label)
            if spelling_key(thing) in UNTELLING:
                tell('The answers are called "Yes" and "No". Give better `options` in study.toml.')
                return ["Yes", "No"], values
            return [readable(thing), f"Not {thing.replace('_', ' ').lower()}"], values
    return values, []


def with_roles(draft: Draft, table: pd.DataFrame, features: Sequence[str] | None) -> Draft:
    """Sort the columns into features, a name, text and a picture, unless `features` are given."""
    supplied = [draft.model.get(key) for key in ("prediction", "confidence")]
    taken = {find_column(table, str(name)) for name in (draft.label, *supplied) if name}
    roles: dict[str, list[str]] = {}
    for column in table.columns:
        if column not in taken and column not in (features or ()):
            roles.setdefault(_role(table, column), []).append(column)
    texts = sorted(roles.get("text", []), key=lambda name: -table[name].str.len().mean())
    names = roles.get("counter", []) + roles.get("name", [])
    names.sort(key=lambda name: not NAMES_ROWS.fullmatch(name))
    unique = [name for name in names if table[name].notna().all() and table[name].is_unique]
    found = {n: {"name": with_unit(table, n)} for n in features or roles.get("feature", [])}
    if features is None:
        # As numbers, their blanks would be filled with that one value.
        found |= {n: {"name": readable(n), "kind": "category"} for n in roles.get("ticks", [])}
        found |= {name: {"kind": "words"} for name in texts[:1]}
        for role, reason in {
            "counter": "only numbers the rows",
            "name": "seldom repeats a value",
            "date": "holds dates",
            "empty": "is empty",
            "constant": "never varies",
        }.items():
            unread = roles.get(role, [])
            for name in unread[:MOST_NAMED]:
                tell("Column %r %s, so the model does not read it.", name, reason)
            if more := unread[MOST_NAMED:]:
                tell("The same goes for %s.", listed(map(repr, more)))
    if not found:
        raise InputError(
            "No column besides the label can be a feature. Add columns of numbers, yes or no, "
            "categories or text."
        )
    return replace(
        draft,
        features=found,
        id=next(iter(unique), None),
        text=next(iter(texts), None),
        show={name: readable(name) for name in texts[1:MOST_SHOWN]},
        picture=next(iter(roles.get("picture", [])), None),
    )


def _role(table: pd.DataFrame, column: str) -> str:
    cells = table[column].dropna()
    distinct = cells.nunique()
    if distinct == 0:
        return "empty"
    if distinct == 1 and len(cells) == len(table):
        return "constant"
    texts = cells.astype("str")
    if texts.iloc[:: 1 + len(texts) // 100].str.fullmatch(DATE).mean() > 0.9:
        return "date"
    if (values := as_numbers(table, column, None)) is not None:
        if distinct == 1:
            return "ticks"
        if numbers_rows(values):
            return "counter"
        serial = distinct * 2 > len(cells) and (values % 1 == 0).all()
        return "name" if serial and NAMES_ROWS.fullmatch(column) else "feature"
    if texts.str.lower().str.endswith(SUFFIXES).mean() > 0.5:
        return "picture"
    if distinct <= MOST_CATEGORIES and distinct * 2 <= len(cells):
        return "feature"
    # Remarks on a few rows are the researcher's, and not for participants.
    is_text = len(cells) * 2 > len(table) and texts.str.count(r"\s+").mean() >= 3
    return "text" if is_text else "name"


def weighted_columns(table: pd.DataFrame, pattern: str, option: str) -> list[str]:
    """Return the columns that have a column of weights."""
    found = [name for name in table.columns if weight_column(pattern, name, option) in table]
    if "{feature}" not in pattern or not found:
        raise InputError(
            f"No column has its weights in a column named like {pattern!r}. "
            'Give the pattern with --weights, as in "shap_{feature}".'
        )
    return found


def with_weights_side(draft: Draft, table: pd.DataFrame) -> Draft:
    """Find what positive weights support: the reading under which they agree with predictions."""
    if "{option}" in str(draft.model["weights"]):
        return draft
    sides = [*(draft.options if len(draft.options) == 2 else []), "prediction"]
    drafts = [replace(draft, model=draft.model | {"weights_toward": side}) for side in sides]
    best = max(drafts, key=lambda each: ColumnAdviser(read_items(each.study(), table)).support)
    tell('Positive weights are read as support for "%s".', best.model["weights_toward"])
    return best


def tell_kinds(items: ItemTable) -> None:
    for kind, words in KINDS.items():
        if names := dict.fromkeys(c.source for c in items.encoding.columns if c.kind == kind):
            tell("Read as %s: %s.", words, listed(map(repr, names)))


def with_columns_shown(draft: Draft, items: ItemTable) -> Draft:
    """Give people something to decide on: all of a few features, or else the most telling."""
    names = items.encoding.names
    perfect = perfect_predictors(names, items.matrix, items.truths, items.encoding.categorical)
    for name in perfect[:MOST_NAMED]:
        tell("Column %r predicts the label perfectly. It is kept; check that it should be.", name)
    if draft.show or draft.text or draft.picture:
        return draft
    order = list(range(len(names)))
    if len(names) > MOST_SHOWN:
        from sklearn.ensemble import RandomForestClassifier

        rows = items.shuffled("shown")[:2000]
        forest = RandomForestClassifier(25, max_depth=8, random_state=0)
        order = np.argsort(
            -forest.fit(items.matrix[rows], items.truths[rows]).feature_importances_
        ).tolist()
    # Showing a perfect predictor would leave nothing to decide.
    shown = [names[at] for at in order if names[at] not in perfect] or names
    return replace(draft, show={name: with_unit(items.table, name) for name in shown[:MOST_SHOWN]})
