import hashlib
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssfcm.model_selection.sampling import EasySampler, Protocol, count_wrong, make_draws

PROTOCOL = Protocol(seed=0, dataset="toy", amounts=[0.3], folds=3)
TRUTH = np.repeat([0, 1, 2], [150, 90, 60])
class_sizes = st.lists(st.integers(1, 30), min_size=2, max_size=5).filter(lambda sizes: sum(sizes) >= 5)


def draws(truth=TRUTH, repeats=range(1), **changes):
    return list(make_draws(truth, replace(PROTOCOL, **changes), repeats))


@given(class_sizes, st.integers(2, 5), st.floats(0.01, 1), st.integers(0, 99))
def test_folds_and_labels_are_stratified_with_every_class_present(sizes, folds, fraction, seed):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    found = draws(truth, folds=folds, amounts=[fraction], seed=seed)
    assert (sum(draw.scored for draw in found) == 1).all()
    for draw in found:
        assert (draw.train != draw.scored).all()
        told = draw.labels >= 0
        assert (draw.labels[told] == truth[draw.train][told]).all()
        for code, size in enumerate(sizes):
            assert abs((truth[draw.scored] == code).sum() - size / folds) < 1
            n_train = (truth[draw.train] == code).sum()
            assert abs((draw.labels == code).sum() - max(fraction * n_train, min(n_train, 1))) <= 0.5


def test_a_draw_depends_only_on_seed_dataset_repeat_fold_and_fraction():
    alone = draws(repeats=range(2, 3))[1]
    among = next(d for d in draws(repeats=range(4), amounts=[0.1, 0.3]) if (d.repeat, d.fold, d.amount) == (2, 1, 0.3))
    np.testing.assert_equal(vars(alone), vars(among))
    for other in (draws(repeats=range(2, 3), seed=1), draws(repeats=range(2, 3), dataset="other"), draws()):
        assert (other[1].train != alone.train).any()


@given(st.floats(0.05, 1), st.integers(0, 99))
def test_pairs_are_true_disjoint_and_cover_every_class(fraction, seed):
    draw = draws(side_information="pairs", amounts=[fraction], seed=seed)[0]
    truth, must, cannot = TRUTH[draw.train], draw.must_link, draw.cannot_link
    assert abs(must.size - fraction * len(truth)) <= 1
    assert len(np.unique(must)) == must.size
    assert (truth[must[:, 0]] == truth[must[:, 1]]).all() and set(truth[must[:, 0]]) == {0, 1, 2}
    assert (truth[cannot[:, 0]] != truth[cannot[:, 1]]).all() and np.isin(cannot, must).all()
    assert len(must) / 2 <= len(cannot) <= len(must)
    assert (draw.labels == -1).all()


def test_a_draw_with_fewer_pairs_than_classes_is_skipped():
    assert "too few pairs" in draws(side_information="both", amounts=[0.02])[0].skip_reason
    assert not draws(side_information="both", amounts=[0.03])[0].skip_reason


def test_half_of_the_classes_are_hidden_at_random():
    truth, protocol = np.repeat(range(5), 9), Protocol(0, "five", [0.3], None, hides_half=True)
    told = [tuple(np.unique(draw.labels[draw.labels >= 0])) for draw in make_draws(truth, protocol, range(8))]
    assert {len(classes) for classes in told} == {3} and len(set(told)) > 3


def test_without_folds_the_untold_rows_are_scored_and_each_class_is_hidden_in_turn():
    for repeat, draw in enumerate(draws(repeats=range(3), folds=None, hidden=[0, 1, 2])):
        assert draw.train.all() and (draw.scored == (draw.labels == -1)).all()
        assert set(draw.labels) == {-1, 0, 1, 2} - {repeat}
        assert draw.n_clusters == 3


def test_noise_makes_that_share_wrong():
    draw = draws(noise=0.2)[0]
    told = draw.labels >= 0
    assert (draw.labels[told] != TRUTH[draw.train][told]).sum() == 0.2 * 60
    draw = draws(noise=0.2, side_information="pairs")[0]
    must, cannot = TRUTH[draw.train][draw.must_link], TRUTH[draw.train][draw.cannot_link]
    n_wrong = (must[:, 0] != must[:, 1]).sum() + (cannot[:, 0] == cannot[:, 1]).sum()
    assert n_wrong == round(0.2 * (len(must) + len(cannot)))


def test_rows_of_unknown_class_train_but_are_never_told_or_scored():
    truth = np.where(np.arange(300) % 2, TRUTH, -1)
    for draw in draws(truth):
        assert draw.train[truth < 0].all() and not draw.scored[truth < 0].any()
        assert (draw.labels[truth[draw.train] < 0] == -1).all()


@pytest.mark.parametrize(
    ("kinds", "expected"), [("labels", "a5add4ba8268"), ("pairs", "ed320a8fad4c"), ("both", "ac4ee502a7a3")]
)
def test_the_draws_of_released_studies_keep_their_bytes(kinds, expected):
    protocol, checksum = Protocol(0, "toy", [0.1, 0.3], 3, kinds, 0.2, [1]), hashlib.sha256()
    for draw in make_draws(TRUTH, protocol, range(2), np.arange(300) // 2):
        for part in (draw.random_state, draw.train, draw.scored, draw.labels, draw.must_link, draw.cannot_link):
            checksum.update(np.asarray(part, dtype=np.int64).tobytes())
    assert checksum.hexdigest()[:12] == expected


@given(class_sizes, st.integers(0, 12))
def test_a_count_labels_that_many_of_each_class_or_all_that_it_has(sizes, count):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    for draw in draws(truth, unit="per_class", amounts=[count]):
        for code in range(len(sizes)):
            assert (draw.labels == code).sum() == min(count, (truth[draw.train] == code).sum())
        assert draw.fraction == (draw.labels >= 0).mean() and not draw.skip_reason


@given(st.integers(0, 400), st.integers(0, 99))
def test_a_count_of_pairs_is_met_with_true_and_different_pairs(count, seed):
    draw = draws(unit="n_pairs", amounts=[count], side_information="pairs", seed=seed)[0]
    pairs = np.vstack([draw.must_link, draw.cannot_link])
    assert len(np.unique(pairs, axis=0)) == count and (pairs[:, 0] < pairs[:, 1]).all()
    assert count_wrong(draw.side, TRUTH[draw.train]) == 0 and draw.fraction == draw.side.informed.mean()


def test_every_level_of_noise_spoils_the_same_labelled_rows():
    clean, noisy = draws()[0], draws(noise=0.2)[0]
    assert (clean.side.labelled == noisy.side.labelled).all() and count_wrong(noisy.side, TRUTH[noisy.train]) == 12


def test_easy_labels_come_from_the_inner_half_of_each_class():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1)) + 10 * TRUTH[:, None]
    rows = EasySampler().sample(X, TRUTH, np.array([5, 4, 3]), rng)
    assert list(np.bincount(TRUTH[rows])) == [5, 4, 3] and np.abs(X[rows, 0] - 10 * TRUTH[rows]).max() < 0.9
