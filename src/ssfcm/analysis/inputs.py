"""All that an analysis reads: the table, its labels and pairs, and any outcome, map and gene sets."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ssfcm.analysis import columns, conditions, patients
from ssfcm.analysis.embedding import Embedding, embedding_columns, read_embedding
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.dataset import Dataset, Role
from ssfcm.io.keyed import read_pairs
from ssfcm.io.labels import read_gmt
from ssfcm.io.names import folded
from ssfcm.io.source import format_suffix
from ssfcm.io.table import read_user_table
from ssfcm.knowledge.combined import Knowledge, read_knowledge
from ssfcm.knowledge.features import FeatureFinder, gene_key
from ssfcm.utils.arrays import Indices
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import dense
from ssfcm.utils.progress import aligned
from ssfcm.utils.side_information import SideInformation, contradictions

MOST_PAIRS = 50_000
OTHER = "other"  # the answer, for a row that was drawn to be checked, that it is in none of the classes


class Inputs(NamedTuple):
    table: Dataset
    side: SideInformation
    knowledge: Knowledge
    warnings: list[str]
    outcome: patients.Outcome | None
    embedding: Embedding | None
    gene_sets: "GeneSets | None"
    design: conditions.Design | None

    @property
    def untested(self) -> list[str]:
        """Carried columns that say nothing as plain values, such as censored times."""
        return [*(self.outcome.columns if self.outcome else []), *(self.embedding.axes if self.embedding else [])]


def read_inputs(options: AnalysisSettings, drawn: Sequence[str] = ()) -> Inputs:
    if options.folds == 1:
        raise InputError("--folds 1 would leave nothing to learn from. Give 2 or more, or 0 to skip the test.")
    aside = [*patients.outcome_columns(options), *conditions.compared_columns(options), *embedding_columns(options)]
    reading = columns.carrying(options, aside)
    table, side, knowledge, cautions = read_table(reading, drawn)
    if unread := columns.unread_covariates(table, options):
        table, side, knowledge, cautions = read_table(columns.carrying(reading, unread), drawn)
    outcome, embedding = patients.read_outcome(table, options), read_embedding(table, options)
    gene_sets = read_gene_sets(options.gene_sets, table) if options.gene_sets else None
    table = patients.with_patients(table, outcome, options)
    design = conditions.read_design(table, options)
    return Inputs(table, side, knowledge, cautions, outcome, embedding, gene_sets, design)


def read_table(
    options: AnalysisSettings, drawn: Sequence[str] = ()
) -> tuple[Dataset, SideInformation, Knowledge, list[str]]:
    """The table, its side information, and the warnings about them. `drawn` names the rows that were to be checked."""
    table = _read_labelled(options)
    is_other = np.isin(table.labels, [label for label in set(table.labels) if label and folded(label) == OTHER])
    if not set(np.array(table.row_names, dtype=object)[is_other]) <= set(drawn):
        is_other[:] = False  # the user has a class of that name
    table = table.with_column(Role.LABEL, np.where(is_other, np.array(None), table.labels))
    table, knowledge = read_knowledge(table, options)
    must = cannot = np.empty((0, 2), dtype=np.intp)
    if options.pairs:
        must, cannot = read_pairs(options.pairs, table.ids, table.notes)
    if len(must) + len(cannot) > MOST_PAIRS:
        share, rng = MOST_PAIRS / (len(must) + len(cannot)), np.random.default_rng(options.seed)
        must, cannot = (rng.permutation(pairs)[: max(round(share * len(pairs)), 1000)] for pairs in (must, cannot))
        table.notes.append(
            f"Of so many pairs, a random {len(must):,} must-links and {len(cannot):,} cannot-links are used."
        )
    side = knowledge.side(table.labels, is_other, must, cannot)
    named = [
        f"{kind} ({table.ids[i]}, {table.ids[j]})" for kind, pairs in contradictions(side).items() for i, j in pairs
    ]
    warning = (
        f"These pairs contradict the labels or the other pairs: {listing(named, 30)}. "
        "All are used as given; correct or remove the wrong ones."
    )
    return table, side, knowledge, [*table.warnings, *([warning] if named else [])]


def _read_labelled(options: AnalysisSettings) -> Dataset:
    try:
        return read_user_table(options)
    except InputError as error:
        for path in (path for path in options.labels if format_suffix(path) == ".gmt" and path in str(error)):
            finder = FeatureFinder(read_user_table(options.model_copy(update={"labels": []})))
            if any(finder.find(member) is not None for member, _ in read_gmt(path, [])):
                raise InputError(
                    f"{path} names the table's features, and not its rows. Give it as --markers in place of --labels."
                ) from error
        raise


def preview(table: Dataset, size: int = 5) -> list[str]:
    """The top left corner of the table, as it was read."""
    rows = zip(table.ids[:size], table.labels, dense(table.X[:size, :size]), strict=False)
    cells = [[name, label or "", *(f"{value:.6g}" for value in values)] for name, label, values in rows]
    return aligned([["id", "label", *table.feature_names[:size]], *cells])


_BETWEEN_NAMES = re.compile(r"\s*(?:///|[;|])\s*")  # a probe or a protein group may stand for several genes


@dataclass(frozen=True)
class GeneSets:
    """A row or a feature counts once, however many genes it names, and so do several that name the same."""

    members: dict[str, set[str]]  # of each set, as the table's cells
    of_rows: bool  # whether the genes are the rows; otherwise they are the features
    cells: list[str]  # the gene or genes of each row, or of each feature

    def among(self, places: Indices | range) -> set[str]:
        return {self.cells[place] for place in places} - {""}

    @property
    def background(self) -> set[str]:
        return self.among(range(len(self.cells)))


def read_gene_sets(path: str, table: Dataset) -> GeneSets:
    """Of the ids, the annotations, the features and their descriptions, those that the sets name most are the genes."""
    entries = read_gmt(path, table.notes)
    listed = {gene_key(gene) for gene, _ in entries}
    namings: list[tuple[str, bool, Sequence[str]]] = [("the ids", True, table.ids)]
    namings += [("the features' names", False, table.feature_names)]
    namings += [(f"'{name}'", True, cells) for name, cells in table.annotations.items()]
    namings += [
        (f"'{name}'", False, [cells.get(feature, "") for feature in table.feature_names])
        for name, cells in table.descriptions.items()
    ]

    def n_matches(cells: Sequence[str]) -> int:
        return len({gene for cell in set(cells) for gene in _genes(cell)} & listed)

    source, of_rows, cells = max(namings, key=lambda naming: n_matches(naming[2]))
    if not n_matches(cells):
        raise InputError(
            f"{path} names none of the table's genes. Its sets begin {listing((gene for gene, _ in entries[:4]), 4)}, "
            f"and the table has {listing(table.ids[:3])} and {listing(table.feature_names[:3])}. Use gene sets with "
            "the same kind of id, or add a column of such ids to the table."
        )
    spelling: dict[frozenset[str], str] = {frozenset(): ""}
    cells = [spelling.setdefault(_genes(cell), cell) for cell in cells]
    cells_of: dict[str, set[str]] = defaultdict(set)
    members: dict[str, set[str]] = defaultdict(set)
    for genes, cell in spelling.items():
        for gene in genes:
            cells_of[gene].add(cell)
    for gene, name in entries:
        members[name] |= cells_of.get(gene_key(gene), set())
    table.notes.append(f"{n_matches(cells):,} of the {len(cells_of):,} genes in {source} are in a set of {path}.")
    return GeneSets(dict(members), of_rows, cells)


def _genes(cell: str) -> frozenset[str]:
    return frozenset(gene_key(gene) for gene in _BETWEEN_NAMES.split(cell) if gene)
