"""The report's mixed models: effects that vary by person, crossed with an intercept for each item.

`analysis.mixed` fits any formula, but takes minutes over a report's larger models. Here every
person has the same few cells, so the work is a small matrix for each person and one for the items.
"""

from analysis.trial_models.crossed import Crossed
from analysis.trial_models.fitting import Fitted, fit_linear, fit_logistic

__all__ = ["Crossed", "Fitted", "fit_linear", "fit_logistic"]
