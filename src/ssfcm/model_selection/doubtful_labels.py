"""The one rule for doubtful labels: the measurements give the row's class far less than they give another."""

import numpy as np

from ssfcm.utils.arrays import Indices, Matrix, Vector

LEAST_SUPPORT = 0.2


def label_support(class_shares: Matrix, codes: Indices) -> Vector:
    """Each row's share in its given class over its largest share. It is 1 for an unlabelled row (code -1)."""
    rows = np.flatnonzero(codes >= 0)
    given = class_shares[rows, codes[rows]]
    largest = class_shares[rows].max(axis=1, initial=np.finfo(float).tiny)
    support = np.ones(len(codes))
    support[rows] = given / largest
    return support


def doubtful_rows(support: Vector) -> Indices:
    """The rows whose label has too little support, worst first."""
    rows = np.flatnonzero(support < LEAST_SUPPORT)
    return rows[np.argsort(support[rows], kind="stable")]
