"""Warnings that a fit went through, but on terms that its user should know."""

import warnings
from typing import Any

from numpy.typing import NDArray

from ssfcm.clustering.guided.fitting import Fit
from ssfcm.clustering.guided.partition import underlabelled_classes
from ssfcm.errors import listing
from ssfcm.side_information import ContradictionWarning, LabelWarning

LEAST_RELIABILITY = 0.5


def pairs_are_credible(fit: Fit) -> bool:
    """Whether the clusters bear out most of the pairs. If they do not, warn."""
    if fit.mixture.pair_reliability >= LEAST_RELIABILITY:
        return True
    warnings.warn(
        "The measurements bear out the pairs little better than they would random ones, so the pairs are not "
        "enforced. Check that they number the rows of X from 0, in its present order.",
        ContradictionWarning,
        stacklevel=4,
    )
    return False


def warn_of_unused_columns(fit: Fit, names: NDArray[Any]) -> None:
    if len(fit.only_with_labels):
        warnings.warn(
            f"These features are not used, since the unlabelled rows mostly lack them: "
            f"{listing(names[fit.only_with_labels])}. Measure them in those rows too, or drop them.",
            stacklevel=3,
        )


def warn_of_skewed_labels(fit: Fit) -> None:
    side = fit.sample.side
    for code in underlabelled_classes(fit.mixture.memberships, fit.known):
        share = fit.mixture.memberships[~side.labelled, code].mean()
        warnings.warn(
            f"The class {side.classes[code]} has {(side.codes == code).sum()} of the {side.labelled.sum()} labels, but "
            f"seems to hold about {share:.0%} of the unlabelled rows. So the memberships are not calibrated. "
            "Label more of its rows.",
            LabelWarning,
            stacklevel=3,
        )
