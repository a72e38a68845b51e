"""Trial-level linear and logistic mixed models, written as lme4 formulas.

There are two fitters. glmm (`engine`) estimates correlations between random effects, and always
does. Ours (`scoring` and `crossed`) never does, and fits the report's models, uncorrelated slopes
for numbers, and whatever else it can where glmm is not installed.
"""

from analysis.mixed.models import MixedModel, mixed

__all__ = ["MixedModel", "mixed"]
