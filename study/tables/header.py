"""From a grid of cells to a table: find the header, name the columns, drop what is not data."""

import logging
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from study.errors import InputError

HEADER_WITHIN_ROWS = 100
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_FOOTER_WITHIN_ROWS = 20
_FOOTER = re.compile(
    r"(?i)(exported|generated|printed|downloaded) (on|at|by|from)\b|(source|notes?):|\(\d+ rows?\b"
)
_PREAMBLE = re.compile(r"sep=.?$|#\s|```")
_RULE = re.compile(r"(?=.*(---|:-|-:))[-:+ ]+")
_TOTAL = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """Return the position of the row of column names, below any titles and export details."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise InputError(f"it is empty, or has no header in its first {HEADER_WITHIN_ROWS} rows.")
    most = max(filled)
    if most == 1:
        return _below_preamble(rows)
    first = next(at for at, count in enumerate(filled) if count > most / 2)
    fullest = filled.index(most)
    # R and pandas leave the first column, their row labels, without a name.
    lacks_row_label = filled[first] == most - 1 and not rows[first][0].strip()
    return fullest if not lacks_row_label and _could_be_names(rows, fullest) else first


def _below_preamble(rows: Sequence[Sequence[str]]) -> int:
    """In a single column a title looks like the header, unless it has a mark of its own."""
    lines = {at: line for at, row in enumerate(rows) if (line := "".join(row).strip())}
    at = next((at for at, line in lines.items() if not _PREAMBLE.match(line)), None)
    return min(lines) if at is None or _NUMBER.fullmatch(lines[at]) else at


def _could_be_names(rows: Sequence[Sequence[str]], at: int) -> bool:
    names = rows[at]
    recurs = any(
        name and name == cell
        for row in rows[at + 1 :]
        for name, cell in zip(names, row, strict=False)
    )
    return not recurs and not any(_NUMBER.fullmatch(name.strip()) for name in names)


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Strip the spaces around each text, and make blank ones missing."""
    # As signed bytes, every kind of space is 32 or less. Most columns have none to strip.
    texts = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in cells.chunks)
    if any(text.min(initial=127) <= 32 for text in texts):
        cells = pc.utf8_trim_whitespace(cells)
    blank = pc.equal(cells, "")
    return pc.if_else(blank, None, cells) if pc.any(blank).as_py() else cells


def to_table(header: Sequence[str], body: pa.Table, first_row: int) -> pd.DataFrame:
    """Name the columns of `body`, which is all text and starts at the file's row `first_row`."""
    names = [*header, *[""] * (body.num_columns - len(header))]
    columns = [
        (" ".join(name.split()) or f"column {at}", cells)
        for at, (name, cells) in enumerate(zip(names, map(trimmed, body.columns), strict=True), 1)
        if name.strip() or cells.null_count < len(cells)
    ]
    unique = distinct([name for name, _ in columns])
    table: pd.DataFrame = pa.table([cells for _, cells in columns], names=unique).to_pandas()
    table.index = pd.RangeIndex(first_row, first_row + len(table), name="row")
    if all(cells.null_count for _, cells in columns):
        table = table.dropna(how="all")
    return _without_totals(_without_footer(_without_rule(_without_qualtrics_rows(table))))


def distinct(names: Sequence[str]) -> list[str]:
    """Mark a repeated name as `name (copy 2)`, which `find_column` will not choose between."""
    seen: Counter[str] = Counter()
    marked = []
    for name in names:
        seen[name] += 1
        marked.append(name if seen[name] == 1 else f"{name} (copy {seen[name]})")
    return marked


def _without_qualtrics_rows(table: pd.DataFrame) -> pd.DataFrame:
    top = table.iloc[:2, 0].fillna("").tolist()
    for at, cell in enumerate(top):
        if re.match(r"""\{["']ImportId["']""", cell):
            return table.iloc[at + 1 :]
    if table.columns[0] == "V1" and top[:1] == ["ResponseID"]:
        # The legacy format keeps the real names of its leading columns in its second record.
        real = table.iloc[0, :10].dropna().filter(regex=r"^V\d+$")
        return table.iloc[1:].rename(columns=real.to_dict())
    return table


def _without_rule(table: pd.DataFrame) -> pd.DataFrame:
    """Markdown and database tools draw a line of hyphens below the header."""
    is_rule = len(table) and _RULE.fullmatch(" ".join(table.iloc[0].dropna()))
    return table.iloc[1:] if is_rule else table


def _without_footer(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the last lines of text, from a closing code fence or a footer's opening word."""
    if table.empty:
        return table
    last = table.iloc[-_FOOTER_WITHIN_ROWS:]
    is_text = last.iloc[:, 1:].isna().all(axis=1)[::-1].cummin()[::-1]
    gaps = last.index.to_series().diff() > 1
    # Rows of data can lack all but their first cell too, so a footer must also stand apart.
    set_apart = gaps & (gaps.cumsum() == 1)
    for row in last.index[is_text]:
        text = last.loc[row].iloc[0]
        if text == "```" or (set_apart[row] and _FOOTER.match(text)):
            logging.getLogger("sageadvice").info("Row %s on is a footer and is left out.", row)
            return table.loc[: row - 1]
    return table


def _without_totals(table: pd.DataFrame) -> pd.DataFrame:
    """Drop a last row that is labelled as a total and holds nothing else but numbers."""
    if len(table) < 3:
        return table
    label, *rest = table.iloc[-1].dropna()
    if not (_TOTAL.fullmatch(label) and rest and all(map(_NUMBER.fullmatch, rest))):
        return table
    # In a full row, or where other rows have it too, "total" is a value like any other.
    if not table.iloc[-1].isna().any() or table.iloc[:-1].eq(label).any(axis=None):
        return table
    logging.getLogger("sageadvice").info("Row %s holds totals and is left out.", table.index[-1])
    return table.iloc[:-1]
