"""`sageadvice init`."""

from typing import Annotated

import typer

from sageadvice.commands.options import StudyFolder

app = typer.Typer()


@app.command()
def init(
    folder: StudyFolder,
    template: Annotated[str | None, typer.Option(metavar="NAME", help="spam by default.")] = None,
) -> None:
    """Start a study, from a template or from your own table or mail."""
    from sageadvice import starting

    starting.init(folder, template)
    print(f"Made {folder}.")
