"""A table as the values that JSON has."""

from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd


def plain_rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return a dict for each row. What is missing is `None`, and times are ISO 8601 in UTC."""
    columns = [_plain(column).tolist() for _, column in table.items()]
    names = list(map(str, table))
    # Several times faster than `to_dict("records")`, which matters for a long log's events.
    return list(map(dict, map(zip, repeat(names), zip(*columns, strict=True))))


def _plain(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        values = np.datetime_as_string(column.dt.tz_convert(None).to_numpy(), "ms", "UTC")
    else:
        values = column.astype(object).to_numpy()
    return np.where(column.isna(), np.array(None), values)
