"""`check`: is the study sound, and what is its design?"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from stimuli.build import build_version
from stimuli.cases.building import build_casebook
from stimuli.overview import Overview

if TYPE_CHECKING:
    # That module loads the database's libraries, which would double the time of a check.
    from sageadvice.opening import Folder


def check(folder: Folder, *, out: Folder | None = None) -> Overview:
    """Validate a study, build its stimuli if need be, and describe it. See `Overview.to_dict`.

    With `out`, also write the protocol page there.
    """
    version, pictures = build_version(Path(folder))
    build_casebook(Path(folder), version.study)
    overview = Overview(version)
    if out is not None:
        from sageadvice.protocol import protocol

        protocol(overview, pictures).write(protocol_file(out))
    return overview


def protocol_file(out: Folder) -> Path:
    """`out` is a folder, as for other commands, unless it names an HTML file."""
    return Path(out) if Path(out).suffix.lower() == ".html" else Path(out) / "protocol.html"
