"""Files that belong to a study folder."""

import os
from pathlib import Path
from uuid import uuid4

from study.errors import InputError


def inside(folder: Path, name: str, place: str) -> Path:
    """Return a file's path. A study from someone else must not read the rest of this computer."""
    path = Path(os.path.realpath(folder / name.replace("\\", "/").replace("\0", "")))
    if not path.is_relative_to(folder.resolve()):
        raise InputError(
            f"{place}: {name!r} is outside {folder.resolve()}. Copy it into that folder."
        )
    return path


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, so that another process never reads half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
