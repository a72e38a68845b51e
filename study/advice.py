"""The explanation that goes with a verdict on one trial."""

from study.sections.trial import TrialSettings
from study.stimulus import Item, Reason


def reasons_shown(item: Item, verdict: str, settings: TrialSettings) -> list[Reason]:
    """Return the reasons to display, strongest first, weighted toward `verdict`."""
    if not settings.features:
        return []
    reasons = item.reasons[settings.explainer][verdict]
    strongest = reasons[: settings.features]
    if verdict == item.prediction or settings.wrong_advice != "flipped_agreeing":
        return strongest
    # True reasons for a false verdict are weak, and short bars would give the trial away.
    agreeing = [reason for reason in reasons if reason.weight > 0]
    return [
        reason.model_copy(update={"weight": abs(size.weight)})
        for reason, size in zip(agreeing, strongest, strict=False)
    ]
