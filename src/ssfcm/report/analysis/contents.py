"""The files that an analysis leaves. The workflow reads this to know them in advance."""

RESULT_FILES = (
    *("memberships.csv", "mixtures.csv", "groups.csv", "centres.csv", "feature_weights.csv"),
    *("markers.csv", "enrichment.csv", "associations.csv"),
    *("doubtful_labels.csv", "label_next.csv", "unmet_pairs.csv", "changes.csv"),
    *("summary.json", "methods.txt", "model.npz", "findings.npz"),
)
FIGURE_NAMES = (
    *("map", "profiles", "centres", "features", "markers"),
    *("stability", "cluster_number", "side_information"),
)
MOST_CLUSTERS_SHOWN = 24
