"""The five rivals beside their peers, on one thread: python -m tests.benchmarks.rivals PEERS_PYTHON FOLDER [DRAWS]

PEERS_PYTHON has `pip install metric-learn active-semi-supervised-clustering "scikit-learn<1.6" "numpy<2"`, and runs
this file too. Both sides get the same standardised rows and random pairs. The score is the adjusted Rand index of all
rows, for a learner after k-means. Draws in which the peer fails are left out on both sides.
"""

import pickle
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

DATASETS, N_PAIRS = ["iris", "wine", "wdbc", "dermatology", "cell_cycle"], 200
RIVALS = ["COPKMeans", "PCKMeans", "MPCKMeans", "ITML", "RCA"]


def ours(name, X, k, must, cannot, chunks):
    from ssfcm.clustering import constrained
    from ssfcm.learners.itml import ITML
    from ssfcm.learners.rca import RCA

    if name == "RCA":
        return RCA().fit(X, must_link=must)
    model = ITML() if name == "ITML" else getattr(constrained, name)(k, random_state=0)
    return model.fit(X, must_link=must, cannot_link=cannot)


def peer(name, X, k, must, cannot, chunks):
    import metric_learn
    from active_semi_clustering.semi_supervised import pairwise_constraints

    if name == "RCA":
        return metric_learn.RCA().fit(X, chunks)
    if name == "ITML":
        return metric_learn.ITML().fit(X[np.vstack([must, cannot])], np.repeat([1, -1], [len(must), len(cannot)]))
    np.random.seed(0)  # noqa: NPY002 (the peer takes no seed)
    model = getattr(pairwise_constraints, name)(k)
    model.fit(X, ml=list(map(tuple, must.tolist())), cl=list(map(tuple, cannot.tolist())))
    return model


def measure(fit, problems):
    """(rivals, problems, 2): CPU seconds and the score, or NaN where the fit fails."""
    found = np.full((len(RIVALS), len(problems), 2), np.nan)
    for row, name in enumerate(RIVALS):
        for column, (truth, X, k, *side) in [(0, problems[0]), *enumerate(problems)]:  # once more, to load and compile
            try:
                started = time.process_time()
                model = fit(name, X, k, *side)
                seconds = time.process_time() - started
                labels = getattr(model, "labels_", None)
                labels = (
                    KMeans(k, n_init=10, random_state=0).fit_predict(model.transform(X)) if labels is None else labels
                )
                found[row, column] = seconds, adjusted_rand_score(truth, labels)
            except Exception:
                if fit is ours:
                    raise
    return found


def draw_problems(folder, n_draws):
    from ssfcm.data import builtin, catalogue
    from ssfcm.utils.side_information import linked_groups, random_pairs

    for name in DATASETS:
        X, classes, _ = builtin.load(name, *(Path(folder, source.file) for source in catalogue.DATASETS[name].sources))
        truth = np.unique(classes, return_inverse=True)[1]
        for seed in range(n_draws):
            pairs = random_pairs(np.arange(len(X)), N_PAIRS, np.random.default_rng(seed))
            is_must = np.equal(*truth[pairs.T])
            groups = linked_groups(len(X), pairs[is_must])
            chunks = np.unique(np.where(np.bincount(groups)[groups] > 1, groups, -1), return_inverse=True)[1] - 1
            yield truth, scale(X), truth.max() + 1, pairs[is_must], pairs[~is_must], chunks


def main(python, folder, n_draws=1):
    problems = list(draw_problems(folder, int(n_draws)))
    plain = [[np.asarray(part).tolist() for part in problem] for problem in problems]  # for another NumPy
    answer = subprocess.run([python, __file__], input=pickle.dumps(plain), stdout=subprocess.PIPE, check=True).stdout
    print("| Rival | Ours (ms) | Peer (ms) | Ratio | Our ARI | Peer's ARI | Peer's failures |\n" + "|---" * 7 + "|")
    for name, mine, theirs in zip(RIVALS, measure(ours, problems), np.array(pickle.loads(answer)), strict=True):
        ran = ~np.isnan(theirs[:, 0])
        (seconds, score), (peer_seconds, peer_score) = mine[ran].mean(axis=0), theirs[ran].mean(axis=0)
        times = f"{1000 * seconds:.1f} | {1000 * peer_seconds:.1f} | {peer_seconds / seconds:.1f}×"
        print(f"| {name} | {times} | {score:.3f} | {peer_score:.3f} | {(~ran).sum()} of {len(ran)} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        if sys.argv[1:]:
            main(*sys.argv[1:])
        else:
            given = [[np.array(part)[()] for part in problem] for problem in pickle.load(sys.stdin.buffer)]
            pickle.dump(measure(peer, given).tolist(), sys.stdout.buffer)
