"""The researcher's dashboard. A view added to the `admin` blueprint needs a sign-in."""

from flask import Flask

from study.store.studies import StoredStudy
from webapp.admin import data, gallery, overview, payment, people  # noqa: F401  (they add views)
from webapp.admin.access import AdminSessions
from webapp.admin.layout import admin


def install(app: Flask, study: StoredStudy) -> None:
    app.secret_key = study.secret("session_key")
    app.session_interface = AdminSessions()
    # Cookies ignore the port, and two studies may be served from one laptop.
    app.config.update(SESSION_COOKIE_NAME=f"admin_{study.name}", SESSION_COOKIE_SAMESITE="Lax")
    # A dashboard is left open for days. The token ends with the session.
    app.config["WTF_CSRF_TIME_LIMIT"] = None
    app.register_blueprint(admin)
