"""How the user's markers fare in the clusters: which signs the data bear out, and the data of the dot plot."""

import numpy as np
import pandas as pd

from ssfcm.analysis.clustered import Clustered
from ssfcm.analysis.contents import MOST_CLUSTERS_SHOWN
from ssfcm.knowledge.markers import on_probabilities
from ssfcm.utils.geometry import FEWEST_ROWS, evenly_spaced
from ssfcm.utils.moments import dense

COLUMNS = ["class", "marker", "sign", "feature", "share_on", "share_on_elsewhere", "finding"]
CLEAR_DIFFERENCE = 0.1  # in the share of rows, which bears out a sign that does not hold for most of a class
RAISED = 0.25  # by which the share of a cluster's rows with a marker on exceeds the lowest cluster's
MOST_DOTS = 50  # features in the plot
DROPOUT = 0.1  # the share of zeros above which a feature is on wherever it is detected
_MOST_ROWS, _ROWS_PER_CLUSTER = 100_000, 1000


def sign_table(fitted: Clustered) -> pd.DataFrame:
    """A sign agrees if it holds for most rows of its class's cluster, or clearly more often there than elsewhere."""
    signs, is_on = fitted.knowledge.signs, fitted.knowledge.is_on
    if signs is None or is_on is None:
        return pd.DataFrame(columns=COLUMNS)
    members = {name: fitted.clusters == k for k, name in enumerate(fitted.names)}
    lines = []
    for name, marker, sign, column in signs[["class", "marker", "sign", "column"]].to_numpy():
        line = {"class": name, "marker": marker, "sign": "positive" if sign > 0 else "negative"}
        if column < 0:
            lines.append(line | {"feature": "", "finding": "not found"})
            continue
        inside, outside = is_on[column][members[name]].mean(), is_on[column][~members[name]].mean()
        agrees = sign * (inside - 0.5) > 0 or sign * (inside - outside) > CLEAR_DIFFERENCE
        finding = "not measured" if np.isnan(inside) else "agrees" if agrees else "disagrees"
        line |= {"feature": fitted.table.feature_names[column], "share_on": inside, "share_on_elsewhere": outside}
        lines.append(line | {"finding": finding if members[name].any() else "class absent"})
    return pd.DataFrame(lines, columns=COLUMNS)


def unsupported_classes(fitted: Clustered) -> list[str]:
    """Those that took a cluster by their negative signs alone: none of their positive markers is raised in it."""
    signs, is_on = fitted.knowledge.signs, fitted.knowledge.is_on
    if signs is None or is_on is None:
        return []
    names = np.array(fitted.names, dtype=object)[fitted.clusters]
    shares = is_on.groupby(names).mean()
    is_raised = shares - shares[is_on.groupby(names).size() >= FEWEST_ROWS].min() > RAISED
    positive = signs[(signs["sign"] > 0) & (signs["column"] >= 0) & signs["class"].isin(shares.index)]
    # A marker that every class has is raised in none.
    is_common = positive.groupby("column")["class"].transform("size") == positive["class"].nunique()
    is_telling = ~is_common | (positive["class"].nunique() == 1 and len(shares) > 1)
    vouched_for = set(fitted.table.labels).union(*fitted.knowledge.evidence[1:])
    return [
        name
        for name, columns in positive[is_telling].groupby("class")["column"]
        if name not in vouched_for and not is_raised.loc[name, columns].any()
    ]


def dots(fitted: Clustered, found: pd.DataFrame) -> pd.DataFrame:
    """Each cluster's mean of each marker, and the share of its rows in which that is on.

    The markers are the user's or, for a cluster without any, those that were `found`.
    """
    sizes = pd.Series(fitted.clusters).value_counts()[:MOST_CLUSTERS_SHOWN].sort_index()
    leading = found[found["direction"] == "up"].groupby("cluster").head(3)
    chosen = pd.DataFrame({"cluster": leading["cluster"], "column": leading["feature"], "sign": 0})
    given = chosen[:0]
    if (signs := fitted.knowledge.signs) is not None:
        numbers = signs["class"].map({name: k for k, name in enumerate(fitted.names)})
        given = signs.assign(cluster=numbers)[signs["column"] >= 0].sort_values("sign", ascending=False, kind="stable")
        chosen = pd.concat([given[chosen.columns], chosen[~chosen["cluster"].isin(given["cluster"])]])
    chosen = chosen[chosen["cluster"].isin(sizes.index)].reset_index(drop=True)
    # The clusters take turns, so that each has its markers in a plot that cannot show all.
    turns = chosen.assign(turn=chosen.groupby("cluster").cumcount(), is_off=chosen["sign"] < 0)
    shown = turns.sort_values(["is_off", "turn"], kind="stable").drop_duplicates("column")[:MOST_DOTS]
    columns = shown.sort_values(["is_off", "cluster", "turn"])["column"].to_numpy(np.intp)
    if not len(columns) or fitted.model.is_void:
        return pd.DataFrame()

    # Of a long table, an even sample, and enough rows of each small cluster.
    of_each = (evenly_spaced(np.flatnonzero(fitted.clusters == k), _ROWS_PER_CLUSTER) for k in sizes.index)
    rows = np.unique(np.concatenate([evenly_spaced(np.arange(len(fitted.clusters)), _MOST_ROWS), *of_each]))
    values = dense(fitted.table.X[:, columns][rows])
    is_on = values > 0 if np.mean(values == 0) > DROPOUT else on_probabilities(values, np.arange(len(columns)))
    means, shares = (pd.DataFrame(each).groupby(fitted.clusters[rows]).mean() for each in (values, is_on))
    sign_of = dict(zip(zip(given["cluster"], given["column"], strict=True), given["sign"], strict=True))
    names = [fitted.table.title(fitted.table.feature_names[column]) for column in columns]
    lines = [
        (fitted.names[k], names[j], means.loc[k, j], shares.loc[k, j], int(sign_of.get((k, column), 0)))
        for k in sizes.index
        for j, column in enumerate(columns)
    ]
    return pd.DataFrame(lines, columns=["cluster", "feature", "mean", "share_on", "given_sign"])
