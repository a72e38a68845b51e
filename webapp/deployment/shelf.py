"""The cases and the model that this process holds, loaded again when the stored ones change."""

import logging
from contextlib import suppress
from importlib import import_module
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING, Any

from flask import abort, current_app, g

from study.errors import InputError
from study.store.casebooks import casebook_edition, stored_casebook
from study.store.events import VISITS, labels_logged, recorded_labels
from study.store.studies import StoredStudy
from study.version import Version
from webapp.screens import Screens

if TYPE_CHECKING:
    from stimuli.cases.asking import Oracle
    from stimuli.cases.grounding import Grounding
    from stimuli.probing import Ints

# Two threads that import pandas at once can each meet the other's half-made modules.
one_import_at_a_time = Lock()
# A larger model is fitted while the server already takes events and answers.
LONGEST_START_S = 20


class Opened:
    """Pages need only the cases, so when those are replaced only what-if waits for the model."""

    def __init__(self, stored: StoredStudy, model: Any) -> None:
        with one_import_at_a_time:
            from stimuli.cases.casebook import Casebook

        version, content = stored_casebook(stored)
        self.book = Casebook(version.study, content)
        self.screens = Screens(Version(study=self.book.study, texts={}))
        self.stored, self._labelled = stored, (0, self.book.items.truths)
        self.why_no_what_if = ""
        self._oracle: Oracle | None = None
        self._grounding: Grounding | None = None
        self._why_no_geotrust = "GeoTrust needs the model, as what-if does."
        self._fitted = Event()
        self.preparing = Thread(target=self._prepare, args=(model,), daemon=True)
        self.preparing.start()

    def _prepare(self, model: Any) -> None:
        try:
            with one_import_at_a_time:
                import sklearn.ensemble  # noqa: F401

                from stimuli.cases.asking import Oracle
                from stimuli.cases.grounding import Grounding
            self._oracle = Oracle(self.book, model)
        except Exception as error:
            self.why_no_what_if = cause_of(error, "The model could not be loaded.")
            return
        finally:
            self._fitted.set()
        # Now, because clustering a large table holds up every other request for seconds.
        try:
            self._grounding = Grounding(self._oracle)
        except Exception as error:
            self._why_no_geotrust = cause_of(error, "GeoTrust could not be prepared.")

    def truths(self) -> "Ints":
        """Return each case's true label, with those that have been recorded since."""
        count, truths = self._labelled
        if (now := labels_logged(self.stored)) != count:
            truths = self.book.truths(
                (name, event.value, event.event_id if event.source in VISITS else None)
                for name, event in recorded_labels(self.stored).items()
            )
            self._labelled = now, truths
        return truths

    def oracle(self) -> "Oracle":
        self._fitted.wait()
        return self._oracle or abort(409, f"What-if is off. {self.why_no_what_if}")

    def grounding(self) -> "Grounding":
        self.preparing.join()
        return self._grounding or abort(409, self._why_no_geotrust)


def cause_of(error: Exception, failure: str) -> str:
    if isinstance(error, InputError):
        return str(error)
    logging.getLogger("sageadvice").error(failure, exc_info=error)
    return f"{failure} The server's log says why."


class Shelf:
    def __init__(self, stored: StoredStudy, model: Any) -> None:
        self.stored, self.model, self.lock = stored, model, Lock()
        self.held: tuple[object, Opened] | None = None
        # Now, so that the first visitor does not wait. A failure is shown by the first request.
        with suppress(InputError):
            if held := self.current():
                held.preparing.join(LONGEST_START_S)
                with one_import_at_a_time:
                    import_module("webapp.deployment.case_page")
                    import_module("webapp.deployment.listing")

    def current(self) -> Opened | None:
        edition = casebook_edition(self.stored)
        if edition is None:
            return None
        with self.lock:
            if self.held is None or self.held[0] != edition:
                self.held = edition, Opened(self.stored, self.model)
            return self.held[1]


def opened() -> Opened:
    """Return the same cases throughout a request."""
    if "opened" not in g:
        g.opened = current_app.extensions["shelf"].current()
    held: Opened | None = g.opened
    return held or abort(404, "This study has no [deployment.cases], so no viewer.")
