"""The Python twin of `erase`."""

from sageadvice.opening import stored_study
from study.folder import Folder
from study.store import erasure
from study.store.analyst_erasure import erase_analysts
from study.store.people import find_person, name_of


def erase(folder: Folder, *who: str, database: str | None = None) -> list[str]:
    """Remove people's answers for good, and return their names. They are still paid.

    Give each by their name in the export or their recruiter ID. If one is unknown, all are kept.
    """
    with stored_study(folder, database) as study:
        if study.current().study.deployment:
            return erase_analysts(study, who)
        people = [find_person(study, each) for each in who]
        for person in people:
            erasure.erase(study.database, person.id, "erased")
    return list(dict.fromkeys(map(name_of, people)))
