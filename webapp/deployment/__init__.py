"""A deployment study's part of the server: posted events, the viewer, and a dashboard page.

Its modules import pandas and scikit-learn only inside the functions that need them, so that the
server of an ordinary study never does.
"""

from typing import Any

from flask import Flask

from study.store.studies import StoredStudy
from webapp.admin.layout import PAGES
from webapp.deployment.collecting import collecting
from webapp.deployment.dashboard import RunningSummary, dashboard
from webapp.deployment.shelf import Shelf
from webapp.deployment.viewer import viewer


def install(app: Flask, stored: StoredStudy, model: Any = None) -> None:
    """`model` answers what-if questions where the study cannot fit its own."""
    if stored.current().study.deployment is None:
        return
    app.extensions["shelf"] = Shelf(stored, model)
    app.extensions["running_summary"] = RunningSummary(stored)
    app.config["MORE_PAGES"] = {"deployment.overview": "Deployment"}
    unpaid = {page: title for page, title in PAGES.items() if page != "admin.payment"}
    app.config["PAGES"] = unpaid | {"deployment.overview": "Deployment"}
    for blueprint in (collecting, viewer, dashboard):
        app.register_blueprint(blueprint)
