"""--markers and --hierarchy, from the user's file to the calls."""

import numpy as np
import pandas as pd
import pytest

import ssfcm
from ssfcm.analysis.inputs import read_table
from ssfcm.api.settings import settings_of
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.model_selection.calls import Placement, parent_calls
from ssfcm.utils.errors import InputError

QUICK = {"folds": 0, "resamples": 0}
FEATURES = ["CD3", "CD4", "CD8", "HLA-DR"]
MEANS = {"CD4 T": [6, 6, 0, 0], "CD8 T": [6, 0, 6, 0], "B": [0, 0, 0, 6]}
MARKERS = {"CD4 T": ["CD3+", "CD4+"], "CD8 T": ["CD3+", "CD8+"], "B": ["HLA-DR", "CD3-"]}
PARENTS = {"CD4 T": "T cell", "CD8 T": "T cell"}


def cells(n=60, seed=0):
    truth = pd.Series(np.repeat(list(MEANS), n), [f"c{k}" for k in range(3 * n)], dtype=object)
    values = np.array([MEANS[name] for name in truth]) + np.random.default_rng(seed).normal(size=(3 * n, 4))
    return pd.DataFrame(values, truth.index, FEATURES), truth


def read(X, **options):
    return read_table(settings_of(AnalysisSettings, X, options))


def signs_of(X, markers):
    return set(map(tuple, read(X, markers=markers)[2].signs[["class", "column", "sign"]].to_numpy()))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("long.csv", "class,feature,sign\nB,HLA-DR,+\nB,CD3,-\nT,CD3,+\n"),
        ("long.csv", "Our panel;;\n\nMarker;Cell type;Direction\nhla_dr;B;high\ncd3;B;neg\ncd3;T;positive\n;;\n"),
        ("bare.tsv", "B\tHLA.DR\t1\nB\tCD3\t-1\nT\tCD3\t1\n"),
        ("lists.csv", 'cell type,markers\nB,"HLA-DR+, CD3−"\nT,CD3+\n'),
        ("two.csv", "class,positive,negative\nB,HLA-DR,CD3\nT,CD3,\n"),
        ("wide.csv", "class,CD3,CD4,HLA-DR\nB,-,,+\nT,+,,\n"),
        ("wide.csv", "Kind,Lineage,,Other\nclass,CD3,CD4,HLA-DR\nB,-,,+\nT,+,,\n"),
        ("turned.csv", ",B,T\nCD3,-1,1\nCD4,0,0\nHLA-DR,1,NA\n"),
        ("sets.gmt", "B\t\tHLA-DR\tCD3-\nT\t\tCD3\n"),
    ],
)
def test_every_form_of_a_marker_table_gives_the_same_signs(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert signs_of(cells()[0], tmp_path / name) == {("B", 3, 1), ("B", 0, -1), ("T", 0, 1)}


def test_a_marker_is_found_within_a_channels_name_but_not_within_another_marker():
    X = cells()[0].set_axis(["CD3(Er170)Di", "CD45-FITC", "CD8 PE", "174Yb_HLA-DR"], axis=1)
    assert signs_of(X, {"a": "CD3+ CD4+ CD8- HLA-DR-"}) == {("a", 0, 1), ("a", -1, 1), ("a", 2, -1), ("a", 3, -1)}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"markers": {"B": ["CD19"]}}, "CD19"),
        ({"markers": pd.DataFrame({"class": ["B"], "feature": ["CD3"], "sign": ["maybe"]})}, "maybe"),
        ({"markers": MARKERS, "method": "fcm"}, "--markers"),
        ({"markers": MARKERS, "hierarchy": PARENTS | {"T cell": "CD4 T"}}, "cycle"),
        ({"markers": MARKERS, "hierarchy": {"CD4 T": "T cell", "CD9 T": "T cell"}}, "CD9 T"),
        ({"markers": MARKERS, "labels": {"c0": "T cell"}, "hierarchy": dict.fromkeys(PARENTS, "T cel")}, "T cel'"),
        ({"hierarchy": PARENTS}, "CD4 T"),
    ],
)
def test_bad_knowledge_is_refused_with_its_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        ssfcm.analyse(cells()[0], **options)


def test_gene_sets_of_features_given_as_labels_point_to_markers(tmp_path):
    (tmp_path / "sets.gmt").write_text("B\t-\tHLA-DR\nT\t-\tCD3\n")
    with pytest.raises(InputError, match="--markers"):
        read(cells()[0], labels=tmp_path / "sets.gmt")


def test_a_parent_without_known_children_is_a_finest_class():
    side = read(cells()[0], labels={"c0": "T cell", "c170": "B"}, hierarchy=PARENTS)[1]
    assert side.classes.tolist() == ["B", "T cell"]
    assert side.labelled.sum() == 2


def test_children_inherit_their_parents_signs():
    markers = {"T cell": ["CD3+", "CD8-"], "CD4 T": ["CD4+"], "CD8 T": ["CD8+"]}
    signs = read(cells()[0], markers=markers, hierarchy=PARENTS)[2].signs
    assert signs[signs["class"] == "CD8 T"].set_index("marker")["sign"].to_dict() == {"CD8": 1, "CD3": 1}


def test_a_parent_is_called_only_for_a_row_that_is_sure_of_it_and_like_its_cluster():
    memberships = np.array([[0.5, 0.49, 0.01], [0.5, 0.2, 0.3], [0.5, 0.5, 0], [0, 0, 1]])
    placed = Placement(memberships, np.array([0.5, 0.5, 1, 0]), np.zeros(4, bool), np.ones(4))
    assert parent_calls(placed, np.array([[True], [True], [False]]), 0.05).tolist() == [0, -1, -1, -1]


@pytest.mark.slow
def test_markers_alone_name_the_rows_and_report_what_the_data_say_of_them(tmp_path):
    X, truth = cells()
    markers = MARKERS | {"B": ["HLA-DR", "CD3-", "CD4-", "CD8+", "CD19"], "none": ["CD3-", "HLA-DR-", "CD4+", "CD8+"]}
    result = ssfcm.analyse(X, markers=markers, resamples=2)
    assert (result.memberships["call"] == truth).mean() > 0.9
    assert result.summary["absent_classes"] == ["none"]
    assert result.summary["verdict"] == "not_tested"
    findings = result.marker_signs.set_index(["class", "marker"])["finding"]
    assert findings["B"].tolist() == ["agrees", "agrees", "agrees", "disagrees", "not found"]
    assert set(findings["none"]) == {"class absent"}

    result.write(tmp_path / "out", formats=["png"])
    dots = pd.read_csv(tmp_path / "out" / "figures" / "dots.csv").set_index(["cluster", "feature"])
    in_b = result.memberships["cluster"] == "B"
    assert dots.loc[("B", "HLA-DR"), "mean"] == pytest.approx(X["HLA-DR"][in_b].mean(), rel=1e-3)
    assert dots.loc[("B", "HLA-DR"), "share_on"] > 0.95 > 0.05 > dots.loc[("B", "CD3"), "share_on"]
    assert ssfcm.read_result(tmp_path / "out").answer == result.answer


@pytest.mark.slow
def test_a_round_of_checking_measures_calls_from_markers():
    X, truth = cells()
    first = ssfcm.analyse(X, markers=MARKERS, hierarchy=PARENTS, **QUICK)
    answers = truth[first.check_next.index].str.lower().replace("cd8 t", "t cell")
    second = ssfcm.analyse(X, markers=MARKERS, hierarchy=PARENTS, labels=answers, previous=first, resamples=0)
    assert [cluster["name"] for cluster in second.summary["clusters"]] == sorted(MEANS)
    assert (second.summary["n_checked"], second.summary["measured_error"]) == (20, 0)


@pytest.mark.slow
def test_rows_stay_inside_their_parent_label_and_a_stored_model_calls_parents(tmp_path):
    X, truth = cells()
    labels = pd.concat([truth[::12], truth[1::3].replace(PARENTS)])
    labels["c179"] = "T cell"  # against its measurements
    result = ssfcm.analyse(X, labels=labels, hierarchy=PARENTS, resamples=0)
    rows = result.memberships
    assert (rows["cluster"] == truth).drop("c179").all()
    assert (rows.loc["c179", "cluster"] in PARENTS, rows.loc["c179", "call"]) == (True, "T cell")

    result.write(tmp_path / "out", formats=["png"])
    model = ssfcm.read_result(tmp_path / "out").model
    placed = Placement(np.array([[0, 0.5, 0.5]]), np.array([0.5]), np.zeros(1, bool), np.ones(1), np.zeros(1, bool))
    assert model.calls(placed, "unassigned").tolist() == ["T cell"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_an_absent_class_does_not_take_an_unknown_one_by_its_negative_signs(seed):
    truth = np.arange(400) % 4
    X = pd.DataFrame(np.random.default_rng(seed).normal(size=(400, 20)) + 5 * np.eye(20)[truth]).add_prefix("m")
    markers = {f"c{own}": [f"m{own}+", *(f"m{k}-" for k in range(3) if k != own)] for own in (0, 1, 2, 4)}
    result = ssfcm.analyse(X, markers=markers, **QUICK)
    assert result.summary["absent_classes"] == ["c4"]
    assert not result.memberships["call"][truth == 3].isin(list(markers)).any()
