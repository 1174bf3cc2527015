"""What refits share, and the short cuts for large tables. None may leak a label or change an answer."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from threadpoolctl import threadpool_limits

import ssfcm
from ssfcm.analysis.cross_validation import cross_validate
from ssfcm.analysis.refits import Recipe, Refitter
from ssfcm.clustering.guided.refitting import ScaledFCM
from ssfcm.config.root import Config
from ssfcm.methods.problem import Problem
from ssfcm.methods.resolving import MethodNames
from ssfcm.utils.side_information import check_side_information

GUIDED = Recipe(MethodNames(Config()).one("guided"))
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def all_tables_are_large(monkeypatch):
    monkeypatch.setattr("ssfcm.analysis.refits.LARGE_TABLE", 0)


def blobs(n_rows=400, n_features=12, n_classes=3, gap=2.0, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(n_rows) % n_classes
    return gap * rng.normal(size=(n_classes, n_features))[truth] + rng.normal(size=(n_rows, n_features)), truth


def problem_of(X, truth, n_labels=45, n_clusters=3, **more):
    side = check_side_information(len(truth), np.where(np.arange(len(truth)) < n_labels, truth, -1))
    return Problem(X, side, n_clusters, 0, **more)


def refitter_of(problem):
    return Refitter(GUIDED, problem, contrasts=np.ones((1, problem.X.shape[1])))


def test_the_shared_preparation_sees_no_row_of_a_group_that_a_fold_scores():
    X, truth = blobs()
    groups = np.append(np.arange(90) % 45, np.arange(45, 355))  # each labelled row has an unlabelled twin
    X, truth, groups = np.vstack([X, X[90:] + 0.1]), np.append(truth, truth[90:]), np.append(groups, groups[90:])
    changed = np.vstack([100 * X[:90], X[90:]])
    first, second = (refitter_of(problem_of(each, truth, groups=groups)).X for each in (X, changed))
    assert first.std(axis=0) == pytest.approx(1, abs=0.1)
    assert np.array_equal(first[90:], second[90:])


def test_each_refit_prepares_for_itself_where_most_rows_have_labels_or_there_are_gaps():
    X, truth = blobs()
    assert refitter_of(problem_of(X, truth)).shared
    assert refitter_of(problem_of(X, truth, n_labels=100)).shared is None
    X[50, 0] = np.nan
    assert refitter_of(problem_of(X, truth)).shared is None


@pytest.mark.parametrize("options", [{"top_features": 10}, {"top_features": 10, "method": "ssfcm"}, {}])
def test_refits_keep_the_markers_of_a_rare_class_that_is_wholly_labelled(options):
    X, truth = np.random.default_rng(0).normal(size=(400, 40)), np.minimum(np.arange(400) // 15, 2)
    X[:, :10] *= 0.1 if options else 0
    X[:15, :5] += 10
    X[15:30, 5:10] += 10
    found = ssfcm.analyse(X, labels=dict(enumerate(truth[:45])), resamples=5, **options).summary
    assert found["comparisons"][0]["with"] == 1
    assert min(cluster["stability"] for cluster in found["clusters"][:2]) > 0.95


def test_one_far_class_does_not_blur_the_others_in_a_refit():
    X, truth = blobs(150, 6, gap=4)
    X[truth == 0] += 1000
    found = ssfcm.analyse(X, labels=dict(enumerate(truth[:45])), resamples=5).summary
    assert found["comparisons"][0]["with"] == found["comparisons"][0]["without"] == 1


@pytest.mark.parametrize("n_labels", [45, 200])
def test_a_refit_is_the_same_whatever_the_rows_that_it_lacks_are_labelled(n_labels):
    X, truth = blobs(gap=0.5)
    trained, found = np.arange(400) >= 15, []
    for labels in (truth, np.where(trained, truth, (truth + 1) % 3)):
        refitter = refitter_of(problem_of(X, labels, n_labels, "auto"))
        found.append(refitter.fit(trained).memberships(refitter.X, None))
    assert np.array_equal(*found)


@pytest.mark.slow
def test_arbitrary_labels_are_not_learned_through_what_the_folds_share():
    right = []
    for seed in range(4):
        X, truth = blobs(300, 400, n_classes=2, gap=0, seed=seed)
        held_out = cross_validate(refitter_of(problem_of(X, truth, 60, 2)), 2, 5, lambda: None)
        right.append(held_out.aided.nearest_classes == held_out.truth)
    assert np.mean(right) < 0.6


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_refit_to_all_rows_is_guided_fcm(form, monkeypatch):
    as_the_refit_has_them = np.random.RandomState(0).permutation(400)
    monkeypatch.setattr("ssfcm.clustering.guided.fitting.canonical_order", lambda _: as_the_refit_has_them)
    X, truth = blobs(gap=0.7)
    problem = problem_of(form(np.maximum(X, 0)), truth, n_labels=120)
    whole = ssfcm.GuidedFCM(random_state=0).fit(problem.X, problem.side.codes).predict_proba(problem.X)
    refitted = GUIDED.fit(problem).memberships(problem.X, None)
    assert refitted == pytest.approx(whole, abs=1e-4)


@pytest.mark.parametrize("gap", [0.3, 1, 3])
def test_sparing_plain_rows_the_kernel_changes_no_cluster(gap):
    X, truth = blobs(5000, gap=gap)
    refit = GUIDED.fit(problem_of(X[:500], truth[:500], n_labels=150))
    assert np.array_equal(refit.clusters(X, None), refit.memberships(X, None).argmax(axis=1))


@pytest.mark.parametrize("told", [4, 9])
def test_a_number_of_groups_from_other_rows_stands_only_if_these_rows_bear_it_out(told):
    X, truth = blobs(n_classes=4)
    problem = problem_of(X, np.where(truth < 3, truth, -1), n_clusters="auto")
    refitter = refitter_of(problem)
    scale = refitter.fit(np.ones(400, dtype=bool)).fit.clusters.estimator.scale
    assert scale.n_groups == 4
    scale.n_groups = told
    assert np.array_equal(refitter.fit(np.ones(400, dtype=bool)).clusters(refitter.X, None), truth)


def test_only_the_refits_that_score_no_label_take_the_calibration_of_the_whole_fit(monkeypatch):
    X, truth = blobs(gap=0.7)
    given, fit = [], ScaledFCM.fit
    monkeypatch.setattr("ssfcm.utils.parallel.MOST_WORKERS", 1)  # a fork would keep its list to itself
    monkeypatch.setattr(ScaledFCM, "fit", lambda self, X, y=None: given.append(self.weights) or fit(self, X, y))
    model = ssfcm.analyse(X, labels=dict(enumerate(truth[:45])), resamples=7).model
    assert given[:7] == [None] * 7  # the unaided side on two scales, and the folds
    assert np.array(given[7:]).tolist() == [[term.weight for term in model.clusters.estimator.model_.terms]] * 2


@pytest.mark.slow
def test_a_wide_table_gives_the_same_tables_on_any_number_of_cores():
    X, truth = blobs(900, 1200, gap=0.3)
    found = []
    for n_cores in (1, 2):
        with threadpool_limits(n_cores):
            found.append(ssfcm.analyse(X, labels=dict(enumerate(truth[:45])), resamples=6))
    assert found[0].summary["comparisons"] == found[1].summary["comparisons"]
    for first, second in zip(*([*each.frames.values(), each.details["maps"]] for each in found), strict=True):
        pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_the_error_of_a_long_table_is_measured_on_a_sample_that_holds_the_checked_rows(monkeypatch):
    X, truth = blobs(1500, gap=3)
    table, labels, quick = pd.DataFrame(X), pd.Series(truth[:30]), {"folds": 0, "resamples": 0}
    first = ssfcm.analyse(table, labels=labels, **quick)
    answers = pd.Series(truth[first.check_next.index], first.check_next.index)
    whole = ssfcm.analyse(table, labels=[labels, answers], previous=first, **quick).checked
    sizes, fit = [], ssfcm.GuidedFCM.fit
    monkeypatch.setattr("ssfcm.analysis.checking._MOST_OTHER_ROWS", 300)
    monkeypatch.setattr("ssfcm.utils.parallel.MOST_WORKERS", 1)  # a fork would keep its list to itself
    monkeypatch.setattr(ssfcm.GuidedFCM, "fit", lambda self, X, y: sizes.append(len(X)) or fit(self, X, y))
    checked = ssfcm.analyse(table, labels=[labels, answers], previous=first, **quick).checked
    called = checked[checked["held_out_call"] != "unassigned"]
    assert sizes == [1500] + [350] * 5
    assert len(called) >= (whole["held_out_call"] != "unassigned").sum() - 3 > 8
    assert called["held_out_call"].tolist() == truth[called.index].astype(str).tolist()
