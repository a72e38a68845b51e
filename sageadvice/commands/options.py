"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

StudyFolder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
OutFolder = Annotated[Path, typer.Option("--out", file_okay=False, help="The folder to write to.")]
DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="URL",
        help="The database; by default SAGEADVICE_DATABASE_URL, or else DIR/data/study.sqlite.",
    ),
]
Simulated = Annotated[bool, typer.Option("--simulated", help="Use the simulated participants.")]
Pilot = Annotated[bool, typer.Option("--pilot", help="Use the pilot's participants.")]
