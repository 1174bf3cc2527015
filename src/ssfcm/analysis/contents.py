"""The files of a result. It imports nothing, since the workflow reads it to know them in advance."""

from collections.abc import Sequence

FORMS = ("check_next.csv", "checked.csv")  # for the user to fill in or correct, and to give back as labels
_OF_PATIENTS = ("survival.csv", "survival_curves.csv", "baseline.csv", "baseline.tex")
RESULT_FILES = (
    *("memberships.csv", "mixtures.csv", "groups.csv", "centres.csv", "feature_weights.csv"),
    *("classes.csv", "confusion.csv", "moved.csv", *FORMS),
    *("markers.csv", "marker_signs.csv", "enrichment.csv", "associations.csv"),
    *("abundance.csv", "abundance_tests.csv"),
    *("doubtful_labels.csv", "label_next.csv", "unmet_pairs.csv", "changes.csv", *_OF_PATIENTS),
    *("summary.json", "methods.txt", "model.npz", "findings.npz"),
)
PREDICTION_FILES = (
    *("memberships.csv", "cohorts.csv", "markers.csv", "shared_markers.csv"),
    *("summary.json", *_OF_PATIENTS),
)
# What tells each kind of folder, in any release.
RESULT_MARKS, PREDICTION_MARKS = ("model.npz", "findings.npz"), ("cohorts.csv", "shared_markers.csv")
FIGURE_NAMES = (
    *("map", "profiles", "centres", "features", "markers", "dots"),
    *("stability", "consensus", "cluster_number", "side_information", "survival", "abundance", "moved"),
)
PREDICTION_FIGURES = ("cohorts", "markers", "survival")
SUMMARY_VERSION = 1
MOST_CLUSTERS_SHOWN = 40
UNASSIGNED = "unassigned"  # the call of a row whose cluster cannot be relied on


def figures_of(has_survival: bool, names: tuple[str, ...] = FIGURE_NAMES) -> list[str]:
    return [name for name in names if has_survival or name != "survival"]


def report_files(formats: Sequence[str], has_survival: bool, is_prediction: bool = False) -> list[str]:
    figures = figures_of(has_survival, PREDICTION_FIGURES if is_prediction else FIGURE_NAMES)
    return ["report.html", "answer.txt", *(f"figures/{name}.{end}" for name in figures for end in (*formats, "csv"))]
