"""Warnings that a fit or a prediction went through, but on terms that its user should know."""

import warnings
from typing import Any

from numpy.typing import NDArray

from ssfcm.clustering.guided.model import GuidedModel
from ssfcm.preprocessing.batches import BatchShift
from ssfcm.utils.errors import BatchWarning, listing
from ssfcm.utils.side_information import ContradictionWarning


def pairs_are_credible(reliability: float) -> bool:
    """Whether the clusters bear out most of the pairs. If they do not, warn."""
    if reliability < 0.5:
        warnings.warn(
            "The measurements bear out the pairs little better than they would random ones, so the pairs are not "
            "enforced. Check that they number the rows of X from 0, in its present order.",
            ContradictionWarning,
            stacklevel=4,
        )
    return reliability >= 0.5


def warn_of_unused_columns(names: NDArray[Any]) -> None:
    if len(names):
        warnings.warn(
            f"These features are not used, since the unlabelled rows mostly lack them: {listing(names)}. "
            "Measure them in those rows too, or drop them.",
            stacklevel=3,
        )


def warn_of_confounded_batches(model: GuidedModel) -> None:
    batches = model.preparation.find(BatchShift)
    if batches is not None and (names := [name for name in batches.confounded if name not in batches.unplaced]):
        warnings.warn(
            f"Batch and class cannot be told apart: the batch {listing(names)} shares no labelled class and no mix of "
            "classes with the others. Its shift is left in, so its clusters may differ from theirs only by their "
            "batch. Label rows of one class in both batches.",
            BatchWarning,
            stacklevel=3,
        )


def warn_of_unplaced_batches(names: list[str]) -> None:
    if names:
        warnings.warn(
            f"No row of the batch {listing(names)} is called. It may be a known class with a shift, or another class, "
            "and it holds no mix of known classes that would show which. Fit with labels for a few of its rows.",
            BatchWarning,
            stacklevel=4,
        )
