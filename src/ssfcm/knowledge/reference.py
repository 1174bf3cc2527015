"""From labelled rows of another study to a likelihood ratio for each of the table's rows and each class."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ssfcm.config.analysis import AnalysisSettings
from ssfcm.config.table import TableSettings
from ssfcm.io.dataset import Dataset
from ssfcm.io.formats import holds_matrix
from ssfcm.io.table import read_user_table
from ssfcm.knowledge.features import FeatureFinder
from ssfcm.knowledge.hierarchy import Hierarchy
from ssfcm.preprocessing.alignment import Template, align, are_own_components
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.geometry import TINY, evenly_spaced, neighbour_graph, one_hot, principal_axes, sq_distances
from ssfcm.utils.moments import dense, means_and_spreads

MOST_ROWS, ROWS_PER_CLASS = 3000, 100  # of the reference: so many in all, but never fewer of a class
MOST_FEATURES = 3000
ENOUGH_FEATURES = 200  # shared ones. Fewer must be at least half of the narrower table's
FEWEST_IN_BATCH = 50  # that is aligned on its own
PANEL = 100  # features, up to which each counts alike. Among more, the widest are the telling ones
N_AXES, N_NEIGHBOURS, N_VOTES, SPREADING = 20, 10, 5, 0.9
BEST_EVIDENCE = 20.0  # for a row that is surely of a class
LEAST_SHARE = 0.01  # of that, which is left to any other class
HALF_LIKE = 0.2  # the support, where a typical row has 1, at which a row's evidence is halved
_AS_THE_TABLE = {
    "normalise",
    "cofactor",
    "floor",
    "ceiling",
    "log",
    "log_offset",
    "scale",
    "missing_words",
    "exact_labels",
}
UNALIGNED = (
    "The rows lie far from the reference's, and hold no mix of its classes that would show by how much they are "
    "shifted. Add rows of other classes, or label a few."
)


class Reference(NamedTuple):
    X: Matrix  # a sample of the labelled rows
    labels: NDArray[np.str_]
    columns: Indices  # the table's, for each column of X

    def finest(self, hierarchy: Hierarchy) -> "Reference":
        """Without the rows whose label is a parent of another's, which would pass for a class of their own."""
        kept = np.isin(self.labels, list(hierarchy.finest(set(self.labels))))
        return self._replace(X=self.X[kept], labels=self.labels[kept])


def read_reference(path: str, table: Dataset, options: AnalysisSettings, spelt: Callable[[str], str]) -> Reference:
    """Its values are prepared as the table's were, and its features are matched to the table's by name."""
    same = _AS_THE_TABLE | ({"layer"} if holds_matrix(path) else {"transpose"})
    reading = options.model_dump(include=same) | {"label_column": options.reference_labels, "group_column": "none"}
    reference = read_user_table(TableSettings.parse(reading | {"table": path}).model_copy(update={"table": path}))
    table.warnings.extend(f"In the reference: {warning}" for warning in reference.warnings)
    own, columns = _shared_features(path, reference, table)
    if are_own_components(table.X, columns):
        raise InputError(
            f"The columns of {options.table} are principal components of its own rows, so they do not mean what the "
            "reference's do. Give both tables' features themselves, without --layer."
        )

    labels = pd.Series(reference.labels).dropna().map(spelt)
    if labels.nunique() < 2 or labels.nunique() > len(labels) / 2:
        raise InputError(
            f"A reference needs two or more classes with several rows each, but '{options.reference_labels}' of {path} "
            f"has {labels.nunique():,} in {len(labels):,} rows. Check --reference-labels."
        )
    shuffled = labels.sample(frac=1, random_state=options.seed)
    labels = shuffled.groupby(shuffled).head(max(MOST_ROWS // labels.nunique(), ROWS_PER_CLASS)).sort_index()
    X = reference.X[labels.index.to_numpy()][:, own]
    means, spreads = means_and_spreads(X)
    widest = np.sort(np.argsort(-spreads, kind="stable")[:MOST_FEATURES])
    X = dense(X[:, widest]).astype(float)
    table.notes.append(
        f"The reference has {len(reference.ids):,} rows, of which {len(labels):,} are used, in {labels.nunique()} "
        f"classes. It shares {len(own):,} of its {len(reference.feature_names):,} features with the table's "
        f"{len(table.feature_names):,}."
    )
    table.notes.extend(f"In the reference: {sentence}" for sentence in reference.sentences)
    return Reference(np.where(np.isnan(X), means[widest], X), labels.to_numpy(object), columns[widest])


def _shared_features(path: str, reference: Dataset, table: Dataset) -> tuple[Indices, Indices]:
    """Their columns in the reference, and in the table."""
    finder, own_of = FeatureFinder(table), dict[int, int]()
    for own, name in enumerate(reference.feature_names):
        found = (finder.find(each, whole=True) for each in dict.fromkeys([name, reference.title(name)]))
        if (column := next((each for each in found if each is not None), None)) is not None:
            own_of.setdefault(column, own)
    fewest = min(len(reference.feature_names), len(table.feature_names))
    if len(own_of) < min(max(fewest / 2, 2), fewest, ENOUGH_FEATURES):
        raise InputError(
            f"{path} shares only {len(own_of):,} of its {len(reference.feature_names):,} features with the table. Its "
            f"own begin {listing(reference.feature_names, 4)}, and the table's {listing(table.feature_names, 4)}. "
            "Give both the same kind of names."
        )
    return np.array(list(own_of.values())), np.array(list(own_of))


def reference_evidence(reference: Reference, table: Dataset) -> tuple[pd.DataFrame, Mask]:
    """(rows, classes), and whether each row's shift from the reference is identified."""
    classes, codes = np.unique(reference.labels, return_inverse=True)
    template = Template.of(reference.X, one_hot(codes, len(classes)))
    batches = pd.Series(table.batches or "", range(len(table.ids)))
    batches = batches.where(batches.map(batches.value_counts()) >= FEWEST_IN_BATCH, "")
    evidence, is_aligned = np.empty((len(batches), len(classes))), np.empty(len(batches), dtype=bool)

    def values(rows: Indices) -> Matrix:
        return template.standard(dense(table.X[rows][:, reference.columns])) * template.spreads + template.centre

    for rows in batches.groupby(batches).indices.values():
        sample = values(evenly_spaced(rows, MOST_ROWS))
        alignment = align(template, sample)
        scales = 1 / (sample.std(axis=0) + TINY) if sample.shape[1] <= PANEL else np.ones(sample.shape[1])
        axes = (principal_axes((sample - sample.mean(axis=0)) * scales, at_most=N_AXES) * scales).T
        points, moved = sample @ axes, (reference.X * alignment.gains + alignment.shift) @ axes
        likeness = _likeness(points, alignment.memberships(sample), moved, codes)
        for block in np.array_split(rows, -(-len(rows) // MOST_ROWS)):
            X = values(block)
            known = likeness[_nearest(X @ axes, points, 1)]
            evidence[block] = BEST_EVIDENCE * (known * alignment.memberships(X) + LEAST_SHARE)
        is_aligned[rows] = alignment.is_identified
    return pd.DataFrame(evidence, columns=classes), is_aligned


def _likeness(points: Matrix, memberships: Matrix, reference: Matrix, codes: Indices) -> Vector:
    """From 0 to 1: how like the reference's rows of its class each row is, on the table's own principal axes.

    Each reference row votes for its nearest rows, and the votes spread over the table's graph of neighbours. They miss
    an unknown class beside a known one. A class that the table lacks votes for some rows all the same, but from afar.
    """
    if len(points) <= N_NEIGHBOURS:
        return np.ones(len(points))
    graph, votes = neighbour_graph(points, N_NEIGHBOURS), np.zeros_like(memberships)
    np.add.at(votes, (_nearest(reference, points, N_VOTES), codes[:, None]), 1)
    spread = votes
    for _ in range(round(3 / (1 - SPREADING))):
        spread = votes + SPREADING * (graph @ spread)
    typical = np.sum(spread * votes, axis=0) / votes.sum(axis=0)
    support = np.sum(memberships * spread / typical, axis=1)

    local = graph @ points
    gaps = np.linalg.norm(local - reference[_nearest(local, reference, N_VOTES)].mean(axis=1), axis=1)
    gaps = (graph @ gaps) / (graph @ np.linalg.norm(points - local, axis=1) + TINY)
    support = np.minimum(support, 1) * np.minimum((np.median(gaps) + TINY) / (gaps + TINY), 1) ** 2
    return support**4 / (support**4 + HALF_LIKE**4)


def _nearest(points: Matrix, others: Matrix, count: int) -> Indices:
    count = min(count, len(others))
    return np.argpartition(sq_distances(others, points).T, count - 1, axis=1)[:, :count]
