"""What n_clusters="auto" finds: python -m tests.benchmarks.guided_auto FOLDER"""

import warnings

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

from ssfcm import GuidedFCM
from ssfcm.side_information import LabelWarning
from tests.benchmarks import guided_draws as draws


def n_new(X, y=None):
    labelled = set() if y is None else set(y) - {-1}
    return len(GuidedFCM("auto", random_state=1).fit(X, y).classes_) - len(labelled)


def spospread(folder):
    table = pd.read_csv(folder / "spospread.txt", sep="\t", decimal=",", encoding="latin-1")
    ratios, y = table.iloc[:, 69:76].to_numpy(float), pd.factorize(table["Temporal Class"], sort=True)[0]
    # The ratios are green over red, so a gene that is induced twofold falls to 1/2.
    induced, repressed = ratios.min(axis=1) <= 0.5, ratios.max(axis=1) >= 2
    kinds = {"flat": ~induced & ~repressed & (y < 0), "only repressed": repressed & ~induced & (y < 0)}
    for name, X in {"log2": np.log2(ratios), "raw": ratios}.items():
        model = GuidedFCM("auto", random_state=1).fit(X, y)
        print(f"spospread, {name} ratios: {len(model.classes_) - 7} new clusters")
        for kind, rows in kinds.items():
            counts = np.bincount(model.labels_[rows], minlength=len(model.classes_))[7:]
            print(f"  {rows.sum()} {kind}: {counts.sum() / rows.sum():.1%} in new clusters, {counts}")
        print(f"  labelled genes that are nearer to a new cluster: {np.mean(model.predict(X[y >= 0]) >= 7):.1%}")
    sure = draws.METHODS["Logistic regression"](np.log2(ratios), y)(np.log2(ratios[kinds["flat"]])).max(axis=1)
    print(f"Logistic regression gives {np.mean(sure > 0.5):.1%} of the flat genes a labelled class at over 0.5")


def with_labels(folder):
    draws.print_header("Data", "Fits that add a cluster", "New clusters with each class hidden")
    for name, n_draws in {"iris": 6, "wine": 6, "cell_cycle": 1, "dermatology": 1, "wdbc": 1}.items():
        X, truth = draws.load(name, folder)
        shares = (0.01, 0.05, 0.1, 0.3, 0.6)
        added = [
            n_new(X, draws.some_labels(truth, share, rng)) for share in shares for rng in draws.generators(n_draws)
        ]
        y = draws.some_labels(truth, 0.2, *draws.generators(1))
        hidden = [n_new(X, np.where(y == code, -1, y)) for code in np.unique(truth)]
        draws.print_row(name, f"{np.count_nonzero(added)} of {len(added)}", ", ".join(map(str, hidden)))


def without_labels(folder):
    (rng,) = draws.generators(1)
    cases = {
        "normal, 300 × 5": (rng.normal(size=(300, 5)), [0]),
        "uniform, 1,000 × 2": (rng.uniform(size=(1000, 2)), [0]),
        "log-normal, 1,000 × 5": (rng.lognormal(size=(1000, 5)), [0]),
        "normal, 40 × 3,000": (rng.normal(size=(40, 3000)), [0]),
        "coin flips, 300 × 10": (rng.random((300, 10)) < 0.5, [0]),
        "five-point answers, 300 × 6": (rng.integers(5, size=(300, 6)), [0]),
        "blobs, 1,000 × 8": make_blobs(1000, 8, centers=25, random_state=1000),
        "blobs, 150 × 200": make_blobs(150, 200, centers=5, center_box=(-1, 1), random_state=1000),
    }
    names = ["unequal", "nested", "iris", "wine", "cell_cycle", "dermatology", "wdbc"]
    draws.print_header("Data without labels", "Groups", "Found")
    for name, (X, truth) in (cases | {name: draws.load(name, folder) for name in names}).items():
        draws.print_row(name, len(set(truth)), n_new(X))


if __name__ == "__main__":
    folder = draws.data_folder(__doc__)
    warnings.simplefilter("ignore", LabelWarning)
    spospread(folder)
    with_labels(folder)
    without_labels(folder)
