"""CSV and TSV."""

import codecs
import csv
import io
import logging
import re
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from study.errors import InputError
from study.tables.header import HEADER_WITHIN_ROWS, find_header, to_table
from study.tables.limits import check_size

# In order of preference: a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_SAMPLE_BYTES = 2**20
# A few accents are too little to tell code pages apart by: café would be read as Cyrillic.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_text(data: bytes) -> pd.DataFrame:
    data = _as_utf8(data)
    if b"\r\r\n" in data[:_SAMPLE_BYTES]:
        data = data.replace(b"\r\r\n", b"\r\n")
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    lines = io.StringIO(sample, newline="").readlines()
    separator, spaced = _sniff("".join(lines[: 2 * HEADER_WITHIN_ROWS]))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced)
    rows, ends = [], []
    # A cell too long for the csv module only ends the search for the header.
    with suppress(csv.Error):
        for row in islice(reader, HEADER_WITHIN_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    at = find_header(rows)
    header, first_row = rows[at], at + 2
    width = max(map(len, rows[at:]))
    line_end = b"\n" if b"\n" in data else b"\r"
    check_size(rows=_count(data, line_end), columns=width)
    body = pa.py_buffer(data)[len("".join(lines[: ends[at]]).encode()) :]
    cells = None
    # Arrow is several times faster, but takes only even rows and misses an unclosed quote.
    quoted = b'"' in data
    if not spaced and (not quoted or _count(data, b'"') % 2 == 0):
        with suppress(pa.ArrowInvalid):
            cells = _even_rows(body, separator, width, quoted)
    if cells is None:
        cells = _any_rows(body, separator, width, spaced, first_row)
    for extra in cells.columns[len(header) :]:
        filled = extra.to_pandas().str.strip().str.len() > 0
        if filled.any():
            raise _too_many_cells(first_row + filled.argmax(), separator)
    table = to_table(header, cells, first_row)
    table.attrs["separator"] = separator
    return table


def _count(data: bytes, mark: bytes) -> int:
    """Count one byte, five times as fast as `bytes.count`."""
    pieces = np.array_split(np.frombuffer(data, np.uint8), 1 + len(data) // _SAMPLE_BYTES)
    return sum(int(np.count_nonzero(piece == ord(mark))) for piece in pieces)


def _as_utf8(data: bytes) -> bytes:
    data = data.removeprefix(codecs.BOM_UTF8)
    # charset-normalizer takes some short UTF-8 files for cp1252, so it sees only the others.
    if b"\0" not in data[:4]:
        with suppress(UnicodeDecodeError):
            if data.isascii() or data.decode():
                return data
    import charset_normalizer  # slow to import, and few files need it

    text = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=0.5).best()
    if text is None:
        raise InputError(
            "it is not text, or not in an encoding that we know. "
            "Save it as CSV UTF-8, .xlsx or Parquet."
        )
    if not text.encoding.startswith("utf"):
        logging.getLogger("sageadvice").info(
            "Reading the file as %s. If its letters look wrong, save it as UTF-8.", text.encoding
        )
    return str(text).encode()


def _sniff(sample: str) -> tuple[str, bool]:
    """Return the separator, and whether a space follows it."""
    # The sniffer wants even lines. So it sees no text, each line's marks only once, and the lower
    # lines many times over, to outweigh any titles.
    masked = re.sub(rf'(?:"[^"]*"|[^{_SEPARATORS} \r\n])+', "x", sample)
    lines = [line for line in masked.splitlines() if line.strip("x ")]
    lines = [re.sub(rf"([{_SEPARATORS}])(?=.*?\1)", "", line) for line in lines]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        dialect = sniffer.sniff("\n".join(lines + 20 * lines[len(lines) // 2 :]), _SEPARATORS)
    except csv.Error:
        return ",", False
    return dialect.delimiter, dialect.skipinitialspace


def _even_rows(body: pa.Buffer, separator: str, width: int, quoted: bool) -> pa.Table:
    names = [str(at) for at in range(width)]
    return pyarrow.csv.read_csv(
        body,
        pyarrow.csv.ReadOptions(column_names=names, block_size=2**23 if quoted else 2**20),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.large_string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )


def _any_rows(body: pa.Buffer, separator: str, width: int, spaced: bool, first: int) -> pa.Table:
    # A full line on top fixes the width, whatever the first rows hold.
    padded = io.BytesIO(separator.join("x" * width).encode() + b"\n" + body.to_pybytes())
    try:
        cells = pd.read_csv(
            padded,
            sep=separator,
            header=None,
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=spaced,
        )
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise _too_many_cells(first + int(found[1]) - 2, separator) from None
        if found := re.search(r"string starting at row (\d+)", str(error)):
            row = first + int(found[1]) - 1
            raise InputError(f'row {row} opens a quote (") that never closes. Close it.') from None
        raise InputError(f"it cannot be read as a table ({error}).") from None
    return pa.Table.from_pandas(cells.iloc[1:], preserve_index=False)


def _too_many_cells(row: int, separator: str) -> InputError:
    return InputError(
        f"row {row} has more cells than the header has names. "
        f"Put quotes around any value that holds {separator!r}, or name the extra column."
    )
