"""A user's gene sets, matched to whichever names in the table are genes."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from ssfcm.arrays import Indices
from ssfcm.data.reading.labels import read_gmt
from ssfcm.data.table import UserTable
from ssfcm.errors import InputError, listing

_BETWEEN_NAMES = re.compile(r"\s*(?:///|[;|])\s*")  # a probe or a protein group may stand for several genes


@dataclass(frozen=True)
class GeneSets:
    members: dict[str, set[str]]  # of each set, in the table's spelling
    of_rows: bool  # whether the genes are the rows; otherwise they are the features
    genes: list[list[str]]  # that each row, or each feature, stands for

    def among(self, places: Indices | range) -> set[str]:
        return {gene for place in places for gene in self.genes[place]}

    @property
    def background(self) -> set[str]:
        return self.among(range(len(self.genes)))


def read_gene_sets(path: str, table: UserTable) -> GeneSets:
    """Of the ids, the annotations, the features and their descriptions, those that the sets name most are the genes."""
    entries = read_gmt(path, table.notes)
    listed = {gene.casefold() for gene, _ in entries}
    namings: list[tuple[str, bool, Sequence[str]]] = [("the ids", True, table.ids)]
    namings += [("the features' names", False, table.feature_names)]
    namings += [(f"'{name}'", True, cells) for name, cells in table.annotations.items()]
    namings += [
        (f"'{name}'", False, [cells.get(feature, "") for feature in table.feature_names])
        for name, cells in table.descriptions.items()
    ]

    def n_matches(cells: Sequence[str]) -> int:
        return len({gene.casefold() for cell in set(cells) for gene in _genes(cell)} & listed)

    source, of_rows, cells = max(namings, key=lambda naming: n_matches(naming[2]))
    if not n_matches(cells):
        raise InputError(
            f"{path} names none of the table's genes. Its sets begin {listing((gene for gene, _ in entries[:4]), 4)}, "
            f"and the table has {listing(table.ids[:3])} and {listing(table.feature_names[:3])}. Use gene sets with "
            "the same kind of id, or add a column of such ids to the table."
        )
    spelling: dict[str, str] = {}
    genes = [[spelling.setdefault(gene.casefold(), gene) for gene in _genes(cell)] for cell in cells]
    members = defaultdict(set)
    for gene, name in entries:
        if gene.casefold() in spelling:
            members[name].add(spelling[gene.casefold()])
    table.notes.append(f"{n_matches(cells):,} of the {len(spelling):,} genes in {source} are in a set of {path}.")
    return GeneSets(dict(members), of_rows, genes)


def _genes(cell: str) -> list[str]:
    return [gene for gene in _BETWEEN_NAMES.split(cell) if gene]
