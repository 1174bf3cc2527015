"""Suggested rows, doubtful labels and outliers: python -m tests.benchmarks.guided_advice FOLDER"""

import numpy as np

from ssfcm import GuidedFCM
from ssfcm.sampling import stratified_folds, with_wrong_labels
from tests.benchmarks import guided_draws as draws
from tests.clustering.guided.tables import first_labels

BATCH, N_BATCHES, N_DRAWS = 15, 2, 20


def accuracy_after_labelling(X, truth, rng, suggested):
    """Start from three labels a class, and add more in batches."""
    is_train = stratified_folds(truth, 3, rng) > 0
    train = rng.permutation(np.flatnonzero(is_train))
    y = first_labels(truth[train], 3)
    for _ in range(N_BATCHES):
        if suggested:
            rows = GuidedFCM(random_state=1).fit(X[train], y).suggest_labels(X[train], BATCH)
        else:
            rows = np.flatnonzero(y < 0)[:BATCH]
        y[rows] = truth[train][rows]
    return 100 * np.mean(GuidedFCM(random_state=1).fit(X[train], y).predict(X[~is_train]) == truth[~is_train])


def suggestions(folder):
    draws.print_header("Data", "Random", "Suggested", "Gain")
    gains = []
    for name in [*draws.LAI, "iris", "wine", "ionosphere", "cell_cycle"]:
        random, suggested = (
            np.array(
                [accuracy_after_labelling(*draws.load(name, folder), rng, ask) for rng in draws.generators(N_DRAWS)]
            )
            for ask in (False, True)
        )
        gains.append(suggested - random)
        draws.print_row(name, f"{random.mean():.1f}", f"{suggested.mean():.1f}", draws.mean_and_error(gains[-1][None]))
    draws.print_row("mean", "", "", draws.mean_and_error(np.array(gains)))


def flags(folder):
    draws.print_header("Data", "Wrong labels listed", "Right labels listed", "Far rows flagged", "Own rows flagged")
    for name in ["iris", "wine", "wdbc", "dermatology", "cell_cycle"]:
        X, truth = draws.load(name, folder)
        far, shares = np.median(X, axis=0) + 10 * np.diag(X.std(axis=0)), []
        for rng in draws.generators(6):
            y = with_wrong_labels(draws.some_labels(truth, 0.3, rng), 0.1, rng)
            model = GuidedFCM(random_state=1).fit(X, y)
            listed = np.isin(np.arange(len(X)), model.doubtful_labels_)
            found = listed[(y >= 0) & (y != truth)], listed[y == truth], model.predict_outliers(far), model.outliers_
            shares.append([part.mean() for part in found])
        draws.print_row(name, *(f"{share:.0%}" for share in np.mean(shares, axis=0)))


if __name__ == "__main__":
    folder = draws.data_folder(__doc__)
    suggestions(folder)
    flags(folder)
