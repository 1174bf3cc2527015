"""The options of an analysis, and the names of the files that it leaves."""

from ssfcm.config.table import FILE, TABLE_OPTIONS, TEXT, Option, schema_of, whole

COUNT_OR_AUTO = {"anyOf": [whole(2), {"const": "auto"}]}

PAIRS = Option("pairs", FILE, "FILE", "Pairs in a file, one a line: id, id, must or cannot.")
FIT_OPTIONS = (
    Option("clusters", COUNT_OR_AUTO, "N|auto", "The number of clusters.", "auto"),
    Option("method", TEXT, "NAME", "The method, as [learner+]clusterer.", "guided"),
    Option("seed", {**whole(0), "maximum": 2**32 - 1}, "N", "The seed of every random draw.", 0),
    Option("folds", whole(0), "N", "Folds for testing whether the labels and pairs helped; 0 skips the test.", 5),
)
ANALYSIS_OPTIONS = (*TABLE_OPTIONS, PAIRS, *FIT_OPTIONS)
ANALYSIS_SCHEMA = schema_of(ANALYSIS_OPTIONS)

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
