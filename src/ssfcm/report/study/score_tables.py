"""The tables of a study's scores and tests."""

from collections import defaultdict

import pandas as pd

from ssfcm.evaluation.significance import LEVEL
from ssfcm.report.study.blocks import Number, Row, Section, Table, fixed, numbers, p_value, percent
from ssfcm.report.study.contents import showing
from ssfcm.report.study.findings import SCORE_NAMES, Findings, score_label, shown

MARKS = (
    "Bold: the best in its column. Italic: above its baseline. Underlined: significantly so in the one-tailed "
    f"Mann-Whitney test (p < {LEVEL}). †: also in the corrected resampled t-test after Holm's adjustment."
)


def by_fractions(found: Findings, datasets: list[str]) -> dict[tuple[float, ...], list[str]]:
    """The data sets that can share a table."""
    groups = defaultdict(list)
    for dataset in datasets:
        groups[tuple(found.settings(dataset)["fractions"])].append(dataset)
    return groups


def scores_section(found: Findings) -> Section:
    """The form of Table II of Lai et al., with the other scores folded away beneath."""
    defined = [score for score in SCORE_NAMES if score != found.score and found.summary[score].notna().any()]
    tables = []
    for score in [found.score, *defined]:
        for fractions, datasets in by_fractions(found, found.datasets).items():
            header = ["Data set", "Method", *numbers(*map(percent, fractions))]
            groups = [_score_rows(found, dataset, score) for dataset in datasets]
            note = _note(found, datasets) if score == found.score else ""
            summary = "" if score == found.score else score_label(score)
            tables.append(
                Table(
                    header,
                    groups,
                    note,
                    summary + (f", {percent(fractions[0])}" * (len(fractions) == 1) if summary else ""),
                )
            )
    lead = f"{score_label(found.score)} as mean ± standard deviation, by the share of rows with side information."
    return Section("Scores", [lead, *tables])


def _note(found: Findings, datasets: list[str]) -> str:
    note = MARKS
    if any(len(found.settings(dataset)["compare_to"]) > 1 for dataset in datasets):
        note += " A method's baseline is its clusterer alone or, failing that, the first with the same kind of start."
    if any(_is_cancelled(found, dataset, method) for dataset in datasets for method in found.methods(dataset)):
        note += (
            " ‡: the Mahalanobis distance undoes any invertible metric, so a change here can come only from lost rank."
        )
    return note


def _is_cancelled(found: Findings, dataset: str, method: str) -> bool:
    tests = found.tests(dataset, method)
    return tests is not None and bool(tests["metric_cancelled"].any())


def _score_rows(found: Findings, dataset: str, score: str) -> list[Row]:
    means = pd.DataFrame({method: found.means(dataset, method, score) for method in found.methods(dataset)})
    rows: list[Row] = []
    for method in means:
        tests = found.tests(dataset, method) if score == found.score else None
        cells = []
        for fraction, mean in means[method].items():
            cell = found.summary.loc[(dataset, method, fraction)]
            text = shown(mean, score) + f" ± {shown(cell[f'{score}_sd'], score)}" * bool(cell["n"] > 1)
            marks = ["best"] * bool(mean == means.loc[fraction].max())
            if tests is not None:
                marks += significance_marks(tests.loc[fraction])
            if cell["n_failed"]:
                text += f" ({cell['n_failed']:.0f} failed)"
            cells.append(Number(text, " ".join(marks)))
        name = method + " ‡" * _is_cancelled(found, dataset, method)
        name += " (baseline)" * (found.baseline(dataset, method) is None)
        rows.append(["" if rows else found.title(dataset), name, *cells])
    guess = Number(shown(found.about.loc[dataset, f"guess_{score}"], score), "faint")
    return [*rows, ["", "guess the largest class", *[guess] * len(means)]]


def significance_marks(test: pd.Series) -> list[str]:
    passed = {
        "better": test["difference"] > 1e-12,
        "significant": test["p_mann_whitney"] < LEVEL,
        "corrected": test["p_holm"] < LEVEL,
    }
    return [mark for mark, holds in passed.items() if holds]


def tests_section(found: Findings) -> Section:
    header = ["Method", "Baseline"]
    measures = numbers("Share", "Difference", "Cliff's delta", "p, Mann-Whitney", "p, corrected", "p, Holm")
    tables = []
    for dataset, rows in found.tables["comparison"].groupby("dataset", sort=False):
        groups = [
            [
                [row.method, row.baseline]
                + numbers(
                    percent(row.fraction), shown(row.difference, found.score, "+"), fixed(row.cliffs_delta, "+.2f")
                )
                + numbers(*map(p_value, (row.p_mann_whitney, row.p_corrected, row.p_holm)))
                for row in of_pair.itertuples()
            ]
            for _, of_pair in rows.groupby(["method", "baseline"], sort=False)
        ]
        tables.append(Table([*header, *measures], groups, summary=found.title(str(dataset))))
    lead = (
        "Each test is one-tailed: is the method above the baseline? The corrected test (Nadeau and Bengio 2003) allows "
        "for the rows that folds share, and Holm's adjustment for all the tests of one data set and baseline. Cliff's "
        "delta is the effect size, from -1 (always below) to +1 (always above). comparison.csv has every row."
    )
    return Section("Tests", [lead, *tables] if tables else ["With one method there is nothing to test."])


def overall_section(found: Findings) -> Section:
    """Means over the data sets, for the methods that ran on all of them."""
    blocks: list[str | Table] = ["Each data set counts once. Bold is the best in its column."]
    for fractions, datasets in by_fractions(found, showing(found.study, "overall")).items():
        methods = [m for m in found.methods(datasets[0]) if all(m in found.methods(other) for other in datasets)]
        labels = {found.score: score_label(found.score), "hidden_f1": "F1 of the hidden class", "log_loss": "Log-loss"}
        groups = []
        for column, label in labels.items():
            by_method = {
                m: sum(found.means(dataset, m, column) for dataset in datasets) / len(datasets) for m in methods
            }
            means = pd.DataFrame(by_method).dropna(axis=1, how="all")
            best = means.min(axis=1) if column == "log_loss" else means.max(axis=1)
            groups.append(
                [
                    [label * (index == 0), method]
                    + [
                        Number(shown(mean, column), "best" * bool(mean == best[at]))
                        for at, mean in means[method].items()
                    ]
                    for index, method in enumerate(means)
                ]
            )
        blocks.append(Table(["", "Method", *numbers(*map(percent, fractions))], [rows for rows in groups if rows]))
    return Section("Mean over the data sets", blocks)


def distance_means(found: Findings, dataset: str) -> dict[str, float]:
    """The score of ssFCM alone under each distance, averaged over the fractions."""
    alone = found.methods(dataset, clusterer_kind="ssfcm", learner_kind="")
    return {found.facts(dataset, method)["distance"]: found.means(dataset, method).mean() for method in reversed(alone)}


def distances_section(found: Findings) -> Section:
    means = {dataset: distance_means(found, dataset) for dataset in showing(found.study, "distances")}
    distances = sorted({distance for scores in means.values() for distance in scores})
    rows = [
        [found.title(dataset)]
        + [
            Number(shown(scores[name], found.score), "best" * bool(scores[name] == max(scores.values())))
            if name in scores
            else Number("–")
            for name in distances
        ]
        for dataset, scores in means.items()
    ]
    lead = f"{score_label(found.score)} of ssFCM with no learned metric, averaged over the shares of labelled rows."
    return Section("ssFCM's distances", [lead, Table(["Data set", *numbers(*distances)], [rows])])
