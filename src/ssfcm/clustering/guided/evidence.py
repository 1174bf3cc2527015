"""From graded priors, as markers or a reference give them, to the classes that are present and their plainest rows."""

from dataclasses import replace

import numpy as np

from ssfcm.clustering.guided.mixture import fit_mixture
from ssfcm.clustering.guided.priors import log_priors
from ssfcm.clustering.guided.space import PreparedRows
from ssfcm.utils.arrays import Indices
from ssfcm.utils.geometry import evenly_spaced, softmax
from ssfcm.utils.side_information import SideInformation

STAND_IN_RATE = 0.2
LEAST_EVIDENCE = 0.5  # of that for the best tenth of a class's rows, that a stand-in needs
FEWEST_MEMBERS = 3  # that the prior and the clusters agree on, in a class that is present


def label_by_evidence(rows: PreparedRows, side: SideInformation) -> tuple[SideInformation, Indices]:
    """What is known of the classes that are present, with stand-ins among its labels; and those classes' codes."""
    codes = side.codes if side.evidence is None else _with_stand_ins(rows, side)
    present = np.unique(codes[codes >= 0])
    codes = np.where(codes >= 0, np.searchsorted(present, codes), -1)
    allowed, evidence = (None if each is None else each[:, present] for each in (side.allowed, side.evidence))
    return replace(side, classes=side.classes[present], codes=codes, allowed=allowed, evidence=evidence), present


def _with_stand_ins(rows: PreparedRows, side: SideInformation) -> Indices:
    n_classes, codes = len(side.classes), side.codes.copy()
    log_prior = log_priors(side, n_classes)
    start = softmax(log_prior)[:, :-1]
    favoured = np.where(start.max(axis=1) > 0.5, start.argmax(axis=1), -1)
    if (favoured < 0).all():
        return codes
    start[np.ptp(log_prior[:, :-1], axis=1) == 0] *= n_classes == 1  # nothing is known of these rows
    memberships = fit_mixture(rows.space(rows.relevance(favoured)), log_prior, start).memberships
    for code in range(n_classes):
        members = np.flatnonzero((memberships[:, code] > 0.5) & (favoured == code) & ~side.labelled)
        if len(members) >= FEWEST_MEMBERS:
            evidence = log_prior[members, code]
            plainest = members[evidence >= min(LEAST_EVIDENCE * np.quantile(evidence, 0.9), evidence.max())]
            codes[evenly_spaced(plainest, max(round(STAND_IN_RATE * len(plainest)), 10))] = code
    return codes
