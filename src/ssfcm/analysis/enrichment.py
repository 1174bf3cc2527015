"""Over-representation of gene sets, against the measured genes as background."""

from collections.abc import Mapping, Set

import numpy as np
import pandas as pd
from scipy import stats

FEWEST_GENES = 2  # of a set that were measured
COLUMNS = ["cluster", "gene_set", "p_adjusted", "p_value", "tested", "overlap", "set_size", "list_size"]
COLUMNS += ["fold_enrichment", "genes"]


def enrichment(
    lists: Mapping[tuple[str, str], Set[str]], gene_sets: Mapping[str, Set[str]], background: Set[str]
) -> pd.DataFrame:
    """A hypergeometric test of each list against each set, with a row for those that overlap.

    `lists` maps a cluster and the kind of list, such as "core", to genes. `p_adjusted` is Benjamini and Hochberg's
    over all lists and sets, those without any overlap included.
    """
    measured = {name: known for name, genes in gene_sets.items() if len(known := genes & background) >= FEWEST_GENES}
    rows = [
        (cluster, name, kind, len(shared), len(genes), len(listed), "; ".join(sorted(shared)))
        for (cluster, kind), listed in lists.items()
        for name, genes in measured.items()
        if (shared := listed & genes)
    ]
    if not rows:
        return pd.DataFrame(columns=COLUMNS)
    found = pd.DataFrame(rows, columns=["cluster", "gene_set", "tested", "overlap", "set_size", "list_size", "genes"])
    overlap, set_size, list_size = (found[name].to_numpy() for name in ("overlap", "set_size", "list_size"))
    found["fold_enrichment"] = overlap / (set_size * list_size / len(background))
    found["p_value"] = np.clip(stats.hypergeom.sf(overlap - 1, len(background), set_size, list_size), 0, 1)
    n_tests = len(measured) * sum(map(bool, lists.values()))
    every_p = np.pad(found["p_value"], (0, n_tests - len(found)), constant_values=1)
    found["p_adjusted"] = stats.false_discovery_control(every_p)[: len(found)]
    by_cluster = pd.factorize(found["cluster"])[0]
    return found.iloc[np.lexsort((found["p_value"], by_cluster))][COLUMNS].reset_index(drop=True)
