"""Open a table, whichever kind of file holds it."""

import gzip
import os
import re
import zlib
from pathlib import Path

import pandas as pd
import pyarrow as pa

from study.errors import InputError
from study.tables import limits
from study.tables.header import distinct, trimmed
from study.tables.text import read_text

_CHUNK = 2**26
_CHUNKS_ON_TRUST = 3
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"$FL2": "an SPSS file",
    b"$FL3": "an SPSS file",
    b"%PDF": "a PDF file",
}


def read_table(path: str | os.PathLike[str], *, may_be_empty: bool = False) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet file, gzipped or not, as people save them.

    Cells stay as written, less the spaces around them: `007`, `None` and `NA` are text, and only
    blanks are missing. Parquet columns keep their types. Titles above the header, blank rows and
    Qualtrics' extra header rows are left out. The index holds the row numbers that a spreadsheet
    shows for the file. `book.xlsx#Trials` chooses a sheet. A header with no rows below it is an
    error unless `may_be_empty`.
    """
    file, sheet = Path(path).expanduser(), None
    if not file.exists() and (found := re.fullmatch(r"(?i)(.+\.xls[xm])#(.+)", str(file))):
        file, sheet = Path(found[1]), found[2]
    try:
        table = _parse(_contents(file), sheet)
        if table.empty and not may_be_empty:
            raise InputError("it has a header but no rows of data.")
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    return table


def _contents(file: Path) -> bytes:
    if file.is_dir():
        raise InputError("it is a folder. Name the table inside it.")
    if not file.exists():
        raise InputError("there is no such file.")
    on_disk = file.stat().st_size
    limits.check_size(size=on_disk)
    chunks, size = [], 0
    with file.open("rb") as raw:
        stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        try:
            while chunk := stream.read(max(_CHUNK, on_disk)):
                chunks.append(chunk)
                size += len(chunk)
                limits.check_size(size=size)
                if len(chunks) == _CHUNKS_ON_TRUST and stream is not raw and raw.seekable():
                    # Measure the rest before keeping it, so that a refusal needs little memory.
                    limits.check_size(size=stream.seek(limits.MAX_BYTES + 1))
                    stream.seek(size)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise InputError("its compression is damaged or cut short. Copy it again.") from None
    return b"".join(chunks)


def _parse(data: bytes, sheet: str | None) -> pd.DataFrame:
    start = data[:4]
    if start in _OTHER_FORMATS:
        raise InputError(f"it is {_OTHER_FORMATS[start]}. Save it as CSV or plain .xlsx.")
    if start == b"PK\x03\x04":
        from study.tables.excel import read_excel  # openpyxl is slow to import

        return read_excel(data, sheet)
    return _read_parquet(data) if data.startswith(b"PAR1\x15") else read_text(data)


def _read_parquet(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        about = file.metadata
        size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        limits.check_size(size=size, rows=about.num_rows, columns=about.num_columns)
        # A repeated text is stored once, so only reading tells how large the table is.
        batches, size = [], 0
        for batch in file.iter_batches(batch_size=8192):
            batches.append(batch)
            size += batch.nbytes
            limits.check_size(size=size)
    except (pa.ArrowException, OSError):
        raise InputError("it is a damaged Parquet file. Copy it again.") from None
    stored = pa.Table.from_batches(batches, file.schema_arrow)
    texts = (pa.string(), pa.large_string())
    columns = [trimmed(cells) if cells.type in texts else cells for cells in stored.columns]
    names = distinct([" ".join(name.split()) for name in stored.column_names])
    table: pd.DataFrame = pa.table(columns, names=names).to_pandas(integer_object_nulls=True)
    table.index = pd.RangeIndex(1, len(table) + 1, name="row")
    return table.dropna(how="all")
