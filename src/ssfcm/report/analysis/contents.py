"""The files that an analysis leaves. The workflow reads this to know them in advance."""

RESULT_FILES = (
    *("memberships.csv", "mixtures.csv", "groups.csv", "centres.csv", "feature_weights.csv"),
    *("classes.csv", "confusion.csv", "moved.csv"),
    *("markers.csv", "enrichment.csv", "associations.csv"),
    *("doubtful_labels.csv", "label_next.csv", "unmet_pairs.csv", "changes.csv"),
    *("summary.json", "methods.txt", "model.npz", "findings.npz"),
)
FIGURE_NAMES = (
    *("map", "profiles", "centres", "features", "markers"),
    *("stability", "cluster_number", "side_information"),
)
PREDICTION_FILES = ("memberships.csv", "cohorts.csv", "markers.csv", "shared_markers.csv", "summary.json")
PREDICTION_FIGURES = ("cohorts", "markers")
MOST_CLUSTERS_SHOWN = 24
UNASSIGNED = "unassigned"  # the call of a row whose cluster cannot be relied on
