"""Which clusters there are: the labelled classes, and any others."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from ssfcm.clustering.guided.mixture import Guidance, describe_partition, fit_mixture
from ssfcm.clustering.guided.novelty import find_new_clusters
from ssfcm.clustering.guided.sample import Sample, without_replicates
from ssfcm.clustering.guided.search import TRIAL_STEPS, Count, Search, best_count
from ssfcm.clustering.guided.space import PreparedRows
from ssfcm.clustering.guided.valleys import FEWEST_ROWS
from ssfcm.model_selection.calls import underlabelled_classes
from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.geometry import one_hot
from ssfcm.utils.side_information import SideInformation


class Partition(NamedTuple):
    start: Matrix  # memberships (n, k); a row that is all zero is yet to be placed
    guide: SideInformation  # what is known, and labels that stand in for those that a cluster lacks
    credences: Vector  # the chance that each cluster is one kind of row
    selection: dict[str, Vector]  # the numbers of clusters that were tried, if the fit chose one


def find_partition(rows: PreparedRows, sample: Sample, n_clusters: int | None, rng: RandomState) -> Partition:
    """With `n_clusters=None`, choose the number. Replicates would pass for evidence of a cluster, so they wait."""
    side, n_rows = sample.side, len(rows.Z)
    kept = np.arange(n_rows) if n_clusters else without_replicates(rows.principal.points, sample.groups, side.codes)
    if len(kept) == n_rows:
        return _partition(rows, side, n_clusters, rng)
    found = _partition(rows.of_rows(kept), side.take(kept), n_clusters, rng)
    start, codes = np.zeros((n_rows, found.start.shape[1])), side.codes.copy()
    start[kept], codes[kept] = found.start, found.guide.codes
    return found._replace(start=start, guide=replace(side, classes=found.guide.classes, codes=codes))


def _partition(rows: PreparedRows, side: SideInformation, n_clusters: int | None, rng: RandomState) -> Partition:
    search, n_classes = Search(rows, Guidance(side), rng), len(side.classes)
    n_labels = np.bincount(side.codes[side.labelled])
    is_scant = n_labels.sum() < max(2 * n_classes, 1)  # too few for any part of the table to lack them
    if n_clusters is None and (is_scant or n_classes == 1):  # beside one class, all the rest would lack labels as one
        counts = search.try_numbers()
        memberships = best_count(counts).mixture.memberships
        if is_scant or memberships.shape[1] > 1:
            return _of_search(memberships, side, search.evidence_table(counts))
    if n_clusters is not None and n_clusters > n_classes:
        memberships = search.best(n_clusters).memberships
        # The user vouches for these clusters, so they get as many labels for their size as the classes have.
        return _of_search(memberships, side, {}, n_labels.sum() / max(memberships[:, :n_classes].sum(), 1))

    start = one_hot(side.codes, n_classes)
    if n_labels.min() < 3:  # one or two labels may well be odd ones
        start = search.best(n_classes).memberships
    guesses = fit_mixture(search.space, search.known, start, TRIAL_STEPS).memberships
    # A large class with a handful of labels would lose its rows to the others. They stay, but none is assigned.
    shares = underlabelled_classes(guesses, side.codes)
    starved = [code for code, share in shares.items() if n_labels[code] < FEWEST_ROWS or share > 0.5]
    guide = _with_stand_ins(side, guesses, starved)
    credences = np.where(np.isin(np.arange(n_classes), starved), 0.0, 1.0)
    if n_clusters is not None:
        return Partition(start, guide, credences, {})

    codes, of_new = find_new_clusters(search.space, Guidance(guide))
    chosen = describe_partition(search.space, search.known, start)
    counts = []
    if len(of_new):
        counts, start = [Count(chosen, np.inf)], one_hot(codes, n_classes + len(of_new))
        chosen = describe_partition(search.space, search.known, start)
    selection = search.evidence_table([*counts, Count(chosen, search.criterion(chosen))])
    return _of_search(start, guide, selection)._replace(credences=np.append(credences, of_new))


def _of_search(memberships: Matrix, side: SideInformation, selection: dict[str, Vector], rate: float = 0) -> Partition:
    """Beside labelled classes, each new cluster is one more class."""
    n_clusters = memberships.shape[1]
    if len(side.classes):
        new = np.arange(len(side.classes), n_clusters)
        side = _with_stand_ins(replace(side, classes=np.arange(n_clusters)), memberships, new, rate)
    return Partition(memberships, side, np.ones(n_clusters), selection)


def _with_stand_ins(
    side: SideInformation, memberships: Matrix, clusters: Indices | list[int], rate: float = 0
) -> SideInformation:
    """Label these clusters' rows, by default at half the table's rate, so that true labels win where the two meet."""
    codes, rate = side.codes.copy(), rate or side.labelled.mean() / 2
    for cluster in clusters:
        members = np.flatnonzero((memberships[:, cluster] > 0.5) & ~side.labelled)
        n_labels = max(round(rate * len(members)), FEWEST_ROWS)
        codes[members[:n_labels]] = cluster  # the rows are in no telling order
    return replace(side, codes=codes)
