"""Take each part out of GuidedFCM in turn: python -m tests.benchmarks.guided_ablation FOLDER"""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from tests.benchmarks import guided_draws as draws

NAMES = [*draws.LAI, "iris", "wine", "ionosphere", *draws.GENERATED]
N_DRAWS = {0.1: 6, 0.6: 3}
WITHOUT = {
    "arcsinh scaling (standardise only)": {"scaling.BEND": 1e6, "scaling.OTHER_CURVES": ()},
    "feature relevance": {"fitting.feature_relevance": lambda rows, _: np.ones(rows.shape[1])},
    "whitening (shrinkage 1)": {"tuning.SHRINKAGES": [0.999], "tuning.USUAL_SHRINKAGE": 0.999},
    "shrinkage (shrinkage 0)": {"tuning.SHRINKAGES": [0.001], "tuning.USUAL_SHRINKAGE": 0.001},
    "choice of shrinkage (always 0.5)": {"tuning.SHRINKAGES": [0.5]},
    "trial of equal weights": {"fitting.whitened_if_better": lambda _, space, guide, partition: (space, partition)},
    "choice of fuzzifier (t = 1)": {"tuning.SHARPNESSES": np.ones(1)},
    "unlabelled rows": {"sample.UNGUIDED_ROWS": 1e-9},
    "lower weight on unlabelled rows": {"sample.UNGUIDED_ROWS": np.inf},
    "cluster sizes": {
        "alternation.fit_sizes": lambda _, owners, guide: -np.log(len(owners) * np.bincount(owners)[owners])
    },
    "cluster radii": {"alternation.RADIUS_PRIOR": 1e9, "refinement.RADIUS_SLACK": 0.0},
    "heavy tails": {"sample.LEAST_TAIL": 1e4},
    "several prototypes": {"tuning.PROTOTYPE_OPTIONS": ((1, 1),)},
    "refinement": {"fitting.refine": lambda model, *_: (model, True)},
}


def scores(folder, replacements, names=NAMES):
    """Per fraction, (data sets, draws, accuracy and log-loss)."""
    with ExitStack() as stack:
        for name, value in replacements.items():
            stack.enter_context(patch(f"ssfcm.clustering.guided.{name}", value))
        return [
            np.array([draws.held_out_scores(draws.guided, *draws.load(name, folder), *cell) for name in names])
            for cell in N_DRAWS.items()
        ]


def main(folder):
    whole = scores(folder, {})
    print("Whole method, accuracy and log-loss:", *(part.mean(axis=(0, 1)).round(3) for part in whole))
    draws.print_header("Without", "Accuracy, 10%", "Accuracy, 60%", "Log-loss", "Largest loss")
    for part, replacements in WITHOUT.items():
        changes = [cut - full for cut, full in zip(scores(folder, replacements), whole, strict=True)]
        means = np.array([change.mean(axis=1) for change in changes])
        fraction, name = np.unravel_index(means[..., 0].argmin(), means.shape[:2])
        worst = f"{means[fraction, name, 0]:+.1f}, {NAMES[name]} at {list(N_DRAWS)[fraction]:.0%}"
        accuracies = (draws.mean_and_error(change[..., 0]) for change in changes)
        draws.print_row(part, *accuracies, f"{means[..., 1].mean():+.3f}", worst)


def shared_factor(folder):
    """None of NAMES needs nearly full whitening. This table does."""
    for part in ("nothing", "choice of shrinkage (always 0.5)", "trial of equal weights"):
        by_fraction = scores(folder, WITHOUT.get(part, {}), ["shared_factor"])
        accuracies = (f"{each[..., 0].mean():.1f}" for each in by_fraction)
        print(f"shared_factor, without {part}:", " / ".join(accuracies))


if __name__ == "__main__":
    folder = draws.data_folder(__doc__)
    main(folder)
    shared_factor(folder)
