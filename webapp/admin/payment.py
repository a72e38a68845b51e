"""Payment files, and the check against Prolific's own records."""

from flask import Response, abort, request
from flask.typing import ResponseReturnValue
from werkzeug.utils import secure_filename

from study.errors import InputError
from study.recruiters import recruiter_of
from study.store import payments
from webapp.admin.access import MAX_UPLOAD_BYTES, WRONG_FILE
from webapp.admin.data import attachment
from webapp.admin.errands import run_errand, scratch_folder
from webapp.admin.layout import admin, done, render
from webapp.bodies import too_large
from webapp.site import site


@admin.get("/payment")
def payment() -> str:
    stored, current = site().stored, site().stored.current()
    return render(
        "payment",
        version=current,
        has_ids=bool(recruiter_of(current.study.recruiting).id_parameter),
        owed=payments.owed(stored),
        payments=payments.every_payment(stored)[::-1],
        amount=payments.amount,
        most_bytes=MAX_UPLOAD_BYTES,
        too_large=too_large(MAX_UPLOAD_BYTES, WRONG_FILE),
    )


@admin.post("/payment")
def make_payment() -> ResponseReturnValue:
    made = " and ".join(f"payment {each.number}" for each in payments.make_payments(site().stored))
    message = f"Made {made}. Download the files below." if made else "Nobody new is waiting."
    return done(message, ".payment")


@admin.get("/payment/<int:number>/<kind>")
def payment_file(number: int, kind: str) -> Response:
    found = payments.find_payment(site().stored, number)
    text = payments.lists_of(site().stored, found).texts().get(kind)
    if text is None:
        abort(404, "Nobody is on that list. Erased people leave it once it is marked as saved.")
    disposition = f"attachment; filename={found.file_name(kind)}"
    return Response(text, mimetype="text/plain", headers={"Content-Disposition": disposition})


@admin.post("/payment/<int:number>/saved")
def payment_saved(number: int) -> ResponseReturnValue:
    payments.mark_saved(site().stored, payments.find_payment(site().stored, number))
    return done(f"Payment {number} is marked as saved.", ".payment")


@admin.post("/payment/reconcile")
def reconcile() -> ResponseReturnValue:
    upload = request.files.get("file")
    if not upload:
        raise InputError("Choose the demographic export that you downloaded from Prolific.")
    # Errors name the file, so it keeps what it safely can of its name.
    name = secure_filename(upload.filename or "")[-100:] or "upload"
    with scratch_folder() as folder:
        upload.save(folder / name)
        if "join" in request.form:
            return attachment(
                folder / run_errand(folder, "demographics", file=name), "demographics"
            )
        return render("reconciled", **run_errand(folder, "reconcile", file=name))
