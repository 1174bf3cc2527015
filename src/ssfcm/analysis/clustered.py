"""A user's table with the method fitted to it: what every output of an analysis starts from."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from ssfcm.analysis.contents import MOST_CLUSTERS_SHOWN, UNASSIGNED
from ssfcm.analysis.inputs import OTHER, Inputs
from ssfcm.analysis.refits import Recipe
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.dataset import Dataset, Role
from ssfcm.io.groups import group_numbers
from ssfcm.io.table import held_out_groups
from ssfcm.knowledge.combined import Knowledge
from ssfcm.methods.checking import check_side_is_usable
from ssfcm.methods.cluster_number import CountedFit, fit_with_count
from ssfcm.methods.estimators import import_class, taken_by
from ssfcm.methods.fitting import FittedMethod
from ssfcm.methods.method import Method
from ssfcm.methods.model import Model, Placement, model_of, weighted_centres
from ssfcm.methods.problem import Problem
from ssfcm.model_selection.calls import fitted_calls
from ssfcm.preprocessing.columns import MostVariable
from ssfcm.utils.arrays import Indices, Mask, Matrix, Vector
from ssfcm.utils.errors import BatchWarning, InputError, listing
from ssfcm.utils.moments import Table, dense, means_and_spreads
from ssfcm.utils.progress import announce, say
from ssfcm.utils.side_information import ContradictionWarning, SideInformation, cluster_names

MOST_CLUSTERS = 500
RULED_OUT = 1e-6  # evidence that is the same in every row never makes a class present


@dataclass(frozen=True)
class Clustered:
    options: AnalysisSettings
    table: Dataset
    recipe: Recipe
    problem: Problem  # with the unprepared table
    X: Table  # the prepared table
    counted: CountedFit
    model: Model
    notes: list[str]
    warnings: list[str]
    batch_warnings: list[str]
    knowledge: Knowledge

    @property
    def fit(self) -> FittedMethod:
        return self.counted.fit

    @property
    def names(self) -> list[str]:
        return self.model.cluster_names

    @property
    def batch_name(self) -> str | None:
        return self.table.design.get(self.options.batch_column or "")

    @property
    def is_other(self) -> Mask:
        """The rows that the user has put in none of the classes."""
        allowed = self.problem.side.allowed
        return np.zeros(len(self.table.ids), dtype=bool) if allowed is None else np.count_nonzero(allowed, axis=1) == 0

    @property
    def is_answered(self) -> Mask:
        return self.problem.side.labelled | self.is_other | self.has_parent_label

    @property
    def has_parent_label(self) -> Mask:
        side = self.problem.side
        if side.allowed is None:
            return np.zeros(len(side.codes), dtype=bool)
        return self.table.labels.astype(bool) & ~side.labelled & ~self.is_other

    @property
    def answers(self) -> NDArray[Any]:
        """Each row's label, `other`, or None."""
        return np.where(self.is_other, OTHER, self.table.labels)

    @cached_property
    def features(self) -> list[str]:
        """The names of the columns of X."""
        return [self.table.feature_names[column] for column in self.model.selection.kept]

    @cached_property
    def moments(self) -> tuple[Vector, Vector]:
        """The mean and the standard deviation of each column of X."""
        return means_and_spreads(self.X)

    @cached_property
    def centres(self) -> Matrix:
        """Of the clusters, among the columns of X."""
        return weighted_centres(self.X, self.fit)

    @property
    def standard_centres(self) -> Matrix:
        """In standard deviations from each column's mean."""
        means, spreads = self.moments
        return (self.centres - means) / np.where(spreads > 0, spreads, np.inf)

    @property
    def contrasts(self) -> Matrix:
        """(clusters, the table's columns): each centre's squared standard score, in the columns that the fit uses."""
        contrasts, is_used = np.zeros((len(self.names), self.table.X.shape[1])), self.feature_weights > 0
        contrasts[:, self.model.selection.kept] = np.nan_to_num(self.standard_centres) ** 2 * is_used
        return contrasts

    @cached_property
    def clusters(self) -> Indices:
        return self.fit.memberships.argmax(axis=1)

    @cached_property
    def placement(self) -> Placement:
        return self.model.place_fitted(self.fit.seen, self.problem.batch)

    @cached_property
    def assigned(self) -> Mask:
        """The labelled rows, and those that the model calls. A row that is in none of the classes is called none."""
        codes, classes = self.problem.side.codes, self.fit.cluster_classes[self.clusters]
        is_as_labelled = (codes >= 0) & (codes == classes) & self.fit.grown_from_classes
        is_barred = (self.is_other & (classes >= 0)) | self.model.is_void
        return fitted_calls(self.placement, self.clusters, is_as_labelled) & ~is_barred

    @cached_property
    def calls(self) -> NDArray[Any]:
        """A row's cluster if it is assigned, and otherwise the finest parent that it is sure of or is labelled with."""
        calls = self.model.calls(self.placement._replace(assigned=np.zeros_like(self.assigned)), UNASSIGNED)
        calls[self.is_other | (self.placement.memberships.argmax(axis=1) != self.clusters)] = UNASSIGNED
        for row in np.flatnonzero(self.has_parent_label & (not self.model.is_void)):
            if self.table.labels[row] not in self.knowledge.hierarchy.lineage(calls[row]):
                calls[row] = self.table.labels[row]
        return np.where(self.assigned, np.array(self.names, dtype=object)[self.clusters], calls)

    @property
    def called_classes(self) -> NDArray[Any]:
        """The known class that each row is called. A call to a new cluster names none."""
        classes = np.array([name or UNASSIGNED for name in self.model.cluster_classes], dtype=object)
        return np.where(self.assigned, classes[self.clusters], self.calls)

    @property
    def absent_classes(self) -> list[str]:
        """Those that markers or a reference name, and that take no row."""
        sizes = np.bincount(self.clusters, minlength=len(self.names))
        is_absent = (sizes == 0) & (self.fit.cluster_classes >= 0) & (self.problem.side.evidence is not None)
        return [name for name, absent in zip(self.names, is_absent, strict=True) if absent]

    def with_model(self, **changes: Any) -> Self:
        return replace(self, model=replace(self.model, **changes))

    def without_classes(self, names: list[str]) -> Self:
        """Fitted again with the markers of these classes set aside, so that they are absent."""
        of_markers, *others = self.knowledge.evidence
        evidence = [of_markers.assign(**dict.fromkeys(names, RULED_OUT)), *others]
        knowledge = replace(self.knowledge, evidence=evidence)
        with warnings.catch_warnings(action="ignore"):  # the first fit has given them
            return replace(self, knowledge=knowledge).without_answers(np.zeros(len(self.clusters), dtype=bool))

    def of_rows(self, kept: Mask) -> Self:
        """A part of the table, for `without_answers` to fit again. Until then, its fit is that of the whole."""
        knowledge = replace(self.knowledge, evidence=[each[kept] for each in self.knowledge.evidence], is_on=None)
        table, problem = self.table.of_rows(np.flatnonzero(kept)), self.problem.of_rows(kept)
        return replace(self, table=table, problem=problem, X=self.X[kept], knowledge=knowledge)

    def without_answers(self, hidden: Mask) -> Self:
        """Fitted again without these rows' labels and pairs. The rows stay in the table."""
        labels, rest = np.where(hidden, np.array(None), self.table.labels), self.problem.side.hide(hidden)
        told = self.knowledge.side(labels, self.is_other & ~hidden, rest.must_link, rest.cannot_link)
        problem, table = replace(self.problem, side=told), self.table.with_column(Role.LABEL, labels)
        counted = fit_with_count(self.recipe.method, replace(problem, X=self.X))
        fit, side = counted.fit, problem.side
        model = model_of(fit, self.X, self.model.preparation, self.options, self.table, _cluster_names(fit, side), side)
        model = replace(model, parents=self.model.parents)
        return replace(self, table=table, problem=problem, counted=counted, model=model)

    @cached_property
    def feature_weights(self) -> Vector:
        """The method's own weights or else the share of each feature's variance that lies between clusters; sum 1."""
        if self.fit.metric is None and (own := np.asarray(self.fit.clusters.own.feature_weights_)).ndim == 1:
            return own
        means, spreads = self.moments
        between = self.fit.memberships.mean(axis=0) @ np.nan_to_num(self.centres - means) ** 2
        shares = np.divide(between, spreads**2, out=np.zeros(len(means)), where=spreads > 0)
        return shares / (shares.sum() or 1)


def cluster_table(inputs: Inputs, options: AnalysisSettings, method: Method) -> Clustered:
    """Prepare the table and fit the method, and tell the user of all that is noticed on the way."""
    table, side, knowledge, cautions = inputs.table, inputs.side, inputs.knowledge, inputs.warnings
    recipe = Recipe(method, options.top_features, options.scales_columns)
    preparation = recipe.preparation()
    X = preparation.fit_transform(table.X)
    groups, of_replicates = held_out_groups(table, options) if side.informed.any() else (table.groups, [])
    batch = None if table.batches is None else np.array(table.batches)
    problem = Problem(table.X, side, options.clusters, options.seed, groups=group_numbers(groups), batch=batch)
    selection = cast(MostVariable, preparation.steps[0])
    notes = table.notes + preparation.sentences + _column_notes(table, selection)
    cautions = cautions + of_replicates + _early_warnings(problem, options)
    say([*notes, *(f"Warning: {caution}" for caution in cautions)])
    _check_enough_rows(X, selection.spreads, side, options)
    _check_can_be_used(problem, method, options)

    announce(f"Clustering with {options.method}")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("ignore", ContradictionWarning)  # named above by id, not by row number
        counted = fit_with_count(method, replace(problem, X=X))
    of_batches = [str(warning.message) for warning in caught if warning.category is BatchWarning]
    raised = list(dict.fromkeys(str(each.message) for each in caught if each.category is not BatchWarning))
    chosen = [counted.fit.choice] if counted.fit.choice else []
    say([*(f"Warning: {message}" for message in raised), *chosen])
    names = _cluster_names(counted.fit, side)
    model = model_of(counted.fit, X, preparation, options, table, names, side)
    model = replace(model, parents=dict(knowledge.hierarchy.parents))
    return Clustered(
        options, table, recipe, problem, X, counted, model, notes + chosen, cautions + raised, of_batches, knowledge
    )


def _column_notes(table: Dataset, selection: MostVariable) -> list[str]:
    notes, kept = [], selection.kept
    names = np.array(table.feature_names, dtype=object)[kept]
    if len(constant := names[selection.spreads == 0]):
        notes.append(f"The same in every row, and so of no use: {listing(constant)}.")
    if isinstance(table.X, np.ndarray) and len(patchy := names[np.isnan(table.X).mean(axis=0)[kept] > 0.5]):
        notes.append(f"More than half of these features' values are missing: {listing(patchy)}.")
    return notes


def _check_can_be_used(problem: Problem, method: Method, options: AnalysisSettings) -> None:
    if UNASSIGNED in problem.side.classes:
        raise InputError(f"A class is named '{UNASSIGNED}', as the rows without a call are. Rename it.")
    if problem.batch is not None and not taken_by(import_class(method.clusterer.class_path).fit, batch=problem.batch):
        raise InputError(
            f"The method {options.method} cannot correct for batches. Use the method guided or, to test the clusters "
            "against that column only, name it in --annotation-columns in place of --batch-column."
        )
    takes_prior = method.learner is None and taken_by(import_class(method.clusterer.class_path).fit, prior=problem.X)
    if options.knowledge_files and not takes_prior:
        raise InputError(
            f"The method {options.method} cannot use {' or '.join(options.knowledge_files)}. Use the method guided."
        )
    check_side_is_usable(options.method, method, problem.side)


def _early_warnings(problem: Problem, options: AnalysisSettings) -> list[str]:
    found = []
    n_clusters = max(len(problem.side.classes), 0 if options.clusters == "auto" else options.clusters)
    if MOST_CLUSTERS_SHOWN < n_clusters <= MOST_CLUSTERS:  # more are refused
        found.append(
            f"{n_clusters:,} clusters are a great many, and may take long. "
            f"The figures will show the {MOST_CLUSTERS_SHOWN} largest."
        )
    return found


def _check_enough_rows(X: Table, spreads: Vector, side: SideInformation, options: AnalysisSettings) -> None:
    wanted = 2 if options.clusters == "auto" else options.clusters
    if not spreads.any():
        raise InputError(f"Every feature of {options.table} has one value in all rows, so there is nothing to cluster.")
    if (n_asked := max(len(side.classes), wanted)) > MOST_CLUSTERS:
        raise InputError(
            f"{n_asked:,} classes or clusters are over the limit of {MOST_CLUSTERS}. If the labels name patients or "
            "pairs of replicates, give that column as --group-column instead."
        )
    distinct: set[bytes] = set()
    for row in range(X.shape[0]):
        distinct.add(dense(X[row : row + 1]).tobytes())
        if len(distinct) >= wanted:
            break
    else:
        raise InputError(
            f"{wanted} clusters need {wanted} different rows, but {options.table} has {len(distinct)}. "
            "Ask for fewer with --clusters, or check whether the table needs --transpose."
        )
    if len(np.unique(side.codes[side.labelled])) > max(20, side.labelled.sum() / 2):
        raise InputError(
            f"The {side.labelled.sum():,} labels fall into {len(side.classes):,} classes ({listing(side.classes, 4)}), "
            "so they look like ids or measurements. Labels name groups; check which column they come from."
        )


def _cluster_names(fit: FittedMethod, side: SideInformation) -> list[str]:
    if not fit.grown_from_classes:
        prefix = "cluster_" if len(side.classes) else ""  # so that they cannot be mistaken for classes 1, 2, ...
        return [f"{prefix}{number}" for number in range(1, len(fit.cluster_classes) + 1)]
    n_classes, n_new = len(side.classes), int((fit.cluster_classes < 0).sum())
    new_names = iter(cluster_names(side.classes, n_classes + n_new)[n_classes:])
    return [side.classes[code] if code >= 0 else next(new_names) for code in fit.cluster_classes]
