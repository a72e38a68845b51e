"""Text out of JSON records, by dotted path.

Several values in one cell are kept on lines of their own, as Splunk writes them.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any

import pyarrow as pa
from pydantic_core import from_json

BATCH = 2_000
# Stands for a blank among several values. Unlike an empty line it outlasts trimming, so the
# others keep their places.
GAP = "\0"
_NOTHING: dict[str, Any] = {}
_MOST_NAMES = 1000

Texts = dict[str, list[str | None]]


def pluck(
    records: Iterator[Any], paths: Sequence[str], names: set[str], prefix: str = ""
) -> dict[str, pa.ChunkedArray]:
    """Return the paths that any record has, and add the keys that were seen to `names`.

    It takes a batch at a time, so that only the wanted text stays in memory.
    """
    chunks: dict[str, list[pa.Array]] = {path: [] for path in paths}
    found: set[str] = set()
    while batch := list(islice(records, BATCH)):
        plucked = _pluck(batch, paths, names, prefix)
        found.update(plucked)
        for path in paths:
            values = plucked.get(path)
            kind = pa.large_string()
            chunks[path].append(pa.array(values, kind) if values else pa.nulls(len(batch), kind))
    return {path: pa.chunked_array(chunks[path]) for path in found}


def split(paths: Iterable[str], key: object) -> tuple[list[str], dict[str, str]]:
    """Return the paths that end at this key, and the rest of each path that goes through it."""
    name = _fold(key)
    whole = [path for path in paths if _fold(path) == name]
    return whole, {p[len(name) + 1 :]: p for p in paths if _fold(p).startswith(name + ".")}


def _fold(name: object) -> str:
    return str(name).strip().casefold()


def _pluck(holders: list[Any], paths: Sequence[str], names: set[str], prefix: str) -> Texts:
    """Return each path's text in every holder: an object, a list of objects, or either as JSON."""
    kinds = set(map(type, holders))
    if str in kinds:
        holders = list(map(decode, holders))
        kinds = set(map(type, holders))
    if list in kinds:
        return _pluck_lists(holders, paths, names, prefix)
    if kinds != {dict}:
        holders = [each if type(each) is dict else _NOTHING for each in holders]
    plucked: Texts = {}
    for key in sorted(set().union(*holders), key=str):
        if len(names) < _MOST_NAMES:
            names.add(f"{prefix}{key}")
        whole, inner = split(paths, key)
        if not whole and not inner:
            continue
        values = list(map(dict.get, holders, repeat(key)))
        found = _pluck(values, list(inner), names, f"{prefix}{key}.") if inner else {}
        found = {inner[rest]: texts for rest, texts in found.items()}
        if whole:
            found |= dict.fromkeys(whole, as_texts(values))
        for path, texts in found.items():
            earlier = plucked.get(path)
            plucked[path] = (
                [a or b for a, b in zip(earlier, texts, strict=True)] if earlier else texts
            )
    return plucked


def _pluck_lists(holders: list[Any], paths: Sequence[str], names: set[str], prefix: str) -> Texts:
    groups = [each if type(each) is list else [each] for each in holders]
    plucked = _pluck(list(chain.from_iterable(groups)), paths, names, prefix)
    if set(map(len, groups)) == {1}:
        return plucked
    for path, texts in plucked.items():
        remaining = iter(texts)
        plucked[path] = [_on_lines(list(islice(remaining, len(group)))) for group in groups]
    return plucked


def _on_lines(texts: list[str | None]) -> str | None:
    return "\n".join([text or GAP for text in texts]) if any(texts) else None


def decode(value: Any) -> Any:
    """Open JSON that is held as text. SCOT's database holds it as text twice over."""
    try:
        while type(value) is str:
            value = from_json(value)
    except (ValueError, TypeError):
        return None
    return value


def as_texts(values: list[Any]) -> list[str | None]:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {int}:
        return [None if each is None else f"{each}" for each in values]
    return values if kinds <= {str} else list(map(_text, values))


def _text(value: Any) -> str | None:
    match value:
        case None | dict():
            return None
        case bool():
            return str(value).lower()
        case float() if value.is_integer():
            return str(int(value))
        case list():
            return _on_lines(list(map(_text, value)))
    return str(value)
