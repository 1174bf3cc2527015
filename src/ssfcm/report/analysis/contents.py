"""The files that an analysis leaves. The workflow reads this to know them in advance."""

RESULT_FILES = (
    *("memberships.csv", "mixtures.csv", "groups.csv", "centres.csv", "feature_weights.csv"),
    *("classes.csv", "confusion.csv", "moved.csv"),
    *("markers.csv", "enrichment.csv", "associations.csv"),
    *("doubtful_labels.csv", "label_next.csv", "unmet_pairs.csv", "changes.csv"),
    *("survival.csv", "survival_curves.csv", "baseline.csv", "baseline.tex"),
    *("summary.json", "methods.txt", "model.npz", "findings.npz"),
)
FIGURE_NAMES = (
    *("map", "profiles", "centres", "features", "markers"),
    *("stability", "consensus", "cluster_number", "side_information", "survival"),
)
PREDICTION_FILES = (
    *("memberships.csv", "cohorts.csv", "markers.csv", "shared_markers.csv", "summary.json"),
    *("survival.csv", "survival_curves.csv", "baseline.csv", "baseline.tex"),
)
PREDICTION_FIGURES = ("cohorts", "markers", "survival")
MOST_CLUSTERS_SHOWN = 40
UNASSIGNED = "unassigned"  # the call of a row whose cluster cannot be relied on


def figures_of(has_survival: bool, names: tuple[str, ...] = FIGURE_NAMES) -> list[str]:
    return [name for name in names if has_survival or name != "survival"]
