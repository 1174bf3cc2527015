"""Take SSFC apart on generated tables: one where it ought to win, and one where no metric can.

python tests/benchmarks/ssfc_causes.py
"""

import warnings

import numpy as np
from shrinkage_tables import own_features, round_groups, true_pairs
from sklearn.metrics import adjusted_rand_score

from ssfcm import ClusterMetricFCM
from ssfcm.clustering.kmeans import KMeans
from ssfcm.methods.shrinkage.ssfc import ShrunkClusterMetricFCM
from ssfcm.utils.side_information import check_side_information

N_TABLES = 10
METHODS = {
    "k-means": KMeans(5),
    "Euclidean metrics": ClusterMetricFCM(shrinkage=1, common_scale=True),
    "Annealing": ClusterMetricFCM(solver="annealing", label_pairs=False),
    "Exact": ClusterMetricFCM(label_pairs=False),
    "Exact, random start": ClusterMetricFCM(label_pairs=False, init="random", n_init=1),
    "Exact, one scale": ClusterMetricFCM(label_pairs=False, common_scale=True),
    "`ssfc_auto`": ShrunkClusterMetricFCM(),
}


def trial(generate, n_pairs, seed):
    """The ARI of each method on the rows in no pair, then how many features hold 1% or more of an exact metric."""
    rng = np.random.default_rng(seed)
    X, y = generate(rng, n_rows=1000)
    pairs = true_pairs(y, n_pairs, rng)
    is_paired = check_side_information(len(y), None, **pairs).informed
    labels = np.where(is_paired, y, -1)  # as in the paper, the paired rows' classes are given
    scores = []
    for method in METHODS.values():
        method.set_params(random_state=seed).fit(X, labels, **({} if isinstance(method, KMeans) else pairs))
        scores.append(adjusted_rand_score(y[~is_paired], method.labels_[~is_paired]))
    weights = METHODS["Exact"].feature_weights_ * X.var(axis=0)
    return [*scores, (weights >= 0.01 * weights.sum(axis=1, keepdims=True)).sum(axis=1).mean()]


def main():
    warnings.simplefilter("ignore")
    print(f"| Table | Pairs | {' | '.join(METHODS)} | Features in an exact metric |")
    print("|---" * (len(METHODS) + 3) + "|")
    for name, generate in (("Own features", own_features), ("Round groups", round_groups)):
        for n_pairs in (100, 1000):
            *scores, n_kept = np.mean([trial(generate, n_pairs, seed) for seed in range(N_TABLES)], axis=0)
            print(f"| {name} | {n_pairs:,} | {' | '.join(f'{ari:.2f}' for ari in scores)} | {n_kept:.1f} |", flush=True)


if __name__ == "__main__":
    main()
