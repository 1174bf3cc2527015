"""GuidedFCM on other data than the studies': python -m tests.benchmarks.guided_accuracy FOLDER"""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from ssfcm import GuidedFCM
from ssfcm.sampling import stratified_folds
from tests.benchmarks import guided_draws as draws
from tests.clustering.guided import tables

NAMES = ["digits", "iris", "wine", "ionosphere", "cell_cycle", *draws.GENERATED, "nested", "shared_factor"]


def other_data(folder, names):
    draws.print_header("Data, accuracy at 10% / 60%", *draws.METHODS)
    for name in names:
        X, truth = draws.load(name, folder)
        cells = [
            " / ".join(f"{draws.held_out_scores(method, X, truth, share, 4)[:, 0].mean():.1f}" for share in (0.1, 0.6))
            for method in draws.METHODS.values()
        ]
        draws.print_row(name, *cells)


def read_golub(folder, part):
    X = pd.read_csv(folder / f"all_aml_{part}.gct", sep="\t", skiprows=2).iloc[:, 2:].dropna(axis=1).to_numpy(float).T
    return X, np.array((folder / f"all_aml_{part}.cls").read_text().splitlines()[2].split(), dtype=int)


def golub(folder):
    (X, truth), (X_test, y_test) = read_golub(folder, "train"), read_golub(folder, "test")
    orders = [rng.permutation(len(X)) for rng in draws.generators(30)]
    scores = {}
    for name in ("GuidedFCM", "Logistic regression"):
        fits = (draws.METHODS[name](X[order], tables.first_labels(truth[order], 5)) for order in orders)
        scores[name] = np.array([100 * np.mean(predict(X_test).argmax(axis=1) == y_test) for predict in fits])
        with_all = 100 * np.mean(draws.METHODS[name](X, truth)(X_test).argmax(axis=1) == y_test)
        print(f"Golub, {name}: {scores[name].mean():.1f} with 5 labels a class, {with_all:.1f} with all 38")
    print("Paired difference:", draws.mean_and_error(np.subtract(*scores.values())[None]))


def nested():
    """Are the two classes of a group still told apart, when the labels name all six, or only the three groups?"""
    found = []
    for rng in draws.generators(10):
        X, truth = tables.nested(rng)
        train = stratified_folds(truth, 3, rng) > 0
        y = draws.some_labels(truth[train], 0.1, rng)
        predicted = GuidedFCM(random_state=1).fit(X[train], y).predict(X[~train])
        recalls = [np.mean(predicted[truth[~train] == code] == code) for code in range(6)]
        one_of_each = GuidedFCM(6, random_state=1).fit(X[train], np.where(y % 2 == 0, y, -1)).predict(X[~train])
        by_group = GuidedFCM(6, random_state=1).fit(X[train], y // 2).predict(X[~train])
        agreements = [adjusted_rand_score(truth[~train], labels) for labels in (predicted, one_of_each, by_group)]
        found.append([np.mean(predicted == truth[~train]), min(recalls), *agreements])
    names = "accuracy", "lowest recall", "ARI", "ARI with one class of each group labelled", "ARI with group labels"
    print("Nested:", ", ".join(f"{name} {mean:.2f}" for name, mean in zip(names, np.mean(found, axis=0), strict=True)))


if __name__ == "__main__":
    folder = draws.data_folder(__doc__)
    golub(folder)
    nested()
    other_data(folder, NAMES)
