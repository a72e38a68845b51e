"""Summarise the logs of an explanation tool in use."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import get_args

import pandas as pd

from analysis.deployment import Summary, summarize
from study.errors import InputError, listed
from study.logs.mapping import DateOrder, find_zone
from study.logs.reading import Source, read_logs
from study.logs.times import Clock, parse_moment

KEY_VARIABLE = "SAGEADVICE_PSEUDONYM_KEY"


def deployment(
    logs: Source | Sequence[Source],
    launch: str | datetime,
    *,
    mapping: str | Path | Sequence[str | Path] = (),
    timezone: str | None = None,
    date_order: str | None = None,
    end: str | datetime | None = None,
    skip_unreadable: bool = False,
    real_names: bool = False,
    pseudonym_key: str | None = None,
    out: str | Path | None = None,
) -> Summary:
    """Compare what analysts did before and after an explanation tool's `launch`.

    `logs` are files or DataFrames, joined by case. `mapping` is a shipped mapping's name or a TOML
    file: one for all logs, or one for each. `timezone` and `date_order` settle times that leave
    them unsaid. Rows after `end` are left out, and open events count as open until then.

    Analysts are numbered, unless `real_names` is set or `pseudonym_key` (by default
    SAGEADVICE_PSEUDONYM_KEY) gives them pseudonyms that last from run to run. With `out`, the
    report and its tables are written to that folder.
    """
    clock = Clock(find_zone(timezone) if timezone else None, _date_order(date_order))
    read = read_logs(
        [logs] if isinstance(logs, str | Path | pd.DataFrame) else logs,
        [mapping] if isinstance(mapping, str | Path) else mapping,
        clock,
        skip_unreadable=skip_unreadable,
        real_names=real_names,
    )
    if not clock.timezone and len(read.zones) == 1:
        clock = replace(clock, timezone=next(iter(read.zones)))
    until = None if end is None else parse_moment(end, "end", clock)
    if until is not None and until < (first := read.events["time"].min()):
        raise InputError(
            f'The end "{end}" is before the first event, at {first:%Y-%m-%d %H:%M} UTC.'
        )
    summary = summarize(
        read.events,
        parse_moment(launch, "launch", clock),
        end=until,
        real_names=real_names,
        pseudonym_key=pseudonym_key or os.environ.get(KEY_VARIABLE) or None,
    )
    summary = replace(
        summary,
        notes=[*read.notes, *summary.notes],
        logs=read.files,
        unmapped=read.unmapped,
        unreadable=read.unreadable,
    )
    if out is not None:
        from analysis.deployment.report import write_report  # matplotlib is slow to import

        write_report(summary, Path(out))
    return summary


def _date_order(given: str | None) -> DateOrder | None:
    orders: dict[str, DateOrder] = {order: order for order in get_args(DateOrder)}
    if given is not None and given.lower() not in orders:
        raise InputError(f'"{given}" is not a date order. Choose from: {listed(orders)}.')
    return None if given is None else orders[given.lower()]
