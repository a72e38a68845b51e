"""Cells of text out of a log: a table's columns, or the keys of JSON, nested or dotted.

Several values in one cell are kept on lines of their own, as Splunk writes them.
"""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pydantic_core import from_json

from study.errors import InputError
from study.tables import find_column, read_table

MOST_CHARACTERS = 2**28  # in one JSON document, which is held in memory whole
_BATCH = 2_000
_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')
_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_NOTHING: dict[str, Any] = {}
_ENVELOPES = {"_source", "hits", "preview", "results"}


@dataclass
class Cells:
    """`table` is indexed by row number, and has each wanted path, blank where absent."""

    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    unit: str = "row"
    names: set[str] = field(default_factory=set)  # the columns or keys that were seen
    found: set[str] = field(default_factory=set)  # the wanted paths among them
    broken: list[tuple[int, str]] = field(default_factory=list)
    previews: int = 0


def read_cells(source: Path | pd.DataFrame, paths: Sequence[str]) -> Cells:
    if isinstance(source, pd.DataFrame):
        cells = _from_table(source.set_axis(pd.RangeIndex(1, len(source) + 1)), paths)
        cells.table = cells.table.apply(lambda column: column.str.strip())
        return cells
    if source.is_file():
        with source.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
            try:
                encoding = json.detect_encoding(stream.peek(4)[:4])
                # A stray byte spoils its own line, which is then named, and no other.
                with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
                    if _SUFFIXES & set(source.suffixes) or _JSON.match(text.read(4096)):
                        text.seek(0)
                        return _from_json(text, paths)
            except UnicodeError:
                raise InputError(f"{source}: it is not valid UTF-8. Save it as UTF-8.") from None
            except RecursionError:
                raise InputError(f"{source}: its JSON is nested too deeply to be a log.") from None
            except (EOFError, gzip.BadGzipFile, zlib.error):
                raise InputError(f"{source}: it is damaged or cut short. Copy it again.") from None
            except InputError as error:
                raise InputError(f"{source}: {error}") from None
    return _from_table(read_table(source), paths)


def _fold(name: object) -> str:
    return str(name).strip().casefold()


def _from_table(table: pd.DataFrame, paths: Sequence[str]) -> Cells:
    cells = Cells(names=set(map(str, table.columns)))
    columns = {}
    for name, column in table.items():
        whole, inner = _split(paths, name)
        if not whole and not inner:
            continue
        for path in whole:
            columns[path] = _column_text(table[find_column(table, path)])
        if inner:  # a cell that holds JSON
            codes, filled = _distinct(column)
            held = (filled[at : at + _BATCH].tolist() for at in range(0, len(filled), _BATCH))
            plucked = _batches(chain.from_iterable(held), list(inner), cells, f"{name}.")
            for path, texts in plucked.items():
                spread = pd.Series(texts.array.take(codes, allow_fill=True), table.index)
                columns.setdefault(inner[path], spread)
    return _finish(cells, columns, table.index, paths)


def _distinct(column: pd.Series) -> tuple[NDArray[np.intp], pd.Index]:
    """Code a column, so that text which many rows repeat is decoded once. Blanks are -1."""
    if column.dtype == object:  # it may hold dicts, which cannot be compared
        return np.arange(len(column)), pd.Index(column, tupleize_cols=False)
    return pd.factorize(column)


def _column_text(column: pd.Series) -> pd.Series:
    if column.dtype == object or column.dtype.kind in "fb":
        texts = pd.Series(
            map(_text, column.astype(object).where(column.notna(), None)), column.index
        )
        return texts.astype("str")
    return column.astype("str")


def _split(paths: Iterable[str], key: object) -> tuple[list[str], dict[str, str]]:
    """Return the paths that end at this key, and the rest of each path that goes through it."""
    name = _fold(key)
    whole = [path for path in paths if _fold(path) == name]
    return whole, {p[len(name) + 1 :]: p for p in paths if _fold(p).startswith(name + ".")}


def _finish(
    cells: Cells, columns: dict[str, pd.Series], index: pd.Index, paths: Sequence[str]
) -> Cells:
    cells.found = set(columns)
    blank = pd.Series(pa.repeat(pa.scalar("", pa.large_string()), len(index)), index, dtype="str")
    filled = {path: column.fillna("") for path, column in columns.items()}
    cells.table = pd.DataFrame({path: filled.get(path, blank) for path in paths}, index, copy=False)
    return cells


def _from_json(text: IO[str], paths: Sequence[str]) -> Cells:
    cells = Cells(unit="line")
    lines: list[int] = []

    def records() -> Iterator[dict[str, Any]]:
        for line, document in _documents(text, cells):
            plain = type(document) is dict and _ENVELOPES.isdisjoint(document)
            for record in [document] if plain else _unwrap(document, cells):
                if isinstance(record, dict):
                    lines.append(line)
                    yield record
                else:
                    cells.broken.append((line, "this is not a JSON object"))

    columns = _batches(records(), paths, cells)
    index = pd.Index(lines, dtype="int64")
    if len(index) > 1 and index[0] == index[-1]:  # one document holds them all
        cells.unit, index = "record", pd.RangeIndex(1, len(index) + 1)
    return _finish(
        cells, {path: each.set_axis(index) for path, each in columns.items()}, index, paths
    )


def _documents(text: IO[str], cells: Cells) -> Iterator[tuple[int, Any]]:
    """Yield each JSON document with its line, whether it has one line or is spread over many."""
    lines = enumerate(iter(partial(text.readline, MOST_CHARACTERS), ""), 1)
    top = list(islice((each for each in lines if not each[1].isspace()), 2))
    text.seek(0)
    whole = [isinstance(_decode(line), dict | list) for _, line in top]
    if top and not whole[0] and (not whole[-1] or top[0][1].rstrip().endswith("[")):
        yield from _spread(_within_limit(text.read(MOST_CHARACTERS)), cells)
        return
    for number, line in enumerate(iter(partial(text.readline, MOST_CHARACTERS), ""), 1):
        try:
            yield number, from_json(line)
        except TypeError:  # the parser's answer to the stand-in for a stray byte
            cells.broken.append((number, "this is not valid UTF-8"))
        except ValueError:
            if not _within_limit(line).isspace():
                cells.broken.append((number, "this is not valid JSON"))


def _within_limit(document: str) -> str:
    if len(document) >= MOST_CHARACTERS:
        raise InputError(
            f"it holds a JSON document of over {MOST_CHARACTERS // 2**20} MiB, which is the limit. "
            "Export the log as JSON Lines, with one record on each line."
        )
    return document


def _spread(content: str, cells: Cells) -> Iterator[tuple[int, Any]]:
    decoder, start, counted, line = json.JSONDecoder(), 0, 0, 1
    filled = re.compile(r"\S")
    while visible := filled.search(content, start):
        line += content.count("\n", counted, visible.start())
        counted = visible.start()
        try:
            document, start = decoder.raw_decode(content, counted)
        except ValueError as error:
            line = error.lineno if isinstance(error, json.JSONDecodeError) else line
            cells.broken.append((line, "the JSON breaks off here, and nothing after it was read"))
            return
        yield line, document


def _unwrap(document: Any, cells: Cells) -> list[Any]:
    """Take the records out of a list, or out of Splunk's or Elasticsearch's envelope."""
    match document:
        case list():
            return [record for each in document for record in _unwrap(each, cells)]
        case {"_source": dict(record)}:
            return [record]
        case {"hits": {"hits": list(hits)}}:
            return _unwrap(hits, cells)
        case {"preview": True | "true", "result": dict()} | {"preview": True, "results": list()}:
            # A preview's rows come again, changed, among the final ones.
            cells.previews += len(document.get("results", [document]))
            return []
        case {"preview": _, "result": dict(record)}:
            return [record]
        case {"results": list(records)} if "preview" in document or len(document) == 1:
            return records
        case {"preview": _} if document.keys() <= {"preview", "lastrow", "offset", "messages"}:
            return []
    return [document]


def _batches(
    records: Iterator[Any], paths: Sequence[str], cells: Cells, prefix: str = ""
) -> dict[str, pd.Series]:
    """Pluck the paths a batch at a time, so that only the wanted text stays in memory."""
    chunks: dict[str, list[pa.Array]] = {path: [] for path in paths}
    found: set[str] = set()
    while batch := list(islice(records, _BATCH)):
        plucked = _pluck(batch, paths, cells.names, prefix)
        found.update(plucked)
        for path in paths:
            values = plucked.get(path)
            kind = pa.large_string()
            chunks[path].append(pa.array(values, kind) if values else pa.nulls(len(batch), kind))
    columns = {path: pa.chunked_array(chunks[path]) for path in found}
    return {path: pd.Series(texts, dtype="str").str.strip() for path, texts in columns.items()}


def _pluck(
    holders: list[Any], paths: Sequence[str], names: set[str], prefix: str
) -> dict[str, list[str | None]]:
    """Return each path's text in every holder: an object, a list of objects, or either as JSON."""
    kinds = set(map(type, holders))
    if str in kinds:
        holders = [_decode(each) for each in holders]
        kinds = set(map(type, holders))
    if list in kinds:
        return _pluck_lists(holders, paths, names, prefix)
    if kinds != {dict}:
        holders = [each if type(each) is dict else _NOTHING for each in holders]
    plucked: dict[str, list[str | None]] = {}
    for key in sorted(set().union(*holders), key=str):
        if len(names) < 1000:
            names.add(f"{prefix}{key}")
        whole, inner = _split(paths, key)
        if not whole and not inner:
            continue
        values = [holder.get(key) for holder in holders]
        found = _pluck(values, list(inner), names, f"{prefix}{key}.") if inner else {}
        found = {inner[rest]: texts for rest, texts in found.items()}
        if whole:
            found |= dict.fromkeys(whole, _texts(values))
        for path, texts in found.items():
            earlier = plucked.get(path)
            plucked[path] = (
                [a or b for a, b in zip(earlier, texts, strict=True)] if earlier else texts
            )
    return plucked


def _pluck_lists(
    holders: list[Any], paths: Sequence[str], names: set[str], prefix: str
) -> dict[str, list[str | None]]:
    groups = [each if type(each) is list else [each] for each in holders]
    plucked = _pluck(list(chain.from_iterable(groups)), paths, names, prefix)
    if set(map(len, groups)) == {1}:
        return plucked
    for path, texts in plucked.items():
        remaining = (text or "" for text in texts)
        plucked[path] = ["\n".join(islice(remaining, len(group))) for group in groups]
    return plucked


def _decode(value: Any) -> Any:
    """Open JSON that is held as text. SCOT's database holds it as text twice over."""
    while type(value) is str and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = from_json(value)
        except (ValueError, TypeError):
            return None
    return value


def _texts(values: list[Any]) -> list[str | None]:
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int}:
        return [None if each is None else str(each) for each in values]
    return values if kinds == {str} else list(map(_text, values))


def _text(value: Any) -> str | None:
    match value:
        case None | dict():
            return None
        case bool():
            return str(value).lower()
        case float() if value.is_integer():
            return str(int(value))
        case list():
            return "\n".join(_text(each) or "" for each in value)
    return str(value)
