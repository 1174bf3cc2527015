"""Warnings that a fit or a prediction went through, but on terms that its user should know."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ssfcm.clustering.guided.model import GuidedModel, Rows
from ssfcm.clustering.guided.valleys import FEWEST_ROWS
from ssfcm.model_selection.calls import underlabelled_classes
from ssfcm.preprocessing.batches import BatchShift
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import BatchWarning, listing
from ssfcm.utils.side_information import ContradictionWarning, FewLabelsWarning, SideInformation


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


def warn_of_skewed_labels(memberships: Matrix, side: SideInformation) -> None:
    for code, share in underlabelled_classes(memberships, side.codes).items():
        message = (
            f"has {(side.codes == code).sum():,} of the {side.labelled.sum():,} labels, but is the nearest for about "
            f"{share:.0%} of the unlabelled rows. If they belong to it, label more of them."
        )
        warnings.warn(FewLabelsWarning(side.classes[code], message), stacklevel=3)


def warn_of_confounded_batches(model: GuidedModel) -> None:
    batches = model.preparation.find(BatchShift)
    if batches is not None and batches.confounded:
        warnings.warn(
            f"Batch and class cannot be told apart: the batch {listing(batches.confounded)} shares no labelled class "
            "with the larger ones, and removing its shift would merge two classes. It is left in, so those classes may "
            "differ only by their batch. Label rows of one class in both batches.",
            BatchWarning,
            stacklevel=3,
        )


def unvouched_batches(batch: NDArray[np.str_] | None, memberships: Matrix, side: SideInformation) -> list[str]:
    """Those with no label and one kind of row, which some shift would lay on any cluster equally well."""
    if batch is None:
        return []
    of_batch = {name: memberships[batch == name].argmax(axis=1) for name in np.setdiff1d(batch, batch[side.labelled])}
    # A few rows are of one kind by chance, and their shift is mostly their own noise.
    return [name for name, own in of_batch.items() if np.bincount(own).max() > max(0.9 * len(own), FEWEST_ROWS)]


def warn_of_foreign_batches(rows: Rows, unvouched: Sequence[str] = ()) -> None:
    """A new or unvouched batch of some other kind of row would be shifted onto a cluster just as a technical one is."""
    fitted = rows.model.preparation.find(BatchShift)
    if fitted is None or rows.batches is None:
        return
    for name, shift in zip(rows.batches.names, rows.batches.shifts, strict=True):
        in_fitted_units = shift * fitted.spreads * rows.model.scaling.factors / rows.model.scaling.spreads
        ratio, is_new = np.linalg.norm(in_fitted_units) / max(rows.model.least_gap, 1e-9), name not in fitted.names
        if ratio > 2 / 3 and (is_new or name in unvouched):
            warnings.warn(
                f"The shift of the {'new' if is_new else 'unlabelled'} batch {name} is {ratio:.1f} times the distance "
                "between the two nearest classes or clusters. A shift as large as that may be a real difference, such "
                "as another tissue, and its rows are then moved onto a cluster that is not theirs. "
                + ("Check some of them, or predict without the batch." if is_new else "Label some of them."),
                BatchWarning,
                stacklevel=4 if is_new else 3,
            )
