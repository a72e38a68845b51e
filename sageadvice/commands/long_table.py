"""The options that `anova`, `mixed` and `reliance` share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from study.errors import InputError


def column(help: str, *names: str) -> Any:
    return typer.Option(*names, metavar="COL", help=help, show_default=False)


File = Annotated[
    Path, typer.Argument(metavar="FILE", help="A long table: CSV, TSV, Excel or Parquet.")
]
Id = Annotated[str, column("The column that names the participant.", "--id")]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COL=VALUE", help="Keep only the rows with this value. Repeatable."),
]


def row_filter(conditions: list[str] | None) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for condition in conditions or []:
        name, equals, value = condition.partition("=")
        if not equals:
            raise InputError(f"--where {condition} needs a value, as in --where kind=experimental.")
        wanted.setdefault(name.strip(), []).append(value)
    return wanted
