"""Whether a participant could spot wrong advice from its explanation, without judging the item."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

# What was found, and what to do about it.
Finding = tuple[str, str]

# A cue that turns up this much more often on one side than on the other can be learnt.
TELLING_GAP = 0.25
USUAL_LEADERS = 2


class Look(NamedTuple):
    """What the bars of one explanation tell at a glance."""

    wrong: bool  # whether the advice is
    contradicted: bool  # they add up against the verdict
    mixed: bool  # at least one opposes it
    leader: str  # the feature of the longest


@dataclass(frozen=True)
class Giveaway:
    kind: str  # of wrong advice
    looks: dict[Look, float]  # how often a participant meets each

    def share(self, cue: Callable[[Look], bool], *, wrong: bool) -> float | None:
        counts = {look: count for look, count in self.looks.items() if look.wrong == wrong}
        total = sum(counts.values())
        return round(sum(counts[x] for x in filter(cue, counts)) / total, 4) if total else None

    def shares(self) -> dict[str, float | None]:
        return {
            f"{name}_when_{side}": self.share(cue, wrong=side == "wrong")
            for name, cue in (("contradicted", _contradicted), ("mixed", _mixed))
            for side in ("wrong", "right")
        }

    def cues(self) -> Iterator[Finding]:
        """Yield each way in which wrong advice can be told."""
        if self._gap(_contradicted) > TELLING_GAP:
            remedy = '`wrong_advice = "flipped_agreeing"`'
            if self.kind == "real_errors":
                remedy = "`agreeing_only = true` under [items]"
            fault = f"Wrong advice ({self.kind}) gives itself away: {self._contradictions()}."
            yield fault, f"{remedy} avoids this."
        leaders = self._usual_leaders()

        def usual(look: Look) -> bool:
            return look.leader in leaders

        if self._gap(usual) < -TELLING_GAP:
            yield (
                f"Wrong advice ({self.kind}) can be told by its strongest reason, which is "
                f"{' or '.join(leaders)} {self._rates(usual)}.",
                "People who know what matters may use that cue: allow for it, or try another "
                "kind of `wrong_advice`.",
            )

    def findings(self) -> Iterator[str]:
        """Yield the cues, and also what was measured and found harmless."""
        if self._gap(_contradicted) <= TELLING_GAP:
            yield (
                f"Wrong advice ({self.kind}) is not betrayed by the direction of its weights: "
                f"{self._contradictions()}."
            )
            if abs(self._gap(_mixed)) > TELLING_GAP:
                rates = self._rates(_mixed)
                yield f"A fainter cue remains: some weight opposes the verdict {rates}."
        yield from map(" ".join, self.cues())

    def _usual_leaders(self) -> list[str]:
        """Of the commonest leaders, return those that lead right advice more often than wrong.

        Both sides count alike toward the commonest, or that choice would itself make a gap.
        """
        shares = defaultdict[str, list[float]](lambda: [0, 0])
        totals = [sum(n for x, n in self.looks.items() if x.wrong == side) for side in (0, 1)]
        for look, count in self.looks.items():
            shares[look.leader][look.wrong] += count / totals[look.wrong]
        commonest = sorted(shares, key=lambda name: (-sum(shares[name]), name))[:USUAL_LEADERS]
        return [name for name in commonest if shares[name][False] > shares[name][True]]

    def _gap(self, cue: Callable[[Look], bool]) -> float:
        return (self.share(cue, wrong=True) or 0) - (self.share(cue, wrong=False) or 0)

    def _rates(self, cue: Callable[[Look], bool]) -> str:
        wrong, right = (self.share(cue, wrong=side) or 0 for side in (True, False))
        return f"on {wrong:.1%} of wrong trials and {right:.1%} of right ones"

    def _contradictions(self) -> str:
        return f"the weights shown add up against the verdict {self._rates(_contradicted)}"


def _contradicted(look: Look) -> bool:
    return look.contradicted


def _mixed(look: Look) -> bool:
    return look.mixed
