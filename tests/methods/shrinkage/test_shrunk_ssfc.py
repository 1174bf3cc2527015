import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from ssfcm import ClusterMetricFCM, FuzzyCMeans
from ssfcm.methods.shrinkage.ssfc import LEARNED, ShrunkClusterMetricFCM
from tests.benchmarks.shrinkage_tables import own_features, round_groups, true_pairs

pytestmark = pytest.mark.filterwarnings("ignore::ssfcm.clustering.base.DegenerateClustersWarning")


def fits(generate, n_pairs=1000):
    """The ARI of fuzzy c-means, of the paper's SSFC and of the shrunk one, and the last two fitted."""
    rng = np.random.default_rng(0)
    X, y = generate(rng)
    pairs = true_pairs(y, n_pairs, rng)
    paper, shrunk = (kind(5, random_state=0).fit(X, **pairs) for kind in (ClusterMetricFCM, ShrunkClusterMetricFCM))
    models = FuzzyCMeans(5, m=1.5, random_state=0).fit(X), paper, shrunk
    return [adjusted_rand_score(y, model.labels_) for model in models], paper, shrunk


def test_both_forms_win_where_each_cluster_has_its_own_features():
    (plain, paper, shrunk), _, model = fits(own_features)
    assert plain + 0.2 < min(paper, shrunk)
    assert model.shares_[LEARNED] > 0.35
    assert LEARNED in model.choice_ and "held-out pairs" in model.choice_


def test_only_the_papers_form_loses_on_round_groups():
    (plain, paper, shrunk), sparse, _ = fits(round_groups)
    assert paper < plain - 0.1 and shrunk > plain - 0.03
    assert np.median((sparse.feature_weights_ > 0.01 * sparse.feature_weights_.max()).sum(axis=1)) <= 5


@pytest.mark.filterwarnings("ignore:No class has both")
def test_classes_that_each_lie_in_one_group_get_the_standardised_metric():
    X, y = own_features(np.random.default_rng(0))
    model = ShrunkClusterMetricFCM().fit(X, y, groups=y)
    np.testing.assert_allclose(model.feature_weights_ * X.var(axis=0), 1 / X.shape[1])
