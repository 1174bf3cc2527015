"""GuidedFCM beside simple peers on real tables: python -m tests.benchmarks.guided_real FOLDER"""

import warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, f1_score
from sklearn.preprocessing import scale

from ssfcm import GuidedFCM
from ssfcm.sampling import must_links
from tests.benchmarks import guided_draws as draws
from tests.benchmarks import guided_tables as tables

N_DRAWS, MOST_HIDDEN = 5, 4
PEERS = {
    "logistic": LogisticRegression(max_iter=1000),
    "LDA": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    "forest": RandomForestClassifier(random_state=1),
}


def fit(X, y=None, n_clusters=None, **side):
    return GuidedFCM(n_clusters, random_state=1).fit(X, y, **side)


def draw_labels(truth, is_wide, rng):
    """In a wide table five labels a class, or half of a smaller one. In a narrow one 15%, and at least two."""
    y = np.full(len(truth), -1)
    for code in np.unique(truth[truth >= 0]):
        rows = rng.permutation(np.flatnonzero(truth == code))
        y[rows[: min(5, len(rows) // 2) if is_wide else max(2, round(0.15 * len(rows)))]] = code
    return y


def for_peers(X, is_wide):
    """Numbers without gaps, standardised unless they are omics in one unit; and the same on their principal axes."""
    numbers = pd.get_dummies(pd.DataFrame(X), dtype=float)
    numbers = numbers.fillna(numbers.median()).to_numpy(float)
    deviations = numbers.std(axis=0)
    shares_a_unit = is_wide and deviations.max() < 100 * np.median(deviations)
    numbers = numbers if shares_a_unit else scale(numbers)
    return numbers, PCA(min(20, len(numbers) // 4, numbers.shape[1]), random_state=0).fit_transform(numbers)


def with_every_class_labelled(X, truth, is_wide):
    """Scores of the unlabelled rows. Where the labels are balanced, so is the accuracy."""
    numbers, axes = for_peers(X, is_wide)
    for rng in draws.generators(N_DRAWS):
        y = draw_labels(truth, is_wide, rng)
        chances = {"GuidedFCM": fit(X, y).memberships_}
        for name, peer in PEERS.items():
            view = axes if is_wide and name == "LDA" else numbers
            chances[name] = peer.fit(view[y >= 0], y[y >= 0]).predict_proba(view)
        scored = truth[y < 0]
        weights = 1 / np.bincount(scored)[scored] if is_wide else None
        scores = {}
        for name, of_all_rows in chances.items():
            shares = of_all_rows[y < 0]
            is_right = shares.argmax(axis=1) == scored
            scores[f"Accuracy, {name}"] = 100 * np.average(is_right, weights=weights)
            scores[f"Brier score, {name}"] = np.mean(np.sum((shares - np.eye(shares.shape[1])[scored]) ** 2, axis=1))
            scores[f"Overconfidence, {name}"] = 100 * np.mean(shares.max(axis=1) - is_right)
        auto = fit(X, y, "auto")
        given = np.mean(chances["GuidedFCM"].argmax(axis=1)[y < 0] == scored)
        scores["Points lost by auto"] = 100 * (given - np.mean(auto.labels_[y < 0] == scored))
        scores["Fits in which auto adds a cluster (%)"] = 100 * (len(auto.classes_) > truth.max() + 1)
        yield scores


def with_a_class_hidden(X, truth, is_wide):
    """The class is in the table without labels, or is absent from the fit. Two classes must be left."""
    n_hidden = min(truth.max() + 1, MOST_HIDDEN) if truth.max() > 1 else 0
    for hidden, rng in enumerate(draws.generators(n_hidden)):
        is_hidden = truth == hidden
        y = draw_labels(np.where(is_hidden, -1, truth), is_wide, rng)
        is_new = ~np.isin(fit(X, y, "auto").labels_, y)
        is_fitted = ~is_hidden & (rng.random(len(truth)) < 0.7)
        is_flagged = fit(X[is_fitted], truth[is_fitted]).predict_outliers(X)
        yield {
            "F1 of a class with no labels": f1_score(is_hidden[y < 0], is_new[y < 0]),
            "Rows of an unseen class flagged (%)": 100 * is_flagged[is_hidden].mean(),
            "New rows of known classes flagged (%)": 100 * is_flagged[~is_hidden & ~is_fitted].mean(),
        }


def without_labels(X, truth, is_wide):
    n_classes, links = truth.max() + 1, must_links(truth, 0.6, *draws.generators(1))
    k_means = KMeans(n_classes, n_init=10, random_state=1)
    partitions = {
        "ARI without labels, GuidedFCM": fit(X, None, n_classes).labels_,
        "ARI without labels, k-means": k_means.fit_predict(for_peers(X, is_wide)[1]),
        "ARI with must-links on 60% of the rows": fit(X, None, n_classes, must_link=links).labels_,
    }
    yield {name: adjusted_rand_score(truth, labels) for name, labels in partitions.items()}


def suites(folder):
    means = {}
    for suite, names in tables.SUITES.items():
        by_table = {}
        for name in names:
            arguments = *tables.load(name, folder), suite.startswith("wide")
            tasks = with_every_class_labelled, with_a_class_hidden, without_labels
            by_table[name] = pd.DataFrame([scores for task in tasks for scores in task(*arguments)]).mean()
        scores = pd.DataFrame(by_table)
        print(f"\n{suite}\n{scores.round(2).to_string()}", flush=True)
        scores.loc["Points lost by auto, worst table"] = scores.loc["Points lost by auto"].max()
        scores.update(scores.filter(like="Overconfidence", axis=0).abs())  # so that errors do not cancel
        means[suite] = scores.mean(axis=1)
    print(f"\n{pd.DataFrame(means).round(3).to_string()}")


def platforms(folder):
    """Labels on the first platform alone, and one cell line present on the second or absent from it."""
    X, lines, plates = tables.cell_lines(folder)
    truth, is_first = pd.factorize(lines)[0], plates == plates[0]
    y = draw_labels(np.where(is_first, truth, -1), True, *draws.generators(1))
    for name, kept in {"all lines": truth >= 0, "one line absent": is_first | (truth > 0)}.items():
        for batch in (plates[kept], None):
            is_right = fit(X[kept], y[kept], "auto", batch=batch).labels_ == truth[kept]
            told = "without" if batch is None else "with"
            print(f"Second platform, {name}, {told} batch: {is_right[~is_first[kept]].mean():.0%} right")


def mixtures(folder):
    X, proportions = tables.rna_mixtures(folder)
    is_pure = proportions.max(axis=1) > 0.99
    pure_lines = np.where(is_pure, proportions.argmax(axis=1), -1)
    errors = [
        np.abs(fit(X, draw_labels(pure_lines, True, rng)).predict_mixture(X) - proportions)[~is_pure].mean()
        for rng in draws.generators(N_DRAWS)
    ]
    error_of_thirds = np.abs(proportions - 1 / 3)[~is_pure].mean()
    print(f"Mean error of the shares: {np.mean(errors):.3f}. With a third for each line: {error_of_thirds:.3f}")


def noise():
    y = np.where(np.arange(60) < 20, np.arange(60) % 2, -1)
    tops = [fit(rng.normal(size=(60, 2000)), y).memberships_[20:].max(axis=1) for rng in draws.generators(10)]
    print(f"Mean top membership on noise with arbitrary labels: {np.mean(tops):.2f}")


if __name__ == "__main__":
    folder = draws.data_folder(__doc__)
    warnings.simplefilter("ignore", UserWarning)
    platforms(folder)
    mixtures(folder)
    noise()
    suites(folder)
