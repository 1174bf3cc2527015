"""All that an analysis reads: the table, its labels and pairs, and any gene sets."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ssfcm.analysis.progress import aligned
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.keyed import read_pairs
from ssfcm.io.labels import read_gmt
from ssfcm.io.names import natural_order
from ssfcm.io.table import UserTable, read_user_table
from ssfcm.utils.arrays import Indices
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import dense
from ssfcm.utils.side_information import UNLABELLED, SideInformation, contradictions

MOST_PAIRS = 50_000


def read_inputs(options: AnalysisSettings) -> tuple[UserTable, SideInformation, list[str]]:
    """The table, its side information, and the warnings about them."""
    table = read_user_table(options)
    classes = sorted(set(table.labels) - {None}, key=lambda name: (natural_order(name), name))
    code_of = {name: code for code, name in enumerate(classes)}
    codes = np.array([code_of.get(label, UNLABELLED) for label in table.labels], dtype=np.intp)
    must = cannot = np.empty((0, 2), dtype=np.intp)
    if options.pairs:
        must, cannot = read_pairs(options.pairs, table.ids, table.notes)
    if len(must) + len(cannot) > MOST_PAIRS:
        share, rng = MOST_PAIRS / (len(must) + len(cannot)), np.random.default_rng(options.seed)
        must, cannot = (rng.permutation(pairs)[: max(round(share * len(pairs)), 1000)] for pairs in (must, cannot))
        table.notes.append(
            f"Of so many pairs, a random {len(must):,} must-links and {len(cannot):,} cannot-links are used."
        )
    side = SideInformation(np.array(classes, dtype=object), codes, must, cannot)
    named = [
        f"{kind} ({table.ids[i]}, {table.ids[j]})" for kind, pairs in contradictions(side).items() for i, j in pairs
    ]
    warning = (
        f"These pairs contradict the labels or the other pairs: {listing(named, 30)}. "
        "All are used as given; correct or remove the wrong ones."
    )
    cautions = [*table.warnings, *([warning] if named else [])]
    if "call" in (*table.annotations, *classes):  # it had that heading in the results before there were calls
        cautions.append("Your column or class 'call' keeps its heading in the results, so the calls are 'call (2)'.")
    return table, side, cautions


def preview(table: UserTable, size: int = 5) -> list[str]:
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


def read_gene_sets(path: str, table: UserTable) -> GeneSets:
    """Of the ids, the annotations, the features and their descriptions, those that the sets name most are the genes."""
    entries = read_gmt(path, table.notes)
    listed = {_gene_key(gene) for gene, _ in entries}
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
        members[name] |= cells_of.get(_gene_key(gene), set())
    table.notes.append(f"{n_matches(cells):,} of the {len(cells_of):,} genes in {source} are in a set of {path}.")
    return GeneSets(dict(members), of_rows, cells)


def _gene_key(gene: str) -> str:
    """Without the `.0` that pandas gives an Entrez id, or the version of an Ensembl or RefSeq id."""
    return re.sub(r"^(\d+)\.0+$|^(ens[a-z]*\d+|[nx][mpr]_\d+)\.\d+$", r"\1\2", gene.casefold())


def _genes(cell: str) -> frozenset[str]:
    return frozenset(_gene_key(gene) for gene in _BETWEEN_NAMES.split(cell) if gene)
