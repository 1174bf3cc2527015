"""GuidedFCM: fuzzy c-means in a metric that labels, pairs and the rows themselves decide together."""

from ssfcm.clustering.guided.estimator import GuidedFCM

__all__ = ["GuidedFCM"]
