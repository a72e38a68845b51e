"""Writing files whole or not at all, so that a failure spoils nothing that was there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to write in. Unless the block fails, its files move into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        aside = TemporaryDirectory(dir=folder, prefix=".draft-")
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from None
    with aside:
        yield Path(aside.name)
        drafts = [path for path in Path(aside.name).rglob("*") if path.is_file()]
        for draft in drafts:
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
        for draft in drafts:
            path = folder / draft.relative_to(aside.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.replace(path)
            except OSError as error:  # Windows will not replace a file that Excel has open
                raise OSError(error.errno, error.strerror, str(path)) from None


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that another process never reads half of it."""
    with drafting(path.parent) as aside:
        (aside / path.name).write_bytes(content)
