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
SLACK = 0.7  # nats, by which a stand-in may fall short of those rows in any case
FEWEST_MEMBERS = 3  # of a class that is present


def label_by_evidence(rows: PreparedRows, side: SideInformation) -> tuple[SideInformation, Indices]:
    """What is known of the classes that are present, with stand-ins among its labels; and those classes' codes."""
    codes = side.codes if side.evidence is None else _with_stand_ins(rows, side)
    present = np.unique(codes[codes >= 0])
    codes = np.where(codes >= 0, np.searchsorted(present, codes), -1)
    allowed, evidence = (None if each is None else each[:, present] for each in (side.allowed, side.evidence))
    return replace(side, classes=side.classes[present], codes=codes, allowed=allowed, evidence=evidence), present


def _nearly(evidence: float) -> float:
    return evidence - max(LEAST_EVIDENCE * evidence, SLACK)


def _with_stand_ins(rows: PreparedRows, side: SideInformation) -> Indices:
    n_classes, codes = len(side.classes), side.codes.copy()
    log_prior = log_priors(side, n_classes)
    evidence = log_prior[:, :-1].clip(-30)
    favoured = np.where(side.labelled | (evidence.max(axis=1) > 0), evidence.argmax(axis=1), -1)
    start = softmax(log_prior)[:, :-1] * np.any(evidence != 0, axis=1, keepdims=True)
    memberships = fit_mixture(rows.space(rows.relevance(favoured)), log_prior, start).memberships
    # Each wrong sign lowers a class's evidence in every row, so it is measured from the table's mean.
    baselines = np.minimum(evidence[~side.labelled].sum(axis=0) / max((~side.labelled).sum(), 1), 0)
    for code in range(n_classes):
        members = np.flatnonzero((memberships[:, code] > 0.5) & ~side.labelled)
        if len(members) < FEWEST_MEMBERS:
            continue
        best = np.quantile(evidence[members], 0.9, axis=0)
        # A cluster that settled on rows which another class, or none, suits far better stands for no class of its own.
        if best[code] > baselines[code] + SLACK and best[code] >= _nearly(best.max()):
            plainest = members[evidence[members, code] >= _nearly(best[code])]
            codes[evenly_spaced(plainest, max(round(STAND_IN_RATE * len(plainest)), 10))] = code
    return codes
