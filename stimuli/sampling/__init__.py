"""Correlation-preserving sampling (CorrPS): made-up rows that look like the training rows."""

from collections.abc import Sequence

from stimuli.probing import Floats, unordered, whole
from stimuli.sampling.kernels import Kernels
from stimuli.sampling.translation import Translation

Sampler = Kernels | Translation

# Beyond this, conditioning leaves all the weight on one kernel, and so copies a training row.
FEW_FEATURES = 10


def suits_kernels(training: Floats, categorical: Sequence[int]) -> bool:
    """Say whether every feature is continuous. Kernels cannot give 0/1 values or counts."""
    discrete = unordered(training, categorical) | whole(training)
    return not (discrete & (training != training[0]).any(axis=0)).any()


def best_sampler(training: Floats, categorical: Sequence[int]) -> Sampler:
    """Choose how to draw some features given the others."""
    if training.shape[1] <= FEW_FEATURES and suits_kernels(training, categorical):
        return Kernels(training)
    return Translation(training)


__all__ = ["Kernels", "Sampler", "Translation", "best_sampler", "suits_kernels"]
