import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom
from sklearn.base import BaseEstimator

from ssfcm.analysis.cross_validation import Answers, HeldOut, cross_validate
from ssfcm.analysis.refits import Recipe, Refitter
from ssfcm.analysis.verdict import compare, expected_accuracy, sign_flip_test
from ssfcm.methods.method import Method, Step
from ssfcm.methods.problem import Problem
from ssfcm.model_selection.folds import informed_folds
from ssfcm.model_selection.sampling import Protocol, make_draws
from ssfcm.preprocessing.columns import MostVariable
from ssfcm.utils.side_information import check_side_information


class Parrot(BaseEstimator):
    """Knows the class of each patient (column 0) that it was told anything of, and guesses for the others."""

    uses_labels = True

    def fit(self, X, y=None, must_link=(), cannot_link=()):
        told = [*([] if y is None else np.flatnonzero(y >= 0)), *np.ravel(must_link), *np.ravel(cannot_link)]
        self.known_, self.classes_ = X[told, 0], np.arange(2)
        return self

    def predict(self, X):
        patients = X[:, 0].astype(int)
        return np.where(np.isin(patients, self.known_), patients % 2, patients // 2 % 2)


def parrot_comparisons(groups):
    patients = np.arange(400) // 4
    pairs = np.random.default_rng(0).choice(400, (300, 2))
    same = patients[pairs[:, 0]] % 2 == patients[pairs[:, 1]] % 2
    side = check_side_information(400, patients % 2, pairs[same], pairs[~same])
    problem = Problem(patients[:, None].astype(float), side, 2, 0, groups=patients if groups else None)
    recipe = Recipe(Method(clusterer=Step.parse({"class": "tests.analysis.test_verdict.Parrot"})))
    return compare(cross_validate(Refitter(recipe, problem), 2, 5, lambda: None))


def test_no_fold_sees_a_group_that_it_is_scored_on():
    labels, pairs = parrot_comparisons(groups=True)
    assert (labels["n"], labels["n_groups"]) == (400, 100) and 35 <= pairs["n_groups"] <= 52
    assert labels["with"] == 0.5 and abs(pairs["with"] - 0.5) < 0.2
    assert {labels["verdict"], pairs["verdict"]} == {"no_clear_difference"}
    assert parrot_comparisons(groups=False)[0]["with"] > 0.95  # so the groups are what stopped it


def test_each_fold_prepares_its_own_training_rows(monkeypatch):
    monkeypatch.setattr("ssfcm.utils.parallel.MOST_WORKERS", 1)  # a fork would keep its list to itself
    fitted_rows, fit = [], MostVariable.fit
    monkeypatch.setattr(MostVariable, "fit", lambda self, X: fitted_rows.append(len(X)) or fit(self, X))
    X = np.random.default_rng(0).normal(size=(50, 8))
    recipe = Recipe(Method(clusterer=Step.parse({"class": "ssfcm.SemiSupervisedFCM"})), 3, True)
    cross_validate(
        Refitter(recipe, Problem(X, check_side_information(50, np.arange(50) % 2), 2, 0)), 2, 5, lambda: None
    )
    assert fitted_rows == [50, 50] + [40] * 5  # the unaided side on two scales, and then the folds


@pytest.mark.parametrize(("gained", "lost"), [(5, 0), (9, 3), (4, 4), (160, 120)])
def test_for_single_rows_the_test_is_mcnemars_mid_p(gained, lost):
    values, n = np.repeat([1.0, -1.0, 0.0], [gained, lost, 7]), gained + lost
    expected = binom.sf(gained, n, 0.5) + binom.pmf(gained, n, 0.5) / 2
    assert sign_flip_test(values, np.arange(len(values))) == pytest.approx(expected, rel=0.15)


def test_replicates_add_no_evidence():
    values = np.array([1.0, 1, 1, -1, 1, 0])
    assert sign_flip_test(values.repeat(10), np.arange(6).repeat(10)) == sign_flip_test(values, np.arange(6))


@given(st.integers(0, 40), st.integers(6, 40), st.integers(0, 500))
def test_the_interval_holds_the_estimate(right, n, n_unlabelled):
    found = expected_accuracy(min(right / n, 1), n, n_unlabelled, None)
    assert -1e-9 <= found["low"] - 1e-9 <= found["accuracy"] <= found["high"] + 1e-9 and found["low"] < found["high"]


@given(st.integers(0, 1000), st.sampled_from([None, 2, 3]), st.sampled_from(["labels", "both"]))
def test_no_group_is_on_both_sides_of_a_draw_or_a_fold(seed, folds, kind):
    rng = np.random.default_rng(seed)
    groups = rng.integers(30, size=120)
    truth = np.where(rng.random(120) < 0.1, rng.integers(-1, 3, size=120), groups % 3)
    for draw in make_draws(truth, Protocol(seed, "table", [0.2], folds, kind), range(1), groups):
        told = groups[draw.train][draw.labels >= 0]
        assert draw.scored.any() and not set(groups[draw.scored]) & set(groups[draw.train] if folds else told)
    fold_of = informed_folds(check_side_information(120, truth), 4, rng, groups)
    assert all(len(set(fold_of[groups == group])) == 1 for group in set(groups)) and (fold_of[truth >= 0] >= 0).all()


def test_a_clean_sweep_allows_for_every_row_being_right():
    assert expected_accuracy(1.0, 15, 400, 0.999)["high"] == 1


@pytest.mark.parametrize(("n_right_unaided", "verdict"), [(50, "no_clear_difference"), (90, "worse")])
def test_labels_are_worse_only_than_clusters_that_beat_chance(n_right_unaided, verdict):
    rows, none = np.arange(100), np.zeros(0, dtype=int)
    truth = rows % 2

    def answers(n_right):
        classes = np.where(rows < n_right, truth, 1 - truth)
        return Answers(classes, np.eye(2)[classes], none, none)

    unaided = {"standardised": answers(n_right_unaided)}
    (comparison,) = compare(HeldOut(truth, rows, none, none, answers(30), unaided, np.full(100, np.nan), 0, [], rows))
    assert comparison["p"] < 0.05 and comparison["verdict"] == verdict
