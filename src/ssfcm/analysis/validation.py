"""Whether a second cohort confirms the first one's difference in survival."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ssfcm.analysis import survival
from ssfcm.utils.arrays import Indices, Vector

_LEVEL = 0.05
_FEWEST_EVENTS = 10
_PRIOR_SPREAD = 3  # of a log hazard ratio. It is weak, but keeps the ratio of a cluster without events finite.
KEPT_COLUMNS = ["n", "events", *survival.RATIO_COLUMNS]


def risks(times: Vector, events: Indices, clusters: Indices, n_clusters: int) -> Vector:
    """Each cluster's log hazard, up to a constant: the finding that a second cohort is to confirm."""
    if not events.any():
        return np.zeros(n_clusters)
    return survival.cox(times, events, np.eye(n_clusters)[clusters], _PRIOR_SPREAD)[0]


def verdict(
    first: Mapping[str, Any], found: pd.DataFrame, times: Vector, events: Indices, clusters: Indices
) -> tuple[bool | None, str]:
    """True, false or None, and why. `first` is what the model keeps, and `found` the new cohort's survival.csv.

    The test is of the calibration slope: the coefficient, in the new cohort, of the first one's log hazards. It is 1 if
    the effect recurs in full, and 0 if there is none.
    """
    if first["p_logrank"] is None or first["p_logrank"] >= _LEVEL:
        return None, "Nothing to confirm: survival did not clearly differ between the clusters in the first cohort."
    if all(np.allclose(found[name], first[name], rtol=1e-3, equal_nan=True) for name in KEPT_COLUMNS[:3]):
        return None, "No verdict on survival: these seem to be the first cohort's own patients."
    risk = np.asarray(first["risks"])[clusters]
    if events.sum() < _FEWEST_EVENTS or not np.ptp(risk):
        counts = f"{events.sum():,} events, and its patients are in {len(np.unique(clusters))} of the clusters"
        return None, f"Too small to tell whether the difference in survival holds: this cohort has {counts}."
    (slope,), (error,) = survival.cox(times, events, risk[:, None], _PRIOR_SPREAD / np.ptp(risk))
    low, high = slope - survival.Z * error, slope + survival.Z * error
    is_opposite = (found["hazard_ratio"] - 1) * (np.asarray(first["hazard_ratio"]) - 1) < 0
    is_reversed = is_opposite & (found["p_value"] < _LEVEL) & (np.asarray(first["p_value"]) < _LEVEL)
    if high < 0 or is_reversed.any():
        return False, "Not confirmed: the first cohort's difference in survival is reversed here."
    if low > 0:
        weaker = ", though it is weaker" if high < 1 else ""
        return True, f"Confirmed: survival differs between the clusters in the first cohort's direction{weaker}."
    if high < 1:
        return False, "Not confirmed: this cohort rules out a difference in survival as large as the first one's."
    return None, "Too small to tell: this cohort fits both the first one's difference in survival and none at all."
