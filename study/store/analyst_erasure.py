"""Erasing an analyst: their answers, their links, and their name from all that they did."""

import time
from collections.abc import Iterable

from sqlalchemy import select, union

from study.errors import InputError
from study.events import folded
from study.store.analysts import ERASED, alias_of, pseudonym_key
from study.store.erasure import erase, forget_paid_and_erased
from study.store.events import SAID, as_row, insert_events
from study.store.people import id_hash, match_paid, person_named
from study.store.schema import analysts, events
from study.store.studies import StoredStudy, insert_if_new


def erase_analysts(study: StoredStudy, who: Iterable[str]) -> list[str]:
    """Erase each by name, pseudonym or name in the export, or none if one is unknown.

    Returns their pseudonyms, or the export's name for a run that is no analyst's.
    """
    known = names_by_pseudonym(study)
    by_name = {name: alias for alias, name in known.items()}
    by_hash = {id_hash(study, alias): alias for alias in known}
    found: dict[str, int | None] = {}
    runs = {alias: person.id for alias, person in match_paid(study, known)[0].items()}
    for each in who:
        alias = folded(each) if folded(each) in known else by_name.get(folded(each))
        person = person_named(study, each.strip())
        theirs = by_hash.get(person.person_hash, each.strip().upper()) if person else None
        if alias and theirs and alias != theirs:
            raise InputError(f'"{each}" names both an analyst and another run. Give a pseudonym.')
        if person and theirs:
            found[theirs] = person.id
        elif alias:
            found[alias] = runs.get(alias)
        else:
            raise InputError(
                f'Nobody in this study is "{each}". Give an analyst\'s name as the logs spell it, '
                "their pseudonym, or a name from the export, such as P0007."
            )
    for alias, run in found.items():
        if run is not None:
            erase(study.database, run, "erased")
        if alias in known:
            remove_name(study, known[alias], alias)
    forget_paid_and_erased(study.database)  # which also clears SQLite's log of the names
    return list(found)


def names_by_pseudonym(study: StoredStudy) -> dict[str, str]:
    key = pseudonym_key(study)
    invited = select(analysts.c.name).filter_by(study=study.name)
    logged = select(events.c.analyst).filter_by(study=study.name)
    with study.database.reading() as connection:
        names = filter(None, connection.scalars(union(invited, logged)))
        return {alias_of(name, key): name for name in names}


def remove_name(study: StoredStudy, name: str, alias: str) -> None:
    """The events stay as nobody's, for they are also the history of the team's cases."""
    with study.database.writing() as connection:
        study.row(connection, lock=True)
        connection.execute(analysts.delete().filter_by(study=study.name, name=name))
        stub = {"study": study.name, "name": ERASED + alias, "invited_at": time.time()}
        insert_if_new(connection, analysts, **stub)
        # They are stored anew, because a guessed name could be checked against a digest.
        theirs = events.delete().filter_by(study=study.name, analyst=name)
        removed = connection.execute(theirs.returning(*events.c[(*SAID, "source")])).all()
        rows = [as_row(study, row._asdict() | {"analyst": None}) for row in removed]
        insert_events(study, connection, rows)
