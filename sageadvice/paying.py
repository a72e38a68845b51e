"""The Python twin of `pay`."""

import logging
from pathlib import Path

from sageadvice.opening import stored_study
from study.errors import InputError
from study.folder import Folder
from study.store.payments import (
    Payment,
    amount,
    every_payment,
    find_payment,
    lists_of,
    make_payments,
    mark_saved,
)
from study.store.studies import StoredStudy
from study.writing import drafting, write_whole

progress = logging.getLogger("sageadvice")


def pay(
    folder: Folder, out: Folder, *, again: int | None = None, database: str | None = None
) -> list[Path]:
    """Write Prolific's approval and bonus files for everyone who is on none yet, and return them.

    `again` writes the files of an earlier payment instead. No money moves until you paste them.
    """
    out = Path(out)
    with stored_study(folder, database) as study:
        with drafting(out):  # so that a folder that cannot be written to files nobody
            chosen = make_payments(study) if again is None else [find_payment(study, again)]
        written = [path for each in chosen for path in save(study, each, out)]
        for payment in every_payment(study):
            if payment.saved_at is None:
                progress.warning(
                    "Payment %s is not marked as saved. If you lack its files, add --again %s.",
                    payment.number,
                    payment.number,
                )
    return written


def save(study: StoredStudy, payment: Payment, out: Path) -> list[Path]:
    lists = lists_of(study, payment)
    if gone := payment.people - len(lists.approve):
        progress.warning("Left out, because erased since the files were first saved: %s.", gone)
    texts = {out / payment.file_name(kind): text for kind, text in lists.texts().items()}
    try:
        for path, text in texts.items():
            write_new(path, text.encode())
    except OSError as error:
        raise InputError(
            f"Payment {payment.number} was made, but {path} could not be written: "
            f"{error.strerror}. Get its files with --again {payment.number} and another --out."
        ) from None
    mark_saved(study, payment)
    progress.info(
        "Payment %s (%s): %s to approve, %s in bonuses",
        *(payment.number, payment.mode, len(lists.approve), amount(lists.bonus_cents)),
    )
    return list(texts)


def write_new(path: Path, content: bytes) -> None:
    # What is there may be the only copy of an erased person's line.
    if path.exists() and path.read_bytes() != content:
        raise FileExistsError(0, "a different file has that name")
    write_whole(path, content)
