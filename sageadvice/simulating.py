"""Send simulated people through a study."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sageadvice.opening import Folder
from stimuli.build import build_version
from study.errors import InputError
from study.people.arrivals import Ending, arrive
from study.people.effects import with_effects
from study.store.database import Database, database_url
from study.store.studies import StoredStudy, store_version

MAX_PARTICIPANTS = 100_000
PROGRESS_EVERY = 500

log = logging.getLogger("sageadvice")


@dataclass(frozen=True)
class Simulated:
    """What became of the arrivals. The last four counts add up to the first."""

    arrivals: int
    usable: int
    failed_catch: int
    screened_out: int
    dropped_out: int


def simulate(
    folder: Folder,
    participants: int,
    *,
    seed: int | None = None,
    effects: str | Sequence[str] = (),
    database: str | None = None,
) -> Simulated:
    """Send `participants` arrivals through the study, and store them as simulated.

    `seed` is by default the study's own. `effects`, written like
    "visualization=7-graph: accuracy=+0.05", replace those in `study.toml`.
    """
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise InputError(f"Simulate from 1 to {MAX_PARTICIPANTS:,} people, not {participants:,}.")
    if seed is not None and seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    version, pictures = build_version(Path(folder))
    study = with_effects(version.study, [effects] if isinstance(effects, str) else effects)
    version = version.model_copy(update={"study": study})
    seed = study.seed if seed is None else seed
    with Database(database_url(Path(folder), database), create=True) as opened:
        log.info("Database: %s", opened.name)
        version = store_version(opened, version, pictures, go_live=False)
        endings = arrive(StoredStudy(opened, study.name), version, participants, seed)
        return counted(endings, participants)


def counted(endings: Iterable[Ending], total: int) -> Simulated:
    counts: Counter[Ending] = Counter()
    for done, ending in enumerate(endings, start=1):
        counts[ending] += 1
        if done % PROGRESS_EVERY == 0:
            log.info("Simulated %s of %s", f"{done:,}", f"{total:,}")
    return Simulated(
        counts.total(),
        counts["usable"],
        counts["failed_catch"],
        counts["screened_out"],
        counts["dropped_out"],
    )
