"""From graded priors, as markers or a reference give them, to the classes that are present and their plainest rows."""

from dataclasses import replace

import numpy as np

from ssfcm.clustering.guided.mixture import fit_mixture
from ssfcm.clustering.guided.priors import log_priors
from ssfcm.clustering.guided.space import PreparedRows
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.geometry import TINY, evenly_spaced, softmax
from ssfcm.utils.side_information import SideInformation

STAND_IN_RATE = 0.2
LEAST_EVIDENCE = 0.5  # of that for a class's best rows, that a stand-in needs
SLACK = 0.7  # nats, by which it may fall short of those rows in any case
LEAST_EXCESS = 0.25  # standard deviations, by which a class's rows have more of its evidence than the table has
FEWEST_MEMBERS = 3  # of a class that is present


def label_by_evidence(rows: PreparedRows, side: SideInformation) -> tuple[SideInformation, Indices]:
    """What is known of the classes that are present, with stand-ins among its labels; and those classes' codes."""
    codes = side.codes if side.evidence is None else _with_stand_ins(rows, side, np.log(side.evidence.clip(TINY)))
    present = np.unique(codes[codes >= 0])
    codes = np.where(codes >= 0, np.searchsorted(present, codes), -1)
    allowed, evidence = (None if each is None else each[:, present] for each in (side.allowed, side.evidence))
    return replace(side, classes=side.classes[present], codes=codes, allowed=allowed, evidence=evidence), present


def _with_stand_ins(rows: PreparedRows, side: SideInformation, evidence: Matrix) -> Indices:
    n_classes, codes = len(side.classes), side.codes.copy()
    log_prior = log_priors(side, n_classes)
    favoured = np.where(log_prior.argmax(axis=1) < n_classes, log_prior.argmax(axis=1), -1)
    is_told = np.any(log_prior != 0, axis=1)
    favoured[~is_told] = -1
    start = softmax(log_prior)[:, :-1] * is_told[:, None]
    memberships = fit_mixture(rows.space(rows.relevance(favoured)), log_prior, start).memberships
    # Each wrong sign lowers a class's evidence in every row, so it is measured against the table's own.
    enough = np.minimum(evidence.mean(axis=0), 0) + LEAST_EXCESS * evidence.std(axis=0) + 1e-6
    for code in range(n_classes):
        members = np.flatnonzero((memberships[:, code] > 0.5) & ~side.labelled)
        own = evidence[members, code]
        if len(members) >= FEWEST_MEMBERS and own.mean() > enough[code]:
            best = np.quantile(own, 0.98)
            plainest = members[own >= best - max(LEAST_EVIDENCE * best, SLACK)]
            codes[evenly_spaced(plainest, max(round(STAND_IN_RATE * len(plainest)), 10))] = code
    return codes
