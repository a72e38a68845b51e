"""The cases and the model that this process holds, loaded again when the stored ones change."""

import logging
from contextlib import suppress
from threading import Lock, Thread
from typing import TYPE_CHECKING, Any

from flask import abort, current_app

from study.errors import InputError
from study.store.casebooks import casebook_edition, stored_casebook
from study.store.studies import StoredStudy
from study.version import Version
from webapp.screens import Screens

if TYPE_CHECKING:
    from stimuli.cases.asking import Oracle

# Two threads that import scikit-learn or pandas at once can each meet the other's half-made modules.
one_import_at_a_time = Lock()


class Opened:
    """Pages need only the cases, so they never wait for the model."""

    def __init__(self, stored: StoredStudy, model: Any) -> None:
        with one_import_at_a_time:
            from stimuli.cases.casebook import Casebook

        version, content = stored_casebook(stored)
        self.book: Casebook = Casebook(version.study, content)
        self.screens = Screens(Version(study=self.book.study, texts={}))
        self.why_no_what_if = ""
        self._oracle: Oracle | None = None
        self._fitting = Thread(target=self._fit, args=(model,), daemon=True)
        self._fitting.start()

    def _fit(self, model: Any) -> None:
        try:
            with one_import_at_a_time:
                import sklearn.ensemble  # noqa: F401

                from stimuli.cases.asking import Oracle
            self._oracle = Oracle(self.book, model)
        except InputError as error:
            self.why_no_what_if = str(error)
        except Exception:
            logging.getLogger("sageadvice").exception("The model could not be loaded.")
            self.why_no_what_if = "The model could not be loaded. The server's log says why."

    def oracle(self) -> "Oracle":
        self._fitting.join()
        return self._oracle or abort(409, f"What-if is off. {self.why_no_what_if}")


class Shelf:
    def __init__(self, stored: StoredStudy, model: Any) -> None:
        self.stored, self.model, self.lock = stored, model, Lock()
        self.held: tuple[object, Opened] | None = None
        Thread(target=self.warm_up, daemon=True).start()

    def warm_up(self) -> None:
        # A failure is met again, and shown, by the first request.
        with suppress(InputError):
            self.current()

    def current(self) -> Opened | None:
        edition = casebook_edition(self.stored)
        if edition is None:
            return None
        with self.lock:
            if self.held is None or self.held[0] != edition:
                self.held = edition, Opened(self.stored, self.model)
            return self.held[1]


def opened() -> Opened:
    shelf: Shelf = current_app.extensions["shelf"]
    return shelf.current() or abort(404, "This study has no [deployment.cases], so no viewer.")
