"""A learned metric, blended with the Euclidean one as far as held-out side information supports it."""

from ssfcm.methods.shrinkage.estimator import ShrunkMetric

__all__ = ["ShrunkMetric"]
