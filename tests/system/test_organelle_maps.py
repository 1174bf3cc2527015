"""Published maps, whose markers are the clearest of the proteins and leave some organelles out."""

import os
from pathlib import Path

import pandas as pd
import pytest

import ssfcm

pytestmark = pytest.mark.skipif("SSFCM_MIRROR" not in os.environ, reason="SSFCM_MIRROR names no folder of data files")
MIRROR = Path(os.environ.get("SSFCM_MIRROR", ""))


def test_the_verdict_does_not_turn_on_clusters_of_background():
    searched, given = (
        ssfcm.analyse(MIRROR / "Dunkley2006.csv.gz", label_column="pd.markers", clusters=clusters, resamples=0).summary
        for clusters in ("auto", 9)
    )
    assert searched["verdict"] != "worse" and given["verdict"] == "helped"
    assert searched["comparisons"][0]["with"] == pytest.approx(given["comparisons"][0]["with"], abs=0.02)


def test_an_organelle_without_markers_is_a_new_cluster():
    table = pd.read_csv(MIRROR / "hyperLOPIT-SIData-ms3-rep12-intersect.csv.gz", header=1, index_col=0)
    markers = table["SVM marker set"]
    is_hidden = markers == "Mitochondrion"
    result = ssfcm.analyse(table.iloc[:, 6:26], labels=markers[~is_hidden], folds=0, resamples=0)
    hidden = result.memberships[is_hidden]
    assert hidden.cluster.str.startswith("new_").mean() > 0.9
    assert hidden.call.isin(markers).mean() < 0.01  # calls allow some error, and a few rows border on the peroxisome
