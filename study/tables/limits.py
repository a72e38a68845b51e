"""How large a table may be."""

from study.errors import InputError

MAX_BYTES = 2**30
MAX_CELLS = 200_000_000
MAX_COLUMNS = 20_000


def check_size(*, size: int = 0, rows: int = 0, columns: int = 0) -> None:
    """Refuse a table before it is loaded. `size` is in bytes, after decompression."""
    remedy = "Keep only the rows and columns that you need."
    if size > MAX_BYTES:
        raise InputError(f"it holds over {MAX_BYTES / 2**30:g} GiB, which is the limit. {remedy}")
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. {remedy}")
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"it has {rows * columns:,} cells, and the limit is {MAX_CELLS:,}. {remedy}"
        )
