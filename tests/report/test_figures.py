"""What the figures of an analysis show: one colour and one whole name for each cluster, and a map that tells."""

from itertools import combinations
from math import dist

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.text import Text
from sklearn.neighbors import KNeighborsClassifier

from ssfcm import analyse
from ssfcm.config.figures import FigureStyle
from ssfcm.report.analysis.page import DRAWERS
from ssfcm.report.common.style import GREY, colours, drawing
from ssfcm.utils.errors import InputError
from tests.analysis.cohort import Analysis, as_table

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]
QUICK = {"method": "ssfcm", "folds": 0, "resamples": 0}


def many_classes(n_classes, each=12):
    """Classes with long names that differ only in the middle, each high in a feature of its own."""
    rng, truth = np.random.default_rng(0), np.arange(n_classes * each) % n_classes
    names = np.array([f"CD4-positive memory T cell, subtype {k} of the lung" for k in range(n_classes)])
    X = 9 * np.eye(n_classes, max(n_classes, 6))[truth] + rng.normal(size=(len(truth), max(n_classes, 6)))
    about = {"label": np.where(np.arange(len(truth)) < 4 * n_classes, names[truth], "")}
    about |= {"months": rng.exponential(20, len(truth)).round(1), "dead": rng.integers(2, size=len(truth))}
    return as_table(X, **about), list(names)


def drawn(result, name):
    with drawing(FigureStyle()):
        return DRAWERS[name](result)


def test_forty_colours_differ_from_each_other_and_from_grey():
    assert min(dist(to_rgb(a), to_rgb(b)) for a, b in combinations([*colours(40), GREY], 2)) > 0.2
    assert colours(40)[:15] == colours(15) and colours(15)[:2] == colours(2)


@pytest.mark.parametrize("n", [15, 40])
def test_each_cluster_has_one_colour_and_its_whole_name_in_every_figure(tmp_path, n):
    table, names = many_classes(n)
    options = QUICK | {"resamples": 2, "survival_time": "months", "survival_event": "dead"}
    result = Analysis(tmp_path, table, label_column="label", clusters=n, **options).result
    expected = {name: colour.lower() for name, colour in zip(names, colours(n), strict=True)}
    for name in ("map", "profiles", "centres", "markers", "stability", "consensus", "survival"):
        figure = drawn(result, name).figure
        texts = [text.get_text().replace("-\n", "-").replace("\n", " ") for text in figure.findobj(Text)]
        assert all(any(text.startswith(whole) for text in texts) for whole in names), name
        for legend in figure.legends:
            keys = (
                key.get_color() if hasattr(key, "get_color") else key.get_facecolor() for key in legend.legend_handles
            )
            assert (
                dict(zip((text.get_text() for text in legend.texts[:n]), map(to_hex, keys), strict=False)) == expected
            )
    bars = drawn(result, "stability").figure.axes[0].patches
    assert [to_hex(bar.get_facecolor()) for bar in bars] == list(expected.values())


def test_a_neighbour_map_is_drawn_only_where_two_axes_mix_the_clusters(tmp_path):
    table, _ = many_classes(20, each=35)
    options = {"label_column": "label", "annotation_columns": "months,dead", **QUICK}
    points = drawn(Analysis(tmp_path, table, clusters=20, **options).result, "map").data

    def purity(*columns):
        known, others = points[::2], points[1::2]
        return KNeighborsClassifier(1).fit(known[[*columns]], known.cluster).score(others[[*columns]], others.cluster)

    assert purity("tsne_1", "tsne_2") > 0.95 and purity("measured_pc1", "measured_pc2") < 0.75
    assert not Analysis(tmp_path, table, clusters=20, embedding="pca", **options).result.details["neighbour_space"].size
    assert not Analysis(tmp_path, many_classes(3)[0], clusters=3, **options).result.details["neighbour_space"].size


def test_two_columns_are_the_map_and_are_not_clustered(tmp_path):
    table = many_classes(3)[0].drop(columns=["months", "dead"]).assign(x=np.arange(36.0), y=-np.arange(36.0))
    found = Analysis(tmp_path, table, label_column="label", clusters=3, embedding="x,y", **QUICK)
    points = drawn(found.result, "map").data.set_index("id").loc[table.id]
    np.testing.assert_array_equal(points[["own_1", "own_2"]], table[["x", "y"]])
    assert "x" not in found["centres"] and found["associations"].empty
    with pytest.raises(InputError, match="has no map 'umap'"):
        Analysis(tmp_path, table, embedding="umap", **QUICK)


@pytest.mark.parametrize("is_file", [False, True])
def test_the_files_own_umap_is_the_map_of_the_rows_that_are_kept(tmp_path, is_file):
    anndata = pytest.importorskip("anndata")
    table, _ = many_classes(3)
    obs, places = table.set_index("id")[["label", "dead"]], np.arange(72.0).reshape(36, 2)
    source = anndata.AnnData(table.filter(regex=r"f\d").to_numpy(), obs, obsm={"X_umap": places, "X_tsne": -places})
    if is_file:
        source.write_h5ad(source := tmp_path / "cells.h5ad")
    for embedding, sign in ((None, 1), ("tsne", -1)):
        result = analyse(source, label_column="label", where="dead=1", clusters=3, embedding=embedding, **QUICK)
        own, ids = result.details["maps"][["own_1", "own_2"]], result.details["sample"].id
        np.testing.assert_array_equal(own, sign * pd.DataFrame(places, obs.index).loc[ids])


def test_a_time_course_keeps_its_order_and_two_repeated_ids_add_no_table(tmp_path):
    table = many_classes(3, each=20)[0].drop(columns=["months", "dead"]).replace({"id": {"r1": "r4", "r2": "r5"}})
    table.columns = ["id", "9h", "0h", "5h", "2h", "11h", "7h", "label"]
    found = Analysis(tmp_path, table, label_column="label", id_column="id", clusters=3, **QUICK)
    assert list(drawn(found.result, "markers").data)[2:] == ["0h", "5h", "9h"]
    found.result.write_report(found.out, FigureStyle(formats=["png"], dpi=30))
    page = (found.out / "report.html").read_text()
    assert not any(words in page for words in ("One call for each group", "side information", "<h2>Stability"))


def test_a_clinical_table_gets_a_dot_plot_that_names_each_feature(tmp_path):
    names = ["age", "albumin", "bilirubin", "copper", "platelets", "prothrombin"]
    table = many_classes(3)[0].drop(columns=["months", "dead"]).set_axis(["id", *names, "label"], axis=1)
    result = Analysis(tmp_path, table, label_column="label", clusters=3, **QUICK).result
    (axes,) = drawn(result, "profiles").figure.axes
    assert sorted(label.get_text() for label in axes.get_yticklabels()) == names


def test_the_consensus_map_is_of_the_refits_behind_stability(tmp_path):
    options = {"annotation_columns": "months,dead,label", "clusters": 3, **QUICK, "method": "fcm", "resamples": 4}
    figure, data, _ = drawn(Analysis(tmp_path, many_classes(3)[0], **options).result, "consensus")
    assert data.shape == (36, 2 + 4)
    np.testing.assert_array_equal(figure.axes[0].images[0].get_array(), np.kron(np.eye(3), np.ones((12, 12))))
