"""Writing tables so that text stays text when a spreadsheet opens them."""

import re
from collections.abc import Callable
from io import BytesIO
from pathlib import Path

import pandas as pd

from study.errors import InputError

EXCEL_ROWS = 1_048_575
# Apostrophes that are already there count too, so that the guard can be taken off again.
FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


def guarded(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text


def with_text_changed(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    changed = table.copy()
    for place, (_, column) in enumerate(table.items()):
        if column.dtype.kind == "O":
            texts = [text for text in column.unique() if isinstance(text, str)]
            if changes := {text: change(text) for text in texts if change(text) != text}:
                cells = [changes.get(cell, cell) for cell in column]
                changed.isetitem(place, pd.Series(cells, index=table.index).array)
    return changed.rename(columns=lambda name: change(str(name)))


def write_csv(table: pd.DataFrame, path: Path) -> None:
    # With both characters as the line ending, a cell that holds either is quoted.
    with_text_changed(table, guarded).to_csv(path, index=False, lineterminator="\r\n")


def write_excel(table: pd.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook

    if len(table) > EXCEL_ROWS:
        raise InputError(f"{path.name}: {len(table):,} rows do not fit in Excel. Use Parquet.")
    # Built in memory, so that a full disk is a plain OSError and not one of the library's own.
    file = BytesIO()
    with Workbook(file, {"constant_memory": True}) as book:
        sheet = book.add_worksheet(path.stem)
        sheet.freeze_panes(1, 0)
        for place, name in enumerate(table):
            sheet.write_string(0, place, name)
        # Plain `write` would take text for a formula or a link.
        writers = [
            sheet.write_string if kind == "str" else sheet.write_number for kind in table.dtypes
        ]
        cells = table.astype(object).where(table.notna(), None).to_numpy()
        for row, values in enumerate(cells, 1):
            for place, value in enumerate(values):
                if value is not None:
                    writers[place](row, place, value)
    path.write_bytes(file.getvalue())
