"""Must-links and cannot-links as strong evidence that may still be wrong."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ssfcm.clustering.guided.mixture import LEAST_RIDGE, TOLERANCE, Mixture, fit_mixture
from ssfcm.clustering.guided.priors import log_priors
from ssfcm.clustering.guided.space import Space
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import softmax
from ssfcm.utils.side_information import SideInformation

USUAL_RELIABILITY = 0.99
RELIABILITY_PRIOR = 10.0  # pairs' worth of belief in the usual reliability
SWEEPS = 4  # of belief propagation
UNGUIDED_ROWS = 30  # the most that all the rows without a label or a pair weigh, while a start is sought
PAIR_RIDGE = 0.06  # pairs alone give no kernel, so only whitening can reveal classes that a wider factor hides
ROUNDS = 8  # of passing messages, and refitting the clusters to them
# When pairs are enforced, no row is surer than exp(SUREST) to 1, and a pair is far surer than that.
SUREST, ENFORCED_RELIABILITY, ENFORCED_SWEEPS = 9.0, 1 - 1e-6, 20


class Pairs:
    """The graph of the pairs, over the `rows` that are in any.

    With probability `reliability` a pair was drawn among those that fit the clusters, and otherwise blindly. So it
    multiplies the odds of an assignment that meets it by about 1 / (the chance of meeting it blindly). One cluster of
    all rows therefore gains nothing by meeting every must-link.
    """

    def __init__(self, must_link: Indices, cannot_link: Indices) -> None:
        self.must_link, self.cannot_link = _distinct(must_link), _distinct(cannot_link)
        self.rows, ends = np.unique(np.vstack([self.must_link, self.cannot_link]), return_inverse=True)
        self.ends = ends.reshape(-1, 2)  # as positions in `rows`
        self.is_must = np.arange(len(self.ends)) < len(self.must_link)
        # Each pair carries two messages: first all those from the left ends, then all those from the right.
        self._senders = self.ends.T.ravel()

    @cached_property
    def _sum_by_receiver(self) -> csr_array:
        receivers = self.ends[:, ::-1].T.ravel()
        entries = np.ones(len(receivers)), (receivers, np.arange(len(receivers)))
        return csr_array(entries, shape=(len(self.rows), len(receivers)))

    def __len__(self) -> int:
        return len(self.ends)

    def log_factors(self, memberships: Matrix, sizes: Vector, reliability: float, sweeps: int = SWEEPS) -> Matrix:
        """The log of the factor by which the pairs multiply each membership of `rows`, by belief propagation."""
        with np.errstate(divide="ignore"):
            own_evidence = np.log(memberships)
        is_must = np.tile(self.is_must, 2)
        messages = np.zeros((len(self._senders), memberships.shape[1]))
        for _ in range(sweeps):
            # Each end tells the other what it believes from everything but this pair.
            replies = np.roll(messages, len(self), axis=0)
            beliefs = (own_evidence + self._sum_by_receiver @ messages)[self._senders] - replies
            ratios = _likelihood_ratios(softmax(np.asfortranarray(beliefs)), is_must, sizes)
            messages = np.log(1 - reliability + reliability * ratios)
        return self._sum_by_receiver @ messages

    def evidence(self, memberships: Matrix, sizes: Vector) -> tuple[float, float]:
        """How well memberships of `rows` predict the pairs: the best reliability, and its log-likelihood ratio."""
        left, right = memberships[self.ends[:, 0]], memberships[self.ends[:, 1]]
        ratios = (_likelihood_ratios(left, self.is_must, sizes) * right).sum(axis=1)
        reliability = USUAL_RELIABILITY
        for _ in range(5):
            probabilities = reliability * ratios / (1 - reliability + reliability * ratios)
            reliability = (probabilities.sum() + RELIABILITY_PRIOR * USUAL_RELIABILITY) / (
                len(self) + RELIABILITY_PRIOR
            )
            reliability = min(reliability, USUAL_RELIABILITY)
        return reliability, float(np.log(1 - reliability + reliability * ratios).sum())

    def enforce(self, memberships: Matrix, is_labelled: NDArray[np.bool_]) -> Matrix:
        """The memberships of `rows` once the pairs outrank any distance, though never a label."""
        logs = np.log(np.maximum(memberships, 1e-300))
        logs /= 1 - logs / SUREST  # bounded, and in the same order, so that the less sure end gives way
        logs[is_labelled[:, None] & (memberships == 0)] = -np.inf
        equal_sizes = np.full(memberships.shape[1], 1 / memberships.shape[1])
        return softmax(logs + self.log_factors(np.exp(logs), equal_sizes, ENFORCED_RELIABILITY, ENFORCED_SWEEPS))


def guidance_weights(side: SideInformation) -> Vector:
    """For finding a start, in which the number of the other rows must not overrule what is known."""
    informed = side.informed
    return np.where(informed, 1.0, min(1.0, UNGUIDED_ROWS / max((~informed).sum(), 1)))


def fit_guided(space: Space, side: SideInformation, start: Matrix, max_iter: int, tol: float = TOLERANCE) -> Mixture:
    """EM under all that is known. Pairs first become priors: what each row's partners say of its cluster."""
    pairs, log_prior = Pairs(side.must_link, side.cannot_link), log_priors(side, start.shape[1])
    own, weights = log_prior[pairs.rows, :-1], guidance_weights(side)[:, None]
    own[np.isinf(own).all(axis=1)] = 0  # a row of no class, with no other cluster to go to
    log_prior[pairs.rows, :-1] = own
    log_prior[pairs.rows, -1] = -np.inf  # like a labelled row, one in a pair is no background
    ridge = PAIR_RIDGE if len(pairs) and not side.labelled.any() else LEAST_RIDGE
    for _ in range(ROUNDS if len(pairs) else 0):
        mixture = fit_mixture(space, log_prior, start * weights, max_iter=1, ridge=ridge)
        scores = mixture.scores[pairs.rows] + own
        reliability, _ = pairs.evidence(softmax(scores), mixture.sizes)
        messages = pairs.log_factors(softmax(scores), mixture.sizes, reliability)
        messages *= 1 + reliability  # true pairs count double, since densities overstate what the features know
        log_prior[pairs.rows, :-1] = own + messages
        start = mixture.memberships
        start[pairs.rows] = softmax(scores + messages)
    return fit_mixture(space, log_prior, start, max_iter, tol, ridge)


def _distinct(pairs: Indices) -> Indices:
    """A pair given twice, or either way round, is one piece of evidence. A row paired with itself is none."""
    return np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0) if len(pairs) else pairs


def _likelihood_ratios(beliefs: Matrix, is_must: NDArray[np.bool_], sizes: Vector) -> Matrix:
    """For each cluster that one end might be in, the chance that the other end meets the pair, over a blind one's."""
    chance_apart = max(1 - sizes @ sizes, 1e-6)
    return np.where(is_must[:, None], beliefs / sizes, (1 - beliefs) / chance_apart)
