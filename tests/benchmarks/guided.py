"""GuidedFCM where labels do not cover the table: python -m tests.benchmarks.guided FOLDER [PART ...]

The parts are calls, ablation, suggestions and cost. FOLDER holds the downloaded data.
"""

import sys
import time
import warnings
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score, f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from ssfcm import GuidedFCM
from ssfcm.clustering.guided import calibration, fitting, mixture, space
from ssfcm.clustering.guided.pairs import fit_guided
from ssfcm.model_selection.sampling import EasySampler
from ssfcm.utils.parallel import in_parallel
from tests.benchmarks.suites import WIDE, some_labels, tables, usual_labels

DESIGNED = ("organelles", "omics", "clinical")
HELD_OUT_MAPS = ("dunkley2006", "itzhak2016", "kozik2020", "nikolovski2014")
N_ASKED, N_ROUNDS = 30, 3


def without_term(term):
    def fit_weights(terms, offsets, targets):
        is_kept = np.arange(3) != term
        return calibration.fit_weights(terms * is_kept[:, None, None], offsets, targets) * is_kept + 1e-9

    return patch.object(fitting, "fit_weights", fit_weights)


def first_step_alone(space, side, start, *_):
    return fit_guided(space, side, start, max_iter=1)


noise_with_ridge = mixture._noise_with_ridge
ABLATIONS = {
    "Nothing": nullcontext(),
    "The density": without_term(0),
    "The kernel": without_term(1),
    "Calibration": patch.object(fitting, "fit_weights", lambda *_: calibration.USUAL_WEIGHTS),
    "The unlabelled rows": patch.object(fitting, "fit_guided", first_step_alone),
    "The background": patch.object(mixture, "BACKGROUND_WIDTH", 1e12),
    "Whitening": patch.object(mixture, "_noise_with_ridge", lambda *given: noise_with_ridge(*given[:-1], 100)),
    "Relevance": patch.object(space, "feature_relevance", lambda Z, _: np.ones(Z.shape[1])),
    "Weighting by variance": patch.object(space, "weighted_by_variance", lambda relevance, _: relevance),
    "Support": patch.object(fitting, "_supports", lambda *_: []),
}


def fit(X, y, n_clusters="auto"):
    return GuidedFCM(n_clusters, random_state=0).fit(X, y)


def macro_f1(truth, found, scored):
    return 100 * f1_score(truth[scored], found[scored], labels=np.unique(truth[scored]), average="macro")


def standardised(X):
    return scale(SimpleImputer(strategy="median").fit_transform(X))


def with_noise(study, X, truth, rng):
    """Random labels, and a tenth more rows that belong nowhere: each of their values comes from another row."""
    noise = X[rng.integers(len(X), size=(len(X) // 10, X.shape[1])), np.arange(X.shape[1])]
    y = some_labels(truth, usual_labels(study), rng)
    model = fit(np.vstack([X, noise]), np.append(y, np.full(len(noise), -1)))
    found, assigned, scored = model.labels_[: len(X)], model.assigned_[: len(X)], (y < 0) & (truth >= 0)
    return {
        "Macro-F1": macro_f1(truth, found, scored),
        "Brier score": 100 * brier_score(model.memberships_[: len(X)][scored], truth[scored]),
        "Assigned": 100 * assigned[scored].mean(),
        "Wrong among them": 100 * (found != truth)[scored & assigned].mean(),
        "Noise given a class": 100 * (model.assigned_ & (model.labels_ <= truth.max()))[len(X) :].mean(),
    }


def brier_score(memberships, truth):
    return ((memberships - np.eye(memberships.shape[1])[truth]) ** 2).sum(axis=1).mean()


def with_a_hidden_class(study, X, truth, rng):
    if truth.max() < 2:
        return {}
    is_hidden = truth == rng.integers(truth.max() + 1)
    y = np.where(is_hidden, -1, some_labels(truth, usual_labels(study), rng))
    model, scored = fit(X, y), (y < 0) & (truth >= 0)
    is_new = ~np.isin(model.labels_, y)
    matches = [f1_score(is_hidden[scored], model.labels_[scored] == new) for new in np.unique(model.labels_[is_new])]
    return {
        "Hidden class: F1": 100 * max(matches, default=0),
        "Hidden class: given a known name": 100 * (model.assigned_ & ~is_new)[is_hidden].mean(),
    }


def with_two_classes_labelled(study, X, truth, rng):
    if truth.max() < 3:
        return {}
    y = some_labels(truth, usual_labels(study), rng)
    model = fit(X, np.where(np.isin(y, rng.choice(truth.max() + 1, 2, replace=False)), y, -1))
    return {"Two classes labelled: ARI": 100 * adjusted_rand_score(truth[truth >= 0], model.labels_[truth >= 0])}


def with_easy_labels(study, X, truth, rng):
    if study == "organelles":  # markers are easy already
        return {}
    counts = np.array([usual_labels(study)(size) for size in np.bincount(truth)])
    is_told = np.isin(np.arange(len(X)), EasySampler().sample(standardised(X), truth, counts, rng))
    model = fit(X, np.where(is_told, truth, -1))
    return {
        "Easy labels: assigned": 100 * model.assigned_[~is_told].mean(),
        "Easy labels: wrong among them": 100 * (model.labels_ != truth)[model.assigned_ & ~is_told].mean(),
    }


def with_no_labels(study, X, truth, rng):
    if study == "organelles":
        return {}
    n_classes, seed = truth.max() + 1, int(rng.integers(1000))
    axes = PCA(min(20, len(X) // 4, X.shape[1]), random_state=0).fit_transform(X if study in WIDE else standardised(X))
    found = {"GuidedFCM": GuidedFCM(n_classes, random_state=seed).fit(X).labels_}
    found["k-means"] = KMeans(n_classes, n_init=10, random_state=seed).fit_predict(axes)
    return {f"No labels: ARI of {name}": 100 * adjusted_rand_score(truth, own) for name, own in found.items()}


def load(studies, folder):
    return [(study, *table) for study in studies for table in tables(study, folder)]


def by_suite(loaded, trials, n_draws):
    """A column for each suite, with the mean over its tables and draws."""

    def measure(table):
        study, name, X, truth = table
        draws = [trial(study, X, truth, np.random.default_rng(seed)) for trial in trials for seed in range(n_draws)]
        suite = "held-out organelles" if name in HELD_OUT_MAPS else study
        return pd.DataFrame(draws).mean().rename(suite)

    return pd.DataFrame(in_parallel(measure, loaded)).groupby(level=0, sort=False).mean().T


def calls(folder):
    loaded = load((*DESIGNED, "further_wide", "further_narrow"), folder)
    trials = [with_noise, with_a_hidden_class, with_two_classes_labelled, with_easy_labels, with_no_labels]
    print(by_suite(loaded, trials, 2).round(1).to_string())


def ablation(folder):
    loaded = load(DESIGNED, folder)
    for name, without in ABLATIONS.items():
        with without:
            scores = by_suite(loaded, [with_noise], 1)
        print(f"Without: {name}\n{scores.round(1).to_string()}", flush=True)


def gain_by_suggestions(study, X, truth, rng):
    """Macro-F1 of held-out rows after further labels that were suggested, less that after as many random ones."""
    X, truth = X[truth >= 0], truth[truth >= 0]
    is_test = some_labels(truth, lambda size: size // 3, rng) >= 0
    pool, answers, gains = X[~is_test], truth[~is_test], {}
    first = some_labels(answers, lambda size: min(3, size), rng)
    starts = {"None unlabelled": first}
    if truth.max() >= 2:
        starts["One class unlabelled"] = np.where(answers == rng.integers(truth.max() + 1), -1, first)
    for name, start in starts.items():
        suggested, random = start.copy(), start.copy()
        for _ in range(N_ROUNDS):
            rows = fit(pool, suggested).suggest_labels(pool, N_ASKED // N_ROUNDS)
            suggested[rows] = answers[rows]
        rows = rng.permutation(np.flatnonzero(start < 0))[:N_ASKED]
        random[rows] = answers[rows]
        ours, theirs = (macro_f1(truth, fit(pool, y, None).predict(X), is_test) for y in (suggested, random))
        gains[name] = ours - theirs
    return gains


def suggestions(folder):
    gains = by_suite(load(DESIGNED, folder), [gain_by_suggestions], 4)
    print(gains.round(1).to_string())


def cost(folder):
    """Processor seconds on one thread, beside an SVM that searches nine settings in three folds."""
    print("| Map | GuidedFCM (s) | SVM (s) | Ratio |\n|---|---|---|---|")
    for name, X, truth in tables("organelles", folder):
        y = some_labels(truth, usual_labels("organelles"), np.random.default_rng(0))
        grid = {"C": [1, 8, 64], "gamma": np.array([0.1, 0.3, 1]) / X.shape[1]}
        svm, standard = GridSearchCV(SVC(class_weight="balanced"), grid, cv=3, scoring="f1_macro"), standardised(X)
        with threadpool_limits(1):
            ours = min(seconds(fit, X, y) for _ in range(3))
            theirs = min(seconds(svm.fit, standard[y >= 0], y[y >= 0]) for _ in range(3))
        theirs += seconds(svm.predict, standard)
        print(f"| {name} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |", flush=True)


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in (calls, ablation, suggestions, cost):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(sys.argv[1])
