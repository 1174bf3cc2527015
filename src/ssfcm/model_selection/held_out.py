"""The one loop of cross-validation. The verdict, stability, the measured error, tuning and calibration all run it."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from ssfcm.utils.arrays import Indices, Mask
from ssfcm.utils.parallel import in_parallel

Answer = TypeVar("Answer")


def fold_masks(fold_of: Indices) -> list[Mask]:
    """The rows of each fold. A row in fold -1 is never held out."""
    return [fold_of == fold for fold in np.unique(fold_of[fold_of >= 0])]


def cross_fit(
    fit_without: Callable[[Mask], Answer], folds: Iterable[Mask], parallel: bool = False
) -> Iterator[tuple[Mask, Answer]]:
    """Each fold's rows, with the answer of a fit from which they, or all that is known of them, were held out."""

    def quietly(held_out: Mask) -> Answer:
        with warnings.catch_warnings(action="ignore"):  # only the fit to all rows has warnings for the user
            return fit_without(held_out)

    masks = list(folds)
    return zip(masks, in_parallel(quietly, masks) if parallel else map(quietly, masks), strict=True)
