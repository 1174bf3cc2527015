from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from ssfcm.clustering.constrained import COPKMeans, MPCKMeans, PCKMeans
from ssfcm.methods.svm import TunedSVM
from ssfcm.utils.side_information import check_side_information, random_pairs, with_implied_pairs

each = pytest.mark.parametrize("kind", [COPKMeans, PCKMeans, MPCKMeans])


def problem(seed, n_pairs=60, spread=(1, 1)):
    rng, truth = np.random.default_rng(seed), np.repeat([0, 1, 2], 30)
    pairs = random_pairs(np.arange(90), n_pairs, rng)
    is_must = np.equal(*truth[pairs.T])
    X = rng.normal(size=(90, 2)) * spread + truth[:, None] * [3, 0]
    return X, truth, {"must_link": pairs[is_must], "cannot_link": pairs[~is_must]}


def test_pairs_imply_their_closure_unless_they_contradict():
    side = with_implied_pairs(check_side_information(6, [0, -1, -1, -1, 1, -1], [[0, 1], [2, 1]], [[2, 3]]))
    assert side.must_link.tolist() == [list(pair) for pair in combinations(range(3), 2)]
    assert side.cannot_link.tolist() == [[i, j] for i in range(3) for j in (3, 4)]
    with pytest.warns(UserWarning, match="contradict"):
        side = with_implied_pairs(check_side_information(4, None, [[0, 1], [1, 2], [2, 3]], [[0, 2]]))
    assert (len(side.must_link), len(side.cannot_link)) == (3, 1)


@pytest.mark.parametrize("seed", range(5))
def test_cop_kmeans_keeps_every_must_link(seed):
    X, _, pairs = problem(seed)
    model = COPKMeans(3, random_state=seed).fit(X, must_link=pairs["must_link"])
    assert np.equal(*model.labels_[pairs["must_link"].T]).all() and model.n_broken_ == 0


@pytest.mark.parametrize("seed", range(5))
def test_no_single_move_lowers_the_objective_of_pck_means(seed):
    X, _, pairs = problem(seed)
    model = PCKMeans(3, weight=0.7, random_state=seed).fit(X, **pairs)
    side = with_implied_pairs(check_side_information(90, None, **pairs))

    def objective(labels):
        broken = np.not_equal(*labels[side.must_link.T]).sum() + np.equal(*labels[side.cannot_link.T]).sum()
        return np.square(X - model.cluster_centers_[labels]).sum() / 2 + 0.7 * broken

    moves = (np.where(np.arange(90) == row, cluster, model.labels_) for row in range(90) for cluster in range(3))
    assert model.objective_ == pytest.approx(objective(model.labels_)) == pytest.approx(min(map(objective, moves)))


def test_mpck_means_learns_which_feature_matters_in_any_unit():
    X, truth, pairs = problem(0, 150, spread=(0.5, 30))
    plain, learned = (kind(3, random_state=0).fit(X, **pairs) for kind in (PCKMeans, MPCKMeans))
    assert adjusted_rand_score(truth, learned.predict(X)) > 0.9 > 0.3 > adjusted_rand_score(truth, plain.predict(X))
    assert learned.metric_ == pytest.approx(1 / np.square(X - learned.cluster_centers_[learned.labels_]).mean(axis=0))


@each
def test_labels_name_the_clusters_and_a_constant_column_changes_nothing(kind):
    X, truth, _ = problem(1)
    names = np.array(["c", "a", "b"], dtype=object)[truth]
    y = np.where(np.arange(90) % 10 == 0, names, None)
    found = kind(random_state=0).fit(X, y).labels_
    assert (found == names).mean() > 0.8
    assert (kind(random_state=0).fit(np.column_stack([X, np.full(90, 0.1)]), y).labels_ == found).all()


@each
def test_contradictory_pairs_still_give_clusters(kind):
    X, truth, _ = problem(2)
    with pytest.warns(UserWarning, match="contradict"):
        model = kind(3, random_state=0).fit(X, must_link=[[0, 1], [1, 2]], cannot_link=[[0, 2]])
    assert model.n_broken_ >= 1 and adjusted_rand_score(truth, model.labels_) > 0.5


def test_the_svm_tunes_itself_to_a_ring_and_takes_a_class_of_one_row():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = (np.linalg.norm(X, axis=1) > 1.2).astype(int)
    y[0] = 2
    assert TunedSVM().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.9
