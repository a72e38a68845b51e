"""Downloads of the export and the report, and the study's versions."""

from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from flask import Response, request, send_file

from study.store.fieldwork import takers, version_history
from webapp.admin.errands import run_errand, scratch_folder
from webapp.admin.layout import MODES, admin, modes_in_view, render
from webapp.site import site


@admin.get("/data")
def data() -> str:
    stored, current = site().stored, site().stored.current()
    mode, counts = modes_in_view(current)
    history, taken = version_history(stored), takers(stored)
    return render(
        "data",
        version=current,
        mode=mode,
        counts=counts,
        history=history,
        takers=taken,
        # Each design goes by the first version that had it.
        first_with={row.design: row.number for row in reversed(history)},
        designs_taken=len({row.design for row in history if taken[mode, row.number]}),
        MODES=MODES,
    )


@admin.post("/data/export")
def download_export() -> Response:
    format, with_ids = request.form.get("format", "csv"), "recruiter_ids" in request.form
    return download("export", format=format, recruiter_ids=with_ids)


@admin.post("/data/report")
def download_report() -> Response:
    return download("report", whole=request.form.get("form") == "zip", pool="pool" in request.form)


def download(errand: str, **options: object) -> Response:
    mode, _ = modes_in_view(site().stored.current())
    with scratch_folder() as folder:
        return attachment(
            folder / run_errand(folder, errand, mode=mode, **options), f"{mode}-{errand}"
        )


def attachment(file: Path, what: str) -> Response:
    name = f"{site().stored.name}-{what}-{datetime.now(UTC):%Y-%m-%d}{file.suffix}"
    response = send_file(BytesIO(file.read_bytes()), as_attachment=True, download_name=name)
    response.headers["Cache-Control"] = "no-store"
    return response
