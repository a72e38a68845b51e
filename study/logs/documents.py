"""The records of a JSON log: one on each line, in a list, or in a tool's envelope."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice
from typing import IO, Any

from pydantic_core import from_json

from study.errors import InputError
from study.logs.plucking import decode, split

MOST_CHARACTERS = 2**28  # in one JSON document, which is held in memory whole


@dataclass
class Records:
    """Yields each record once, and meanwhile notes its line and what had to be left out."""

    text: IO[str]
    times: Sequence[str]  # the paths to a record's time
    lines: list[int] = field(default_factory=list)
    broken: list[tuple[int, str]] = field(default_factory=list)
    previews: int = 0
    _in_one_piece: bool = False

    @cached_property
    def _time_keys(self) -> set[str]:
        return {key for path in self.times for key in (path, path.partition(".")[0])}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for line, document in self._documents():
            for record in self._unwrap(document):
                if isinstance(record, dict):
                    self.lines.append(line)
                    yield record
                else:
                    self.broken.append((line, "this is not a JSON object"))

    def _documents(self) -> Iterator[tuple[int, Any]]:
        """Yield each document with its line, whether it has one line or is spread over many."""
        lines = enumerate(iter(partial(self.text.readline, MOST_CHARACTERS), ""), 1)
        top = list(islice((each for each in lines if not _within_limit(each[1]).isspace()), 2))
        if not _one_on_each_line([line for _, line in top]):
            del top
            self._in_one_piece = True
            self.text.seek(0)
            yield from self._spread(_within_limit(self.text.read(MOST_CHARACTERS)))
            return
        for number, line in chain(top, lines):
            if len(line) >= MOST_CHARACTERS:
                raise _too_long()
            try:
                yield number, from_json(line)
            except TypeError:  # the parser's answer to the stand-in for a stray byte
                self.broken.append((number, "this is not valid UTF-8"))
            except ValueError:
                if not line.isspace():
                    self.broken.append((number, "this is not valid JSON"))

    def _spread(self, content: str) -> Iterator[tuple[int, Any]]:
        decoder, start, counted, line = json.JSONDecoder(), 0, 0, 1
        filled = re.compile(r"\S")
        while visible := filled.search(content, start):
            line += content.count("\n", counted, visible.start())
            counted = visible.start()
            try:
                document, start = decoder.raw_decode(content, counted)
            except ValueError as error:
                line = error.lineno if isinstance(error, json.JSONDecodeError) else line
                self.broken.append(
                    (line, "the JSON breaks off here, and nothing after it was read")
                )
                return
            yield line, document

    def _unwrap(self, document: Any, *, inside: bool = False) -> list[Any]:
        """Take the records out of a list, or out of the envelope that a tool put around them."""
        match document:
            case dict() if not self._time_keys.isdisjoint(document):
                return [document]
            case list():
                return [record for each in document for record in self._unwrap(each, inside=True)]
            case {"_source": dict(record)}:  # Elasticsearch
                return [record]
            case {"hits": {"hits": list(hits)}}:
                return self._unwrap(hits)
            case {"preview": True | "true", "result": dict()} | {
                "preview": True,
                "results": list(),
            }:
                # The rows of Splunk's previews come again, changed, among the final ones.
                self.previews += len(document.get("results", [document]))
                return []
            case {"preview": _, "result": dict(record)}:
                return [record]
            case {"results": list(records)} if "preview" in document or len(document) == 1:
                return records
            case {"preview": _} if document.keys() <= {"preview", "lastrow", "offset", "messages"}:
                return []
            case dict() if len(lists := _lists_in(document)) == 1 and not self._has_time(document):
                # Without a mapping no time is known, and the records' keys are the ones to offer.
                if self._has_time(lists[0][0]) or (self._in_one_piece and not inside):
                    return lists[0]
        return [document]

    def _has_time(self, record: dict[str, Any]) -> bool:
        return any(any(split(self.times, key)) for key in record)


def _lists_in(document: dict[str, Any]) -> list[list[Any]]:
    """Return the lists of objects in an object, however deep."""
    own = [each for each in document.values() if type(each) is list]
    inner = [each for part in document.values() if type(part) is dict for each in _lists_in(part)]
    return [each for each in own if each and type(each[0]) is dict] + inner


def _one_on_each_line(top: list[str]) -> bool:
    """Judge by the first two lines, since the first may have been cut short."""
    if len(top) < 2 or top[0].rstrip().endswith("["):
        return False
    return any(isinstance(decode(line), dict | list) for line in top)


def _within_limit(document: str) -> str:
    if len(document) >= MOST_CHARACTERS:
        raise _too_long()
    return document


def _too_long() -> InputError:
    return InputError(
        f"it holds a JSON document of over {MOST_CHARACTERS // 2**20} MiB, which is the limit. "
        "Export the log as JSON Lines, with one record on each line."
    )
