"""Trial-level linear and logistic mixed models, written as lme4 formulas."""

from analysis.mixed.models import MixedModel, mixed

__all__ = ["MixedModel", "mixed"]
