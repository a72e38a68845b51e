"""What a display draws.

The contract: `templates/displays/NAME.html` gets one `Explanation` and the study's `words`, and
shows every line of it. It sees no truth, item name or condition, so it cannot give them away.
"""

from dataclasses import dataclass
from functools import partial
from math import floor, log10
from typing import Literal, NamedTuple

from study.advice import highlighted, reason_name, reasons_shown
from study.definition import Study
from study.sections.items import Feature
from study.sections.trial import TrialSettings
from study.stimulus import Item, Reason
from study.version import Version
from study.words import Words

Side = Literal["first", "second", "neither"]
# The most characters that the usual layout has room for.
LONGEST_NAME, LONGEST_VALUE = 44, 10


class Line(NamedTuple):
    reason: Reason
    name: str
    definition: str
    value: str
    change_to: str
    rule: str
    side: Side
    supports: str
    weight: str  # without a sign, which `side` gives
    share: float  # of the largest weight shown


@dataclass(frozen=True)
class Explanation:
    display: str
    verdict: str
    sides: tuple[str, str]
    lines: list[Line]

    def highlight(self, text: str) -> list[tuple[str, Line | None]]:
        """Cut the text into pieces, each with the line whose word it is."""
        lines = {line.reason: line for line in self.lines if self.display == "words"}
        return [
            (piece, lines[each] if each else None) for piece, each in highlighted(text, [*lines])
        ]


def explain(
    study: Study, words: Words, item: Item, verdict: str, settings: TrialSettings
) -> Explanation:
    reasons = reasons_shown(item, verdict, settings)
    # Two options keep their sides whatever the verdict, in the order of the answer buttons.
    first, second, *more = study.options
    sides = (words("against", verdict=verdict), verdict) if more else (first, second)
    toward_second = 1 if verdict == sides[1] else -1
    largest = max((abs(reason.weight) for reason in reasons), default=0) or 1
    decimals = decimals_for(largest)

    def line(reason: Reason) -> Line:
        feature = study.features.get(reason.feature, Feature())
        weight = round(reason.weight, decimals) * toward_second
        side: Side = "second" if weight > 0 else "first" if weight < 0 else "neither"
        value = partial(words.value, respell=feature.kind != "category")
        rule = reason.rule
        return Line(
            reason=reason,
            name=reason_name(study, reason),
            definition=feature.definition,
            value=value(reason.value),
            change_to=value(reason.change_to),
            rule=f"= {value(rule[2:])}" if rule.startswith("= ") else words.number(rule),
            side=side,
            supports=sides[weight > 0] if weight else words("neither"),
            weight=words.number(f"{abs(weight):.{decimals}f}"),
            share=abs(weight) / largest,
        )

    return Explanation(settings.display, verdict, sides, [line(reason) for reason in reasons])


def decimals_for(largest: float) -> int:
    """Return how finely to write weights, so that the largest shows two figures or more."""
    return 1 if largest >= 10 else max(3, 1 - floor(log10(largest or 1)))


def long_labels(version: Version) -> list[str]:
    """Return what needs more room, as CSS classes. A layout must not change from trial to trial."""
    reasons = [
        reason
        for item in version.stimuli.items
        for by_verdict in item.reasons.values()
        for listed in by_verdict.values()
        for reason in listed
    ]
    long = {
        "long-names": any(len(reason_name(version.study, r)) > LONGEST_NAME for r in reasons),
        "long-values": any(len(reason.value) > LONGEST_VALUE for reason in reasons),
    }
    return [name for name, is_long in long.items() if is_long]
