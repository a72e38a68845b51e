"""The viewer's cases, as one file for each study. Serving the folder again replaces it."""

from hashlib import sha256

from sqlalchemy import select

from study.store.schema import casebooks
from study.store.studies import StoredStudy
from study.version import Version


def store_casebook(study: StoredStudy, version: int, content: bytes | None) -> None:
    with study.database.writing() as connection:
        study.row(connection, lock=True)
        connection.execute(casebooks.delete().filter_by(study=study.name))
        if content is not None:
            row = {"study": study.name, "version": version, "digest": sha256(content).hexdigest()}
            connection.execute(casebooks.insert(), row | {"content": content})


def casebook_edition(study: StoredStudy) -> tuple[int, str] | None:
    """Return what changes whenever the stored cases or their settings do."""
    query = select(*casebooks.c["version", "digest"]).filter_by(study=study.name)
    with study.database.reading() as connection:
        row = connection.execute(query).first()
    return (row.version, row.digest) if row else None


def stored_casebook(study: StoredStudy) -> tuple[Version, bytes]:
    with study.database.reading() as connection:
        row = connection.execute(select(casebooks).filter_by(study=study.name)).one()
        return study.version(connection, row.version), row.content
