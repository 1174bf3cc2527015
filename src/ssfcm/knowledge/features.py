"""A table's features, found by the names that other people give them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from ssfcm.io.dataset import Dataset
from ssfcm.io.names import folded

_MOST_CHANNELS = 100  # in a panel, where a hyphen may join a marker to its dye. Among genes, IL7R-AS1 is not IL7R


def gene_key(gene: str) -> str:
    """Without the `.0` that pandas gives an Entrez id, or the version of an Ensembl or RefSeq id."""
    return re.sub(r"^(\d+)\.0+$|^(ens[a-z]*\d+|[nx][mpr]_\d+)\.\d+$", r"\1\2", gene.casefold())


def _bare(name: str) -> str:
    return re.sub(r"[\s._-]+(?=.)", "", gene_key(folded(name)))


class FeatureFinder:
    """Finds `HLA-DR` as typed, then as `hla_dr` or in a feature's description, then within `HLA-DR (Yb174)Di`."""

    def __init__(self, table: Dataset) -> None:
        names = list(enumerate(table.feature_names))
        described = [each for cells in table.descriptions.values() for each in enumerate(cells.values())]
        breaks = [r"[\s_():/,]+", *([r"[\W_]+"] if len(names) <= _MOST_CHANNELS else [])]
        titles = [*names, *enumerate(map(table.title, table.feature_names))]
        words = [(column, word) for column, name in titles for each in breaks for word in re.split(each, name)]
        ways: list[tuple[Callable[[str], str], list[tuple[int, str]]]] = [
            (str, names),
            (folded, names),
            (_bare, names),
            (_bare, described),
            (_bare, words),
        ]
        self._indexes = [(key, _index(key, entries)) for key, entries in ways]

    def find(self, name: str, whole: bool = False) -> int | None:
        """The column, if the first way that finds any finds only one. With `whole`, a part of a name is no match."""
        for key, index in self._indexes[: -1 if whole else None]:
            if columns := index.get(key(name)):
                return min(columns) if len(columns) == 1 else None
        return None


def _index(key: Callable[[str], str], entries: Iterable[tuple[int, str]]) -> dict[str, set[int]]:
    index = defaultdict(set)
    for column, name in set(entries):
        if name:
            index[key(name)].add(column)
    return index
