"""Whether analysts agree with the model, which needs both to use the same words."""

import pandas as pd

from analysis.deployment.timeline import NONE, Timeline
from study.events import UNCERTAIN, Action


def agreement(prediction: pd.Series, verdict: pd.Series, timeline: Timeline) -> pd.Series:
    """Say whether each verdict matches its prediction; missing where either takes no side."""
    unsure = timeline.code(UNCERTAIN)
    both = (prediction >= 0) & (verdict >= 0) & (prediction != unsure) & (verdict != unsure)
    return (prediction == verdict).astype("boolean").where(both & (not unmatched(timeline)))


def vocabulary(timeline: Timeline, action: Action) -> set[str]:
    used = timeline.of(action)["value"].unique()
    return {timeline.values[code] for code in used if code != NONE} - {UNCERTAIN}


def one_sided(timeline: Timeline) -> set[str]:
    """Return the words that may be a class, another side's word for one, or a way to abstain."""
    if len(set(timeline.values) - {UNCERTAIN}) <= 2:  # two words alone are opposites
        return set()
    predictions, verdicts = vocabulary(timeline, "alerted"), vocabulary(timeline, "decided")
    if not (predictions and verdicts):
        return set()
    # A model with only two words has no third with which to abstain.
    return verdicts - predictions if len(predictions) <= 2 else verdicts ^ predictions


def unmatched(timeline: Timeline) -> set[str]:
    """Return the words that must be explained before agreement can be counted."""
    words = one_sided(timeline)
    if words and vocabulary(timeline, "alerted").isdisjoint(vocabulary(timeline, "decided")):
        return words
    return words - timeline.classes
