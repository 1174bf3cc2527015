"""Fuzzy c-means in a metric learned from a few labels or pairs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ssfcm.api import Result, analyse, read_result
    from ssfcm.clustering.classifier import ClusterClassifier
    from ssfcm.clustering.fcm import FuzzyCMeans
    from ssfcm.clustering.guided import GuidedFCM
    from ssfcm.clustering.ssfc import ClusterMetricFCM
    from ssfcm.clustering.ssfcm import SemiSupervisedFCM
    from ssfcm.learners.debie import DeBie
    from ssfcm.learners.gdml import GDML
    from ssfcm.learners.lmnn import LMNN
    from ssfcm.learners.mcml import MCML
    from ssfcm.learners.nca import NCA
    from ssfcm.methods.shrinkage import ShrunkMetric

__version__ = "0.4.0"
__all__ = [
    "GDML",
    "LMNN",
    "MCML",
    "NCA",
    "ClusterClassifier",
    "ClusterMetricFCM",
    "DeBie",
    "FuzzyCMeans",
    "GuidedFCM",
    "Result",
    "SemiSupervisedFCM",
    "ShrunkMetric",
    "analyse",
    "read_result",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `ssfcm --help` is instant and a job imports only the method that it runs.
    if name not in __all__:
        raise AttributeError(f"module 'ssfcm' has no attribute {name!r}")
    if name in ("Result", "analyse", "read_result"):
        return getattr(import_module("ssfcm.api"), name)
    from ssfcm.utils.registry import defining_path

    return getattr(import_module(defining_path(f"ssfcm.{name}").rpartition(".")[0]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
