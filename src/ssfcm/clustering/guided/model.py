"""The fitted model, and all that it says about a row."""

from typing import Any, NamedTuple, get_args

from numpy.typing import NDArray

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.batches import Batches
from ssfcm.clustering.guided.calibration import ClassDistances, class_memberships
from ssfcm.clustering.guided.geometry import softmax
from ssfcm.clustering.guided.mixture import Clusters
from ssfcm.clustering.guided.preparation import Preparation
from ssfcm.clustering.guided.typicality import Typicality
from ssfcm.diagnostics.mixtures import Profiles


class Model(NamedTuple):
    """Its methods take prepared rows Z (n, d)."""

    preparation: Preparation
    batches: Batches | None
    clusters: Clusters  # the labelled classes, then the new clusters
    classes: ClassDistances | None  # with their weights, where labels could be held out
    weights: Vector
    typicality: Typicality
    profiles: Profiles  # of unbent rows
    axes: Matrix  # (q, d): orthonormal, the directions among the features that the metric's coordinates stand for

    @property
    def columns(self) -> Indices:
        return self.preparation.columns

    def prepare(self, X: Matrix) -> Matrix:
        return self.preparation.apply(X)

    def coordinates(self, Z: Matrix) -> Matrix:
        """The rows in the clusters' metric, turned back so that column j stays closest to feature j."""
        return Z @ self.clusters.metric @ self.axes

    def memberships(self, Z: Matrix) -> Matrix:
        """The clusters decide how much goes to each new one. The calibrated distances share the rest out."""
        memberships = softmax(self.clusters.log_densities(self.clusters.sq_distances(Z)))
        if self.classes is not None:
            among_classes = class_memberships(self.classes.terms(Z), self.weights)
            of_classes = memberships[:, : among_classes.shape[1]]
            of_classes[:] = among_classes * of_classes.sum(axis=1, keepdims=True)
        return memberships

    def distances(self, Z: Matrix) -> Matrix:
        return self.typicality.distances(Z, self.preparation.unbend(Z))

    def blend_shares(self, Z: Matrix) -> Matrix:
        return self.profiles.shares(self.preparation.unbend(Z))


def to_attributes(part: Any, prefix: str = "model_") -> dict[str, NDArray[Any] | float]:
    """A tree of named tuples as flat attributes, such as `model_clusters_centres_`: a model file holds only those."""
    if part is None:
        return {}
    if not isinstance(part, tuple):
        return {prefix: part}
    attributes: dict[str, NDArray[Any] | float] = {}
    for name, value in part._asdict().items():  # type: ignore[attr-defined]
        attributes |= to_attributes(value, f"{prefix}{name}_")
    return attributes


def from_attributes(owner: object, kind: Any = Model, prefix: str = "model_") -> Any:
    """The inverse of `to_attributes`."""
    options = get_args(kind) if type(None) in get_args(kind) else (kind,)
    if len(options) > 1 and not any(name.startswith(prefix) for name in vars(owner)):
        return None
    if not hasattr(options[0], "_fields"):
        return getattr(owner, prefix)
    fields = options[0].__annotations__.items()
    return options[0](*(from_attributes(owner, field_kind, f"{prefix}{name}_") for name, field_kind in fields))
