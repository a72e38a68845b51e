"""How many participants a study needs."""

from collections.abc import Sequence
from pathlib import Path

from analysis.power.curves import Power, power_curves
from analysis.power.report import write_report
from analysis.power.targets import example_effect
from sageadvice.simulating import seed_for
from stimuli.build import build_version
from study.errors import InputError
from study.folder import Folder
from study.people.effects import with_effects
from study.writing import drafting

MAX_SIZE, MAX_SIZES, MAX_REPLICATIONS = 20_000, 100, 100_000


def power(
    folder: Folder,
    *,
    effects: str | Sequence[str] = (),
    sizes: Sequence[int] = (),
    analyses: str | Sequence[str] = (),
    replications: int = 1000,
    goal: float = 0.8,
    alpha: float = 0.05,
    seed: int | None = None,
    out: Folder | None = None,
) -> Power:
    """Simulate the study many times, and count how often each planned test is significant.

    `effects`, written like "visualization=7-graph: accuracy=+0.05" or as "none", replace those in
    `study.toml`. With neither, an example is used. `sizes` count usable people over all arms; by
    default they span the size that is needed. With `out`, a page with the curves is written there.
    """
    check_numbers(replications, goal, alpha)
    version, _ = build_version(Path(folder))
    study = version.study
    if not study.between and not study.within:
        raise InputError("This study has no factor, so there is no effect to find. Add one first.")
    check_sizes(sizes, len(study.arms))
    example = not effects and not study.simulation.effects
    study = with_effects(study, [example_effect(study)] if example else effects)
    result = power_curves(
        version.model_copy(update={"study": study}),
        sizes=sizes,
        analyses=[analyses] if isinstance(analyses, str) else analyses,
        replications=replications,
        goal=goal,
        alpha=alpha,
        seed=seed_for(study, seed),
        example=example,
    )
    if out is not None:
        with drafting(Path(out)) as draft:
            write_report(result, study, draft)
    return result


def check_numbers(replications: int, goal: float, alpha: float) -> None:
    if not 20 <= replications <= MAX_REPLICATIONS:
        raise InputError(f"Ask for 20 to {MAX_REPLICATIONS:,} replications, not {replications:,}.")
    if not 0 < alpha < goal < 1:
        raise InputError(
            f"Alpha ({alpha:g}) and the goal ({goal:g}) must lie between 0 and 1, with alpha the "
            "smaller. Write them like 0.05 and 0.8."
        )


def check_sizes(sizes: Sequence[int], arms: int) -> None:
    if len(sizes) > MAX_SIZES:
        raise InputError(f"{len(sizes):,} sizes is over {MAX_SIZES}. Give fewer.")
    for size in sizes:
        if not 2 * arms <= size <= MAX_SIZE:
            raise InputError(
                f"A size of {size:,} cannot be tried. Give sizes from {2 * arms} (two in each arm) "
                f"to {MAX_SIZE:,}."
            )
