"""All that an analysis reads: the table, its labels and its pairs."""

import numpy as np

from ssfcm.config.analysis import AnalysisSettings
from ssfcm.data.reading.keyed import read_pairs
from ssfcm.data.reading.names import natural_order
from ssfcm.data.table import UserTable, read_user_table
from ssfcm.errors import listing
from ssfcm.moments import dense
from ssfcm.pipeline.analysis.progress import aligned
from ssfcm.side_information import UNLABELLED, SideInformation, contradictions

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
    return table, side, [*table.warnings, *([warning] if named else [])]


def preview(table: UserTable, size: int = 5) -> list[str]:
    """The top left corner of the table, as it was read."""
    rows = zip(table.ids[:size], table.labels, dense(table.X[:size, :size]), strict=False)
    cells = [[name, label or "", *(f"{value:.6g}" for value in values)] for name, label, values in rows]
    return aligned([["id", "label", *table.feature_names[:size]], *cells])
