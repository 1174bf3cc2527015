"""Each closed form against the slow computation that it stands for."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.stats import multivariate_t

from ssfcm.clustering.guided import advice, alternation, links, tuning
from ssfcm.clustering.guided.fitting import as_model
from ssfcm.clustering.guided.model import normalise, one_hot
from ssfcm.clustering.guided.refinement import Refinement
from ssfcm.clustering.guided.relevance import feature_relevance
from ssfcm.clustering.guided.sample import Space, make_guide
from ssfcm.clustering.guided.scaling import fit_scaling
from ssfcm.clustering.guided.selection import separations
from ssfcm.side_information import check_side_information

seeds = st.integers(0, 10_000)


def fitted(seed, n_features, owners=(0, 1, 2), n_rows=60):
    """A partition of three groups, of which the first two are half labelled."""
    rng = np.random.RandomState(seed)
    truth = np.arange(n_rows) % 3
    rows = rng.normal(size=(n_rows, n_features)) + rng.normal(size=(3, n_features))[truth]
    guide = make_guide(check_side_information(n_rows, np.where((truth < 2) & (np.arange(n_rows) < 30), truth, -1)))
    space = Space(rows - rows.mean(axis=0), rng.uniform(0.5, 2, n_features), rng)
    start = normalise(rng.normal(size=(n_rows, len(owners))) + 5 * (truth[:, None] == owners))[0]
    return space, guide, alternation.alternate(space, guide, start, np.array(owners), 0.3, 5, 0)


@given(seeds, st.sampled_from([1, 4, 45]))
def test_the_stored_model_gives_the_memberships_of_the_iteration(seed, n_features):
    space, _, partition = fitted(seed, n_features)
    model = as_model(space, partition, sharpness=1)
    sq = model.sq_distances(space.rows / space.scales)
    np.testing.assert_allclose(sq, partition.shape.sq, rtol=1e-6, atol=1e-8)
    np.testing.assert_allclose(model.memberships(sq), normalise(partition.scores)[0], atol=1e-7)


def test_the_dissimilarity_is_that_of_a_student_t():
    space, guide, _ = fitted(0, 4)
    space = Space(space.rows, np.ones(4), None)
    partition = alternation.alternate(space, guide, one_hot(np.arange(60) % 3, 3), np.arange(3), 0.3, 5, 0)
    scatter, shape = partition.scatter, partition.shape
    covariance = shape.unit * (scatter.rotation * shape.variances) @ scatter.rotation.T
    densities = [
        multivariate_t(centre, sq_radius * covariance, df=space.tail).logpdf(space.rows)
        for centre, sq_radius in zip(scatter.inside, shape.sq_radii, strict=True)
    ]
    assert np.ptp(partition.scores - partition.log_sizes - np.transpose(densities)) < 1e-9


@given(seeds, st.sampled_from([3, 35]))
def test_refinement_gradient(seed, n_features):
    space, guide, partition = fitted(seed, n_features, owners=(0, 0, 1, 2))
    rows = (space.rows / space.scales)[guide.labelled]
    problem = Refinement(as_model(space, partition, 0.2), rows, guide.codes[guide.labelled], 1.3)
    move = np.random.default_rng(seed).normal(size=len(problem.slacks))
    slopes = approx_fprime(move, lambda point: problem.loss(point)[0], 1e-7)
    np.testing.assert_allclose(problem.loss(move)[1], slopes, atol=1e-4)


@given(seeds)
def test_left_out_distances_match_a_refit_without_the_row(seed):
    rng = np.random.RandomState(seed)
    codes, rows = np.arange(30) % 3, rng.normal(size=(30, 4))
    space, guide = Space(rows, np.ones(4), rng), make_guide(check_side_information(30, codes))
    scatter = alternation.measure_scatter(space, one_hot(codes, 3), np.ones(3), 30)
    shape = alternation.fit_shape(space, scatter, 0)._replace(sq_radii=np.ones(3))
    partition = alternation.Partition(np.arange(3), scatter.pulls, scatter, shape, *[None] * 5)
    found = tuning.left_out_distances(space, guide, partition, shape, 0) * shape.unit
    for row in range(3):
        kept = np.arange(30) != row
        means = np.array([rows[kept & (codes == code)].mean(axis=0) for code in range(3)])
        residuals, gaps = (rows - means[codes])[kept], rows[row] - means
        expected = (gaps @ np.linalg.inv(residuals.T @ residuals / 30) * gaps).sum(axis=1)
        np.testing.assert_allclose(found[row], expected, rtol=1e-6)


@given(seeds)
def test_belief_propagation_is_exact_on_a_tree(seed):
    own = np.random.default_rng(seed).dirichlet(np.ones(3), 4)
    graph = links.Links(np.array([[0, 1], [1, 0], [3, 1], [2, 2]]), np.array([[1, 2]]))
    expected = np.zeros((4, 3))
    for state in product(range(3), repeat=4):
        kept = np.array([state[0] == state[1], state[3] == state[1], state[1] != state[2]])
        expected[range(4), state] += own[range(4), state].prod() * (kept + links.DOUBT).prod()
    np.testing.assert_allclose(normalise(np.log(own) + graph.support(own))[0], expected / expected.sum(1)[:, None])


def test_the_less_sure_end_of_a_pair_gives_way():
    memberships = np.array([[1, 1e-40], [1e-9, 1], [1, 1e-40], [1, 1e-9]])
    graph = links.Links(np.array([[0, 1]]), np.array([[2, 3]]))
    assert graph.enforce(memberships, np.zeros(4, bool)).argmax(axis=1).tolist() == [0, 0, 0, 1]


def test_scaling_straightens_skew_but_not_unequal_clusters():
    rng = np.random.default_rng(0)
    normal = rng.normal(size=1000)
    X = np.column_stack([normal, np.exp(normal), normal + 6 * (rng.random(1000) < 0.2), np.full(1000, 7)])
    scaling, varying = fit_scaling(X)
    assert varying.tolist() == [True, True, True, False]
    np.testing.assert_allclose(scaling.outward(scaling.inward(X)), X)
    for column, straight in enumerate([normal, normal, X[:, 2]]):
        assert np.corrcoef(scaling.inward(X)[:, column], straight)[0, 1] > 0.98


def test_relevance_follows_the_evidence():
    rng = np.random.default_rng(0)
    codes, rows = np.arange(60) % 2, rng.normal(size=(60, 50))
    rows[:, 0] += 2 * codes
    scales = feature_relevance(rows, codes)
    assert scales[0] > 5 * scales[1:].max() > 0
    assert np.mean(scales**2) == pytest.approx(1)
    np.testing.assert_array_equal(feature_relevance(rows, codes - 1), 1)  # one class says nothing


def test_separation_is_the_gap_over_the_spread_along_it():
    points = np.array([[-1, 50], [1, -50], [9, 50], [11, -50]], dtype=float)
    assert separations(points, one_hot(np.array([0, 0, 1, 1]), 2))[0, 1] == pytest.approx(10)


def test_cover_visits_each_crowd_once_and_the_neediest_first():
    points = np.repeat([[0.0], [100], [200]], 10, axis=0) + np.linspace(0, 1, 30)[:, None]
    assert (advice.cover(points, np.repeat([0.8, 1, 0.9], 10), 3) // 10).tolist() == [1, 2, 0]
