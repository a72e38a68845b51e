"""From files to events, with every row accounted for."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from study.errors import InputError, listed, suggest
from study.events import ACTIONS, COLUMNS
from study.logs.mapping import PLAIN, SHIPPED, Mapping, load_mapping, paths_in
from study.logs.records import Cells, read_cells
from study.logs.rules import Layout, apply, has_several, render
from study.logs.times import Clock, DoubtfulTimes, parse_times, written_in_utc

Source = str | Path | pd.DataFrame
MOST_NAMED = 10
# Nobody opens two events this close together; a list query does.
_AT_ONCE = pd.Timedelta(milliseconds=250)


@dataclass(frozen=True)
class Logs:
    """Events, and what became of the rows that gave none."""

    events: pd.DataFrame
    files: pd.DataFrame  # log, mapping, rows, events, ignored, unmapped, unreadable
    unmapped: pd.DataFrame  # log, action, rows
    unreadable: pd.DataFrame  # log, place, problem
    notes: list[str]
    zones: set[str | None]  # where the times were written; None stands for offsets other than UTC's


def read_logs(
    sources: Sequence[Source],
    mappings: Sequence[str | Path] = (),
    clock: Clock = Clock(),  # noqa: B008
    *,
    skip_unreadable: bool = False,
    real_names: bool = False,
) -> Logs:
    """Read logs with one mapping for all, or one each. `clock` serves where a mapping is silent."""
    if not sources:
        raise InputError("Give at least one log.")
    if len(mappings) not in (0, 1, len(sources)):
        raise InputError(
            f"There are {len(mappings)} mappings for {len(sources)} log(s). Give one for all, or "
            f"one for each in the same order; `{PLAIN}` is for a log that needs none."
        )
    names = list(mappings) if len(mappings) > 1 else list(mappings or [PLAIN]) * len(sources)
    names = [n.lower() if isinstance(n, str) and n.lower() in SHIPPED else n for n in names]
    loaded = {name: load_mapping(name) for name in names}
    each = [
        _read(source, _title(source, place), str(name), loaded[name], clock, real_names)
        for place, (source, name) in enumerate(zip(sources, names, strict=True), 1)
    ]
    logs = Logs(
        pd.concat([log.events for log in each], ignore_index=True),
        pd.concat([log.files for log in each], ignore_index=True),
        pd.concat([log.unmapped for log in each], ignore_index=True),
        pd.concat([log.unreadable for log in each], ignore_index=True),
        [note for log in each for note in log.notes],
        {zone for log in each for zone in log.zones},
    )
    if len(logs.unreadable) and not (skip_unreadable and len(logs.events)):
        raise InputError(_refusal(logs.unreadable, can_skip=not logs.events.empty))
    if logs.events.empty:
        remedy = f"Map its actions ({listed(logs.unmapped['action'])}) to ours: {listed(ACTIONS)}."
        problem = f"no row is an event. {remedy}" if len(logs.unmapped) else "there are no events."
        raise InputError(f"{listed(logs.files['log'])}: {problem}")
    return logs


def _title(source: Source, place: int) -> str:
    return f"table {place}" if isinstance(source, pd.DataFrame) else str(source)


def _refusal(unreadable: pd.DataFrame, can_skip: bool) -> str:
    named = [f"{log}, {place}: {why}." for log, place, why in unreadable[:MOST_NAMED].to_numpy()]
    more = [f"... and {len(unreadable) - MOST_NAMED:,} more."] * (len(unreadable) > MOST_NAMED)
    remedy = ["Mend them, or go on without them with --skip-unreadable."] * can_skip
    return "\n".join([f"Rows that cannot be read: {len(unreadable):,}.", *named, *more, *remedy])


def _read(
    source: Source, title: str, name: str, mapping: Mapping, clock: Clock, real_names: bool
) -> Logs:
    logging.getLogger("sageadvice").info("Reading %s", title)
    layout = Layout.of(mapping)
    cells = read_cells(
        source if isinstance(source, pd.DataFrame) else Path(source).expanduser(), layout.paths()
    )
    notes = _check_columns(cells, layout, mapping if name not in SHIPPED else None, title)
    rows = apply(layout, cells.table)
    events, unmapped = rows.events, rows.unmapped
    clock = Clock(layout.timezone or clock.timezone, mapping.date_order or clock.date_order)
    try:
        times, problems = parse_times(events["time"], clock)
    except DoubtfulTimes as error:
        raise InputError(f"{title}, {cells.unit} {events['row'][error.row]}: {error}") from None
    zone = clock.timezone or ("UTC" if written_in_utc(events["time"]) else None)

    problems = pd.concat([problems, _faults(events)])
    broken = [*cells.broken, *zip(events["row"][problems.index], problems, strict=True)]
    if name == PLAIN:  # in other tools' logs, a row without an action is ordinary
        broken += [(row, "the action is blank") for row in unmapped.index[unmapped == ""]]
        unmapped = unmapped[unmapped != ""]
    unreadable = sorted(dict(broken).items())
    events = events.assign(time=times)
    events = events.drop(problems.index) if len(problems) else events
    if len(listings := _listings(events)):
        events = events.drop(listings)
        notes.append(f"{title}: rows taken for a list of cases and ignored: {len(listings):,}.")

    if len(unmapped):
        notes.append(f"{title}: rows left out, as their action is not mapped: {len(unmapped):,}.")
    if unreadable:
        notes.append(f"{title}: rows left out, as they cannot be read: {len(unreadable):,}.")
    if not real_names and len(unmapped):
        unmapped = _without_names(unmapped, render(layout.sources["analyst"], cells.table))
    counts = unmapped.replace("", "(blank)").value_counts().sort_index()
    account = {
        "log": title,
        "mapping": name,
        "rows": len(cells.table) + len(cells.broken) + cells.previews,
        "events": len(events),
        "ignored": rows.ignored + cells.previews + len(listings),
        "unmapped": len(unmapped),
        "unreadable": len(unreadable),
    }
    return Logs(
        events[[*COLUMNS, "id"]],
        pd.DataFrame([account]),
        pd.DataFrame({"log": title, "action": counts.index, "rows": counts.array}).sort_values(
            "rows", ascending=False, kind="stable"
        ),
        pd.DataFrame(
            [(title, f"{cells.unit} {row}", problem) for row, problem in unreadable],
            columns=["log", "place", "problem"],
        ),
        notes,
        {zone},
    )


def _check_columns(cells: Cells, layout: Layout, own: Mapping | None, title: str) -> list[str]:
    """Refuse a log without the columns that every event needs, and note others that it lacks."""
    if not cells.names:
        return []

    def lacking(sources: dict[str, list[str]]) -> dict[str, str]:
        return {
            name: f"there is no {listed(paths)} for the {name}. {suggest(paths[0], known)}"
            for name, source in sources.items()
            if cells.found.isdisjoint(paths := paths_in(source))
        }

    known = sorted(cells.names)
    # Rules may do without the action, and may bring their own case.
    needed = ("time",) if layout.rules else ("time", "case", "action")
    if absent := lacking({name: layout.sources[name] for name in needed}):
        fits = [name for name in SHIPPED if _time_column(name) in cells.names]
        fits = fits if "time" in absent and not own else []
        remedy = (
            f"It looks like a log for --mapping {fits[0]}."
            if fits
            else "A mapping file names a log's own columns."
        )
        raise InputError("\n".join([*(f"{title}: {each}" for each in absent.values()), remedy]))
    return [f"{title}: {each}" for each in lacking(own.columns.sources() if own else {}).values()]


def _time_column(shipped: str) -> str:
    return load_mapping(shipped).columns.sources()["time"][0]


def _faults(events: pd.DataFrame) -> pd.Series:
    crowded = has_several(events["value"])
    return pd.concat(
        [
            pd.Series("the case is blank", events.index[events["case"] == ""]),
            pd.Series("there are more values than cases, or fewer", events.index[crowded]),
        ]
    )


def _listings(events: pd.DataFrame) -> pd.Index:
    """Find the rows of `one_at_a_time` rules in which an analyst touches several cases at once."""
    rows = events[events["solitary"]].sort_values(["analyst", "time"])
    apart = (rows["analyst"] != rows["analyst"].shift()) | (rows["time"].diff() > _AT_ONCE)
    return rows.index[rows["case"].groupby(np.cumsum(apart)).transform("nunique") > 1]


def _without_names(actions: pd.Series, analysts: pd.Series) -> pd.Series:
    """Take analysts out of loose text, such as "owner changed to jsmith"."""
    names = sorted(set(analysts.unique()) - {""}, key=len, reverse=True)
    anyone = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", re.IGNORECASE)
    if not names:
        return actions
    return actions.map({each: anyone.sub("[analyst]", each) for each in actions.unique()})
