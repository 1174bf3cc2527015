"""Slips that are easy to make in Python, for every public estimator."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score

import ssfcm
from ssfcm import ClusterClassifier, FuzzyCMeans, GuidedFCM
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import LabelWarning

pytestmark = pytest.mark.slow

X, Y = (part[::3] for part in load_iris(return_X_y=True))
IS_BLANK = np.arange(len(Y)) % 3 == 0
CLUSTERERS = [GuidedFCM, ssfcm.SemiSupervisedFCM, ssfcm.ClusterMetricFCM]
LEARNERS = [ssfcm.GDML, ssfcm.NCA, ssfcm.MCML, ssfcm.LMNN, ssfcm.DeBie, ssfcm.ShrunkMetric]
with_labels = pytest.mark.parametrize("kind", CLUSTERERS + LEARNERS)


@with_labels
def test_labels_in_another_order_than_the_table_are_matched_by_index(kind):
    table = pd.DataFrame(X, index=[f"p{row}" for row in range(len(X))])
    np.testing.assert_allclose(outcome(kind, table, pd.Series(Y, table.index)[::-1]), outcome(kind, table, Y))


def outcome(kind, table, y):
    model = kind()
    model.set_params(**{"random_state": 0} if "random_state" in model.get_params() else {}).fit(table, y)
    return model.memberships_ if kind in CLUSTERERS else model.transform(table)


@with_labels
@pytest.mark.parametrize(
    ("names", "blank"), [(["aa", "bb", "cc"], "-1"), (["a", "b", "c"], ""), (np.uint8([0, 1, 2]), 255)]
)
def test_a_blank_of_any_type_is_no_label(kind, names, blank):
    y = np.array(names)[Y]
    y[IS_BLANK] = blank
    np.testing.assert_allclose(outcome(kind, X, y), outcome(kind, X, np.where(IS_BLANK, -1, Y)))


@with_labels
def test_classes_coded_as_signs_are_refused(kind):
    with pytest.raises(InputError, match="recode the classes"):
        kind().fit(X, np.where(Y > 0, 1, -1))


@pytest.mark.parametrize("kind", CLUSTERERS)
def test_one_labelled_class_draws_a_warning(kind):
    with pytest.warns(LabelWarning, match="Label a second class, or set n_clusters"):
        kind().fit(X, np.where(Y == 0, 0, -1))


@pytest.mark.parametrize("kind", [FuzzyCMeans, *CLUSTERERS[1:], *LEARNERS])
def test_a_mask_is_a_gap_for_those_that_refuse_gaps(kind):
    with pytest.raises(InputError, match="NaN"):
        kind().fit(np.ma.masked_greater(X, 7), Y)


@pytest.mark.parametrize("kind", CLUSTERERS)
@pytest.mark.parametrize("scoring", ["accuracy", "roc_auc_ovr"])
def test_model_selection_scores_the_users_own_classes(kind, scoring):
    species = np.array(["setosa", "versicolor", "virginica"])[Y]
    classifier = ClusterClassifier(kind(random_state=0))
    assert cross_val_score(classifier, X, species, scoring=scoring, cv=3).mean() > 0.85


def test_a_classifier_never_answers_with_a_new_cluster():
    y = np.where(Y < 2, Y, -1)
    assert set(ClusterClassifier(GuidedFCM(3, random_state=0)).fit(X, y).predict(X)) == {0, 1}
    search = GridSearchCV(ClusterClassifier(GuidedFCM()), {"estimator__n_clusters": [2, 3]}, scoring="roc_auc", cv=2)
    assert search.fit(X, Y > 0).best_score_ > 0.99
    with pytest.raises(InputError, match="does not name its clusters after labels"):
        ClusterClassifier(FuzzyCMeans()).fit(X, Y)


def test_score_counts_labelled_rows_alone():
    model = GuidedFCM(random_state=0).fit(X, Y)
    assert model.score(X, np.where(IS_BLANK, -1, Y)) == np.mean((model.predict(X) == Y)[~IS_BLANK])
