"""The files that an analysis leaves. The workflow reads this to know them in advance."""

RESULT_FILES = (
    "memberships.csv",
    "centres.csv",
    "feature_weights.csv",
    "doubtful_labels.csv",
    "label_next.csv",
    "changes.csv",
    "model.npz",
    "findings.npz",
)
FIGURE_NAMES = ("map", "profiles", "centres", "features", "cluster_number", "side_information")
