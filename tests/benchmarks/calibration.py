"""How often the verdict is right: python -m tests.benchmarks.calibration FOLDER [null] [real] [mice]

Each table goes through the code of `ssfcm cluster` with its default method, number of clusters and folds.
"""

import math
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn import datasets

from ssfcm.analysis.assessment import associate, expected_error, validate
from ssfcm.analysis.clustered import cluster_table
from ssfcm.analysis.concerns import find_concerns
from ssfcm.analysis.cross_validation import unaided_memberships
from ssfcm.analysis.inputs import Inputs
from ssfcm.analysis.refits import Refitter
from ssfcm.analysis.verdict import leading
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.config.root import Config
from ssfcm.io.dataset import Dataset, Role, described
from ssfcm.knowledge.combined import Knowledge
from ssfcm.methods.naming import match_clusters
from ssfcm.methods.resolving import MethodNames
from ssfcm.utils.parallel import in_parallel
from ssfcm.utils.progress import quietly
from ssfcm.utils.side_information import check_side_information
from tests.benchmarks.suites import some_labels, tables, usual_labels

# Tables, or draws of each table. SHARE=0.1 in the environment takes a tenth as many.
N_NULL, N_REAL, N_MICE = (math.ceil(n * float(os.environ.get("SHARE", 1))) for n in (200, 3, 20))
GUIDED = MethodNames(Config()).one("guided")


def analysed(X, codes, seed, must_link=None, groups=None, clusters="auto"):
    ids, features = [f"r{row}" for row in range(len(X))], [f"f{column}" for column in range(X.shape[1])]
    labels = np.array([None if code < 0 else f"c{code}" for code in codes])
    table = Dataset(
        X,
        described(ids, {Role.LABEL: labels, Role.GROUP: groups}),
        described(features),
        {name: name for name in features},
        unscaled=X,
    )
    options = AnalysisSettings.parse({"table": "table", "seed": seed, "clusters": clusters, "resamples": 0})
    with quietly():
        result = cluster_table(
            Inputs(table, check_side_information(len(X), labels, must_link), Knowledge(), [], None, None, None, None),
            options,
            GUIDED,
        )
        judgement, _ = validate(result)
    concerns = find_concerns(result, judgement, associate(result, []))
    tested = result.with_model(is_void=any(concern["voids_clusters"] for concern in concerns))
    error = expected_error(tested, judgement)
    return result, SimpleNamespace(judgement=judgement, assigned=tested.assigned, expected_error=error)


def verdict(judgement):
    return leading(judgement.comparisons)["verdict"]


def arbitrary_labels(n_rows, n_labelled, rng):
    """Two or three classes, of even or uneven size."""
    shares = [[0.5, 0.5], [0.75, 0.25], [0.4, 0.3, 0.3]][rng.integers(3)]
    codes = np.searchsorted(np.cumsum(shares), (np.arange(n_labelled) + 0.5) / n_labelled)
    return rng.permutation(np.concatenate([codes, np.full(n_rows - n_labelled, -1)]))


def narrow_noise(seed, rng):
    return analysed(rng.normal(size=(150, 8)), arbitrary_labels(150, rng.choice([20, 45, 100]), rng), seed)


def wide_noise(seed, rng):
    return analysed(rng.normal(size=(60, 1000)), arbitrary_labels(60, rng.choice([12, 20, 40]), rng), seed)


def large_noise(seed, rng):
    """Large enough for the folds to share their preparation."""
    return analysed(rng.normal(size=(700, 1500)), arbitrary_labels(700, rng.choice([20, 45, 100]), rng), seed)


def replicated_noise(seed, rng):
    patients = np.arange(120) // 4
    X = rng.normal(size=(30, 40))[patients] + 0.5 * rng.normal(size=(120, 40))
    codes = arbitrary_labels(30, rng.choice([16, 30]), rng)[patients]
    return analysed(X, codes, seed, groups=patients.astype(str).tolist())


def random_must_links(seed, rng):
    X, truth = [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer][seed % 3](return_X_y=True)
    pairs = rng.choice(len(X), (rng.choice([30, 100, 300]), 2))
    return analysed(X, np.full(len(X), -1), seed, pairs[pairs[:, 0] != pairs[:, 1]], clusters=int(truth.max()) + 1)


def null(_folder):
    print("| Null | Tables | Helped | Worse | Said to be unpredictable | Unlabelled rows assigned | By the estimator |")
    print("|---|---|---|---|---|---|---|")
    for make in (narrow_noise, wide_noise, large_noise, replicated_noise, random_must_links):

        def shares(seed, make=make):
            result, assessment = make(seed, np.random.default_rng(seed))
            test, hidden = leading(assessment.judgement.comparisons), ~result.problem.side.labelled
            to_class = hidden & (result.fit.cluster_classes[result.clusters] >= 0)  # which is an arbitrary one
            calls = [
                rows[to_class].sum() / hidden.sum() if hidden.any() else np.nan
                for rows in (assessment.assigned, result.assigned)
            ]
            return test["verdict"] == "helped", test["verdict"] == "worse", test["p_chance"] >= 0.05, *calls

        means = np.nanmean(list(in_parallel(shares, range(N_NULL))), axis=0)
        print(f"| {make.__name__} | {N_NULL} | " + " | ".join(f"{share:.1%}" for share in means) + " |", flush=True)


def outcome(X, truth, codes, seed, groups=None):
    """The verdict and the expected accuracy, beside what the unlabelled rows really show."""
    result, assessment = analysed(X, codes, seed, groups=groups)
    judgement = assessment.judgement
    hidden, names = codes < 0, np.array([f"c{code}" for code in truth])
    wrong = (np.array(result.names)[result.clusters] != names)[hidden]
    accuracy = 1 - wrong.mean()
    unaided = [np.bincount(truth[hidden]).max() / hidden.sum()]  # guessing the largest class
    refitter, every = Refitter(result.recipe, result.problem, result.contrasts), np.ones(len(X), dtype=bool)
    for memberships in unaided_memberships(refitter, every, len(result.names)).values():
        clusters = memberships.argmax(axis=1)
        classes = match_clusters(clusters[~hidden], truth[~hidden], len(result.names))
        unaided.append(np.mean((classes[clusters] == truth)[hidden]))
    expected = judgement.expected
    return {
        "helped": verdict(judgement) == "helped",
        "gain": accuracy - max(unaided),
        "true": accuracy,
        "expected": expected["accuracy"],
        "error": abs(expected["accuracy"] - accuracy),
        "covered": expected["low"] <= accuracy <= expected["high"],
        "easier": judgement.labels_are_easier,
        "assigned": assessment.assigned[hidden].mean(),
        "wrong": wrong[assessment.assigned[hidden]].mean() if assessment.assigned[hidden].any() else np.nan,
        "expected_wrong": assessment.expected_error or np.nan,
        "width": expected["high"] - expected["low"],
    }


def real(folder):
    rows = []
    for suite in ("omics", "clinical"):
        for name, X, truth in tables(suite, folder):
            amounts = {"few": usual_labels(suite), "a third": lambda n: max(2, round(n / 3)), "half": lambda n: n // 2}
            for labels, per_class in amounts.items():
                for seed in range(N_REAL):
                    codes = some_labels(truth, per_class, np.random.default_rng(seed))
                    rows.append({"table": name, "labels": labels} | outcome(X, truth, codes, seed))
    found = pd.DataFrame(rows)
    print(found.groupby(["table", "labels"]).mean().round(2).to_string())
    for labels, own in found.groupby("labels"):
        by_table = own.groupby("table")[["gain", "helped"]].mean().query("gain >= 0.1")
        large, none = own[own.gain >= 0.1], own[own.gain <= 0]
        print(
            f"{labels}: helped in {large.helped.mean():.0%} of {len(large)} draws that gain 10 points or more, and in "
            f"most draws of {(by_table.helped > 0.5).sum()} of {len(by_table)} such tables; in "
            f"{none.helped.mean():.0%} of {len(none)} that gain nothing. The interval holds in "
            f"{own.covered.mean():.0%} of {len(own)}, and is {100 * own.width.mean():.0f} points wide. "
            f"The estimate is {100 * own.error.mean():.1f} points off. The labels are called easier in "
            f"{own.easier.mean():.0%}. Of the unlabelled rows {own.assigned.mean():.0%} are assigned, and of those "
            f"{own.wrong.mean():.1%} are wrong, where {own.expected_wrong.mean():.1%} were expected."
        )


def mice(folder):
    table = pd.read_excel(Path(folder, "Data_Cortex_Nuclear.xls"), engine="calamine")
    X, mouse = table.filter(regex="_N$").to_numpy(), pd.factorize(table["MouseID"].str.split("_").str[0])[0]
    of_mouse = pd.factorize(table["class"].groupby(mouse).first())[0]
    for name in ("true", "shuffled"):
        rows = []
        for seed in range(N_MICE):
            rng = np.random.default_rng(seed)
            truth = of_mouse if name == "true" else rng.permutation(of_mouse)
            codes = some_labels(truth, lambda size: round(size / 3), rng)
            rows.append(outcome(X, truth[mouse], codes[mouse], seed, mouse.astype(str).tolist()))
        found = pd.DataFrame(rows)
        print(
            f"Mice with {name} labels: helped in {found.helped.sum()} of {len(found)}; expected "
            f"{found.expected.mean():.0%}, true {found['true'].mean():.0%}; {100 * found.error.mean():.1f} points off, "
            f"and within 10 in {(found.error <= 0.1).sum()}; the interval holds in {found.covered.sum()}."
        )


if __name__ == "__main__":
    for part in (null, real, mice):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(sys.argv[1])
