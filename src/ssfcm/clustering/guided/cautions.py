"""Warnings that a fit went through, but on terms that its user should know."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binom

from ssfcm.clustering.guided.fitting import Fit
from ssfcm.errors import listing
from ssfcm.side_information import ContradictionWarning, LabelWarning

LEAST_RELIABILITY = 0.5
SKEW, SKEW_P = 8.0, 1e-6  # a class has this many times fewer labels than its share, and not by chance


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


def warn_of_skewed_labels(fit: Fit, classes: NDArray[Any]) -> None:
    """Memberships take the classes' shares from the labels. Warn where the unlabelled rows contradict those."""
    codes = fit.sample.side.codes
    n_labels = np.bincount(codes[codes >= 0], minlength=len(classes))
    n_members = fit.mixture.memberships[codes < 0, : len(classes)].sum(axis=0)
    if len(classes) < 2 or n_members.sum() < 1:
        return
    shares = np.minimum(n_members / n_members.sum(), 1)
    is_short = (SKEW * n_labels < shares * n_labels.sum()) & (binom.cdf(n_labels, n_labels.sum(), shares) < SKEW_P)
    for code in np.flatnonzero(is_short):
        warnings.warn(
            f"The class {classes[code]} has {n_labels[code]} of the {n_labels.sum()} labels, but seems to hold about "
            f"{shares[code]:.0%} of the unlabelled rows. Its memberships will be too low. Label more of its rows.",
            LabelWarning,
            stacklevel=3,
        )
