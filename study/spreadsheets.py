"""Writing tables so that text stays text when a spreadsheet opens them."""

import re
from collections.abc import Callable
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
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    if len(table) > EXCEL_ROWS:
        raise InputError(f"{path.name}: {len(table):,} rows do not fit in Excel. Use Parquet.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet(path.stem)
    sheet.freeze_panes = "A2"

    def as_cell(value: object) -> object:
        # openpyxl would take these for a formula or an error code.
        if not isinstance(value, str) or not value.startswith(("=", "#")):
            return value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        return cell

    table = with_text_changed(table, lambda text: ILLEGAL_CHARACTERS_RE.sub("\ufffd", text))
    for row in [list(table), *table.astype(object).where(table.notna(), None).to_numpy()]:
        sheet.append([as_cell(value) for value in row])
    book.save(path)
