import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from ssfcm.config.analysis import RESULT_FILES
from ssfcm.errors import InputError
from ssfcm.evaluation import verdict as benefit
from ssfcm.methods.fitting import resolve_method
from ssfcm.methods.model import read_model
from ssfcm.pipeline.analysis.fitting import fit_analysis
from ssfcm.registry import CLUSTERERS
from ssfcm.report.analysis.findings import read_findings
from ssfcm.report.analysis.wording import headline
from ssfcm.side_information import check_side_information
from tests.analysis.cohort import cohort, read_csv

LABELLED = {"label_column": "subtype", "clusters": 3}


def fit(folder, table, method_spec=None, **options):
    table.to_csv(folder / "table.csv", index=False)
    fit_analysis({"table": folder / "table.csv", "folds": 0, **options}, folder / "out", method_spec)
    return folder / "out"


@pytest.mark.parametrize("method", ["guided", "lmnn+ssfcm"])
def test_labels_find_the_groups_and_the_features_behind_them(tmp_path, method):
    table, truth = cohort()
    out = fit(tmp_path, table, method=method, folds=3, **LABELLED)
    assert sorted(path.name for path in out.iterdir()) == sorted(RESULT_FILES)
    assert (read_csv(out / "memberships.csv").cluster == truth).mean() > 0.95
    assert set(read_csv(out / "feature_weights.csv").feature[:2]) == {"0h", "2h"}
    assert set(read_csv(out / "label_next.csv").id) <= set(table.id[table.subtype == ""])
    (comparison,) = read_findings(out).comparisons
    assert comparison["n"] == 30 and comparison["with"] > 0.9


@pytest.mark.parametrize("method", CLUSTERERS)
def test_every_clusterer_gives_a_weight_for_each_feature(tmp_path, method):
    labels = LABELLED if method not in ("fcm", "kmeans") else {"clusters": 3}
    weights = read_csv(fit(tmp_path, cohort()[0], method=method, **labels) / "feature_weights.csv").weight
    assert len(weights) == 4 and weights.sum() == pytest.approx(1)


def test_a_fully_labelled_table_is_not_called_clear_or_searched_for_more_clusters(tmp_path):
    table, truth = cohort()
    found = read_findings(fit(tmp_path, table.assign(subtype=truth), label_column="subtype"))
    assert found.count_indices == {} and "too few unlabelled rows" in found.count_reason
    assert headline(found)[1].startswith("Every row has a label")


def test_centres_are_in_the_units_of_the_file(tmp_path):
    table, _ = cohort()
    centres = read_csv(fit(tmp_path, table, log=2, scale="columns", **LABELLED) / "centres.csv")
    np.testing.assert_allclose(centres[["0h", "2h"]], [[200, 200], [208, 200], [200, 208]], atol=0.8)


@pytest.mark.parametrize("method", ["guided", "ssfcm"])
def test_a_wrong_label_and_an_outlier_are_flagged(tmp_path, method):
    table, _ = cohort()
    table.loc[0, "subtype"], table.loc[50, "0h"] = "luminal", 230
    out = fit(tmp_path, table, method=method, columns="0h,2h", **LABELLED)
    assert read_csv(out / "doubtful_labels.csv").iloc[0].tolist()[:3] == ["000", "luminal", "basal"]
    assert read_csv(out / "memberships.csv").query("outlier").id.tolist() == ["050"]


def test_auto_for_a_method_that_cannot_choose(tmp_path):
    out = fit(tmp_path, cohort()[0], method="fcm", columns="0h,2h")
    assert read_csv(out / "centres.csv").cluster.tolist() == ["1", "2", "3"]


def test_contradictory_pairs_are_named_by_id(tmp_path, capsys):
    (tmp_path / "pairs.csv").write_text("040,043,must\n043,046,must\n040,046,cannot\n")
    out = fit(tmp_path, cohort()[0], pairs=tmp_path / "pairs.csv", **LABELLED)
    assert "cannot-link (040, 046)" in capsys.readouterr().out
    assert sum("contradict" in warning for warning in read_findings(out).warnings) == 1


def test_an_outside_estimator_fits_but_is_not_restored(tmp_path):
    spec = {"learner": None, "clusterer": {"class": "sklearn.mixture.GaussianMixture", "params": {}}}
    out = fit(tmp_path, cohort()[0], spec, columns="0h,2h", clusters=3)
    assert read_csv(out / "memberships.csv").cluster.value_counts().tolist() == [20, 20, 20]
    with pytest.raises(InputError, match="GaussianMixture"):
        read_model(out / "model.npz")


def test_soft_memberships_do_not_make_the_baseline_look_bad(monkeypatch):
    codes = np.repeat([0, 1], [40, 10])
    barely_right = SimpleNamespace(memberships=0.45 + 0.1 * np.eye(2)[codes])
    monkeypatch.setattr(benefit, "fit_method", lambda *_: barely_right)
    side = check_side_information(50, codes)
    (comparison,) = benefit.cross_validate(resolve_method("guided"), np.zeros((50, 1)), side, 2, 5, 0, lambda: None)
    assert comparison["without"] == 1


def test_no_fold_sees_what_it_is_scored_on(monkeypatch):
    """A method that only repeats what it was told must score no better than chance."""
    rng = np.random.default_rng(0)
    codes, pairs = np.arange(200) % 2, rng.choice(200, (300, 2))
    same = codes[pairs[:, 0]] == codes[pairs[:, 1]]
    side = check_side_information(200, codes, pairs[same], pairs[~same])

    class Parrot:
        def __init__(self, method, X, side, n_clusters, seed):
            known = side.labelled
            known[side.must_link] = known[side.cannot_link] = True
            self.memberships = np.eye(2)[np.where(known, codes, rng.integers(2, size=200))]

    monkeypatch.setattr(benefit, "fit_method", Parrot)
    comparisons = benefit.cross_validate(resolve_method("guided"), np.zeros((200, 1)), side, 2, 5, 0, lambda: None)
    assert [(comparison["kind"], comparison["n"]) for comparison in comparisons] == [("labels", 200), ("pairs", 300)]
    assert all(abs(comparison["with"] - 0.5) < 0.12 for comparison in comparisons)


@pytest.mark.parametrize(
    ("module", "absent"),
    [("pipeline.analysis.fitting", "matplotlib"), ("report.analysis.page", "sklearn"), ("cli.main", "numpy")],
)
def test_imports_stay_apart(module, absent):
    code = f"import sys, ssfcm.{module}; sys.exit('{absent}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
