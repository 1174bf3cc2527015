import subprocess
import sys

import numpy as np
import pytest

from ssfcm import read_result
from ssfcm.analysis.contents import RESULT_FILES
from ssfcm.methods.model_file import read_model
from ssfcm.utils.errors import InputError
from ssfcm.utils.registry import CLUSTERERS
from tests.analysis.cohort import analyse, cohort, read_csv

pytestmark = pytest.mark.slow

LABELLED = {"label_column": "subtype", "clusters": 3}


def fit(folder, table, config=None, **options):
    table.to_csv(folder / "table.csv", index=False)
    analyse(folder / "out", config, table=folder / "table.csv", **{"folds": 0, **options})
    return folder / "out"


@pytest.mark.parametrize("method", ["guided", "lmnn+ssfcm"])
def test_labels_find_the_groups_and_the_features_behind_them(tmp_path, method):
    table, truth = cohort()
    out = fit(tmp_path, table, method=method, folds=3, **LABELLED)
    assert sorted(path.name for path in out.iterdir()) == sorted(RESULT_FILES)
    assert (read_csv(out / "memberships.csv").cluster == truth).mean() > 0.95
    assert set(read_csv(out / "feature_weights.csv").feature[:2]) == {"0h", "2h"}
    assert set(read_csv(out / "label_next.csv").id) <= set(table.id[table.subtype == ""])
    (comparison,) = read_result(out).summary["comparisons"]
    assert comparison["n"] == 30 and comparison["with"] > 0.9


@pytest.mark.parametrize("method", CLUSTERERS)
def test_every_clusterer_gives_a_weight_for_each_feature(tmp_path, method):
    labels = LABELLED if method not in ("fcm", "kmeans") else {"clusters": 3}
    weights = read_csv(fit(tmp_path, cohort()[0], method=method, **labels) / "feature_weights.csv").weight
    assert len(weights) == 4 and weights.sum() == pytest.approx(1)


def test_a_fully_labelled_table_is_not_called_clear_or_searched_for_more_clusters(tmp_path):
    table, truth = cohort()
    found = read_result(fit(tmp_path, table.assign(subtype=truth), label_column="subtype"))
    assert found.details["count_indices"] == {} and found.details["count_reason"].startswith("Every row has a label")
    assert found.answer[1].startswith("Every row has a label")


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
    outliers = read_csv(out / "memberships.csv").query("outlier").id.tolist()
    # The wild value makes GuidedFCM bend the column for skew, which sets its lowest values further apart.
    assert "050" in outliers and set(outliers) <= {"050", *table.id[table["0h"].nsmallest(2).index]}
    assert method == "guided" or outliers == ["050"]


def test_auto_for_a_method_that_cannot_choose(tmp_path):
    out = fit(tmp_path, cohort()[0], method="fcm", columns="0h,2h")
    assert read_csv(out / "centres.csv").cluster.tolist() == ["1", "2", "3"]


def test_contradictory_pairs_are_named_by_id(tmp_path, capsys):
    (tmp_path / "pairs.csv").write_text("040,043,must\n043,046,must\n040,046,cannot\n")
    out = fit(tmp_path, cohort()[0], pairs=tmp_path / "pairs.csv", **LABELLED)
    assert "cannot-link (040, 046)" in capsys.readouterr().out
    assert sum("contradict" in warning for warning in read_result(out).details["warnings"]) == 1


def test_an_outside_estimator_fits_but_is_not_restored(tmp_path):
    config = {"clusterers": {"mixture": {"class": "sklearn.mixture.GaussianMixture"}}}
    out = fit(tmp_path, cohort()[0], config, method="mixture", columns="0h,2h", clusters=3)
    assert read_csv(out / "memberships.csv").cluster.value_counts().tolist() == [20, 20, 20]
    with pytest.raises(InputError, match="GaussianMixture"):
        read_model(out / "model.npz")


@pytest.mark.parametrize(
    ("module", "absent"),
    [("api", "matplotlib"), ("cli.main", "numpy")],
)
def test_imports_stay_apart(module, absent):
    code = f"import sys, ssfcm.{module}; sys.exit('{absent}' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
