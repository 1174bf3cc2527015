"""Must-links and cannot-links as strong evidence that may still be wrong."""

import numpy as np
from scipy.sparse import csr_array

from ssfcm.arrays import Indices, Matrix, Vector
from ssfcm.clustering.guided.model import normalise

DOUBT = 0.01  # the odds on breaking a pair
SWEEPS = 4
SUREST, FINAL_DOUBT, FINAL_SWEEPS = 9.0, 1e-6, 20  # exp(-SUREST) is well above FINAL_DOUBT


class Links:
    """The graph of the pairs, over the `rows` that are in any."""

    def __init__(self, must_link: Indices, cannot_link: Indices) -> None:
        # A pair given twice, or either way round, is one piece of evidence; a row paired with itself is none.
        must, cannot = (np.unique(np.sort(p[p[:, 0] != p[:, 1]], axis=1), axis=0) for p in (must_link, cannot_link))
        self.rows, ends = np.unique(np.vstack([must, cannot]), return_inverse=True)
        self.ends = ends.reshape(-1, 2)
        self.is_must = np.arange(len(self.ends)) < len(must)
        self.must_link = must
        receivers = self.ends[:, ::-1].T.ravel()
        self._deliver = csr_array(
            (np.ones(len(receivers)), (receivers, np.arange(len(receivers)))), shape=(len(self.rows), len(receivers))
        )

    def __len__(self) -> int:
        return len(self.ends)

    def support(self, memberships: Matrix, sweeps: int = SWEEPS, doubt: float = DOUBT) -> Matrix:
        """The factor by which the pairs multiply each membership of `rows`, as a log, by belief propagation."""
        with np.errstate(divide="ignore"):
            own = np.log(memberships)
        senders, is_must = self.ends.T.ravel(), np.tile(self.is_must, 2)[:, None]
        messages = np.zeros((len(senders), memberships.shape[1]))
        for _ in range(sweeps):
            # Each end tells the other what it believes from everything but this pair.
            beliefs = (own + self._deliver @ messages)[senders] - np.roll(messages, len(self), axis=0)
            beliefs = normalise(np.asfortranarray(beliefs))[0]
            messages = np.log(np.where(is_must, beliefs, 1 - beliefs) + doubt)
        return self._deliver @ messages

    def enforce(self, memberships: Matrix, is_labelled: Indices) -> Matrix:
        """The memberships of `rows` once the pairs outrank any distance, though never a label."""
        logs = np.log(np.maximum(memberships, 1e-300))
        logs /= 1 - logs / SUREST  # bounded, and in the same order, so that the less sure end gives way
        logs[is_labelled[:, None] & (memberships == 0)] = -np.inf
        return normalise(logs + self.support(np.exp(logs), FINAL_SWEEPS, FINAL_DOUBT))[0]

    def loss(self, memberships: Matrix, sizes: Vector) -> float:
        """The pairs' log-loss under the memberships of `rows`, less that of guessing from the clusters' sizes."""
        together = (memberships[self.ends[:, 0]] * memberships[self.ends[:, 1]]).sum(axis=1)
        chance = sizes @ sizes
        kept, expected = (np.where(self.is_must, share, 1 - share) + DOUBT for share in (together, chance))
        return float(np.log(expected / kept).sum())
