"""The tables of a study's scores and tests."""

from collections import defaultdict

import pandas as pd

from ssfcm.model_selection.scores import SCORES
from ssfcm.model_selection.significance import LEVEL
from ssfcm.report.common.blocks import Number, Row, Section, Table, fixed, numbers, p_value, percent
from ssfcm.report.study.contents import ranked_conditions
from ssfcm.report.study.findings import Findings, best_of, score_label, shown
from ssfcm.report.study.titles import description

MARKS = (
    "Bold: the best in its column. Italic: better than the baseline. Underlined: beyond chance, by the test that the "
    f"answer rests on (corrected resampled t-test after Holm's adjustment, p < {LEVEL})."
)


def by_amounts(found: Findings, datasets: list[str]) -> dict[tuple[float, ...], list[str]]:
    """The data sets that can share a table."""
    groups = defaultdict(list)
    for dataset in datasets:
        groups[tuple(found.settings(dataset).amounts)].append(dataset)
    return groups


def scores_section(found: Findings) -> Section:
    """The form of Table II of Lai et al., with the other scores folded away beneath."""
    recorded = filter(found.recorded, [*SCORES, "assigned_share", "assigned_error", f"unlabelled_{found.score}"])
    tables = []
    for score in dict.fromkeys([found.score, *recorded]):
        for amounts, datasets in by_amounts(found, found.datasets).items():
            header = ["Data set", "Method", *numbers(*map(found.amount, amounts))]
            groups = [_score_rows(found, dataset, score) for dataset in datasets]
            if score == found.score:
                tables.append(Table(header, groups, _note(found, datasets)))
            else:
                share = f", {found.amount_in_words(amounts[0])}" if len(amounts) == 1 else ""
                tables.append(Table(header, groups, summary=score_label(score) + share, name=f"scores-{score}"))
    lead = f"{score_label(found.score)} as mean ± standard deviation, by {found.amount_title().lower()}."
    if found.study.sweeps_noise:
        lead += " These are at the lowest noise."
    if found.recorded("accuracy") and any(0 in found.settings(dataset).amounts for dataset in found.datasets):
        lead += " At 0 no label names a cluster, so the clusters are matched to the true classes, which flatters them."
    return Section("Scores", [lead, *tables])


def methods_section(found: Findings) -> Section:
    methods = dict.fromkeys(method for dataset in found.datasets for method in found.methods(dataset))
    rows = [
        [found.label(name), name, "From your config." if found.is_own(name) else description(name)] for name in methods
    ]
    return Section(
        "The methods", [Table(["Method", "In the config and CSV files", "What it does"], [rows])], is_folded=True
    )


def paper_section(found: Findings) -> Section:
    """Data sets by methods, as papers print them: a table for each noise and amount."""
    summary, ranks = found.tables["summary"], found.tables["ranks"]
    tables: list[Table] = []
    # The largest amount at the lowest noise comes first, and stays unfolded.
    for noise, amount in sorted(ranked_conditions(found.study), key=lambda condition: (condition[0], -condition[1])):
        datasets, methods = found.study.rankings()[noise, amount]
        cells = summary[(summary["amount"] == amount) & ((summary["noise"] == noise) | (not found.study.sweeps_noise))]
        means = cells.pivot(index="dataset", columns="method", values=found.score).loc[datasets, methods].astype(float)
        mean_ranks = ranks[(ranks["amount"] == amount) & (ranks["noise"] == noise)].set_index("method")["mean_rank"]
        failed = _failed(cells).pivot(index="dataset", columns="method", values="failed")
        rows = [_marked_row(found.title(name), means.loc[name], found.score, failed.loc[name]) for name in datasets]
        last: list[Row] = [_marked_row("Mean", means.mean(skipna=False), found.score, failed.any())]
        last.append(["Mean rank", *numbers(*(fixed(rank, ".2f") for rank in mean_ranks.reindex(methods)))])
        title = f"{score_label(found.score)} at {found.condition(noise, amount)}"
        name = f"by-dataset-{amount:g}" + f"-noise{noise:g}" * found.study.sweeps_noise
        header = ["Data set", *numbers(*map(found.label, methods))]
        tables.append(Table(header, [rows, last], "" if tables else f"{title}.", title if tables else "", name))
    return Section("Data sets by methods", ["Bold is the best in its row.", *tables], is_folded=True)


def noise_table(found: Findings) -> Table:
    """The mean over the data sets, for the methods and conditions that all of them have."""
    cells = _failed(found.tables["summary"]).astype({found.score: float})
    grouped = cells.groupby(["amount", "method", "noise"], sort=False)
    is_shared = grouped.size() == len(found.datasets)
    means = grouped[found.score].agg(lambda scores: scores.mean(skipna=False))[is_shared]
    failed, levels = grouped["failed"].any(), sorted(means.index.unique("noise"))
    groups = []
    for amount, of_amount in means.groupby("amount"):
        table = of_amount.droplevel("amount").unstack("noise").reindex(columns=levels)
        groups.append(list[Row]())
        for method in of_amount.index.unique("method"):
            row = [_mean(table[at], method, found.score, failed.get((amount, method, at), False)) for at in levels]
            groups[-1].append([found.amount(amount) * (not groups[-1]), found.label(method), *row])
    header = [found.amount_title(), "Method", *numbers(*(f"{percent(noise)} wrong" for noise in levels))]
    return Table(
        header,
        groups,
        f"{score_label(found.score)} as a mean over the data sets, by the noise that was asked for.",
        name="noise",
    )


def _failed(summary: pd.DataFrame) -> pd.DataFrame:
    return summary.assign(failed=(summary["n"] == 0) & (summary["n_failed"] > 0))


def _mean(values: pd.Series, method: str, score: str, has_failed: bool) -> Number:
    if has_failed:
        return Number("failed")
    return Number(shown(values[method], score), "best" * bool(values[method] == best_of(values, score)))


def _marked_row(name: str, values: pd.Series, score: str, failed: pd.Series) -> Row:
    return [name, *(_mean(values, method, score, bool(failed[method])) for method in values.index)]


def _note(found: Findings, datasets: list[str]) -> str:
    note = MARKS
    if any(len(found.baselines(dataset)) > 1 for dataset in datasets):
        note += " Of several baselines, a method meets its own clusterer, or else the first with its kind of start."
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
    for method in means if score == found.score else means.dropna(axis=1, how="all"):
        tests = found.tests(dataset, method) if score == found.score else None
        cells = []
        for amount, mean in means[method].items():
            cell = found.summary.loc[(dataset, method, amount)]
            text = shown(mean, score) + f" ± {shown(cell[f'{score}_sd'], score)}" * bool(cell["n"] > 1 and mean == mean)
            marks = ["best"] * bool(mean == best_of(means.loc[amount], score))
            if tests is not None:
                marks += significance_marks(tests.loc[amount])
            if cell["n_failed"]:
                text += f" ({cell['n_failed']:.0f} failed)"
            cells.append(Number(text, " ".join(marks)))
        name = found.label(method) + " ‡" * _is_cancelled(found, dataset, method)
        name += " (baseline)" * (method in found.baselines(dataset))
        rows.append(["" if rows else found.title(dataset), name, *cells])
    if f"guess_{score}" not in found.about:
        return rows
    guess = Number(shown(found.about.loc[dataset, f"guess_{score}"], score), "faint")
    return [*rows, ["", "guess the largest class", *[guess] * len(means)]]


def significance_marks(test: pd.Series) -> list[str]:
    passed = {
        "better": SCORES[test["score"]].sign * test["difference"] > 1e-12,
        "significant": test["verdict"] == "better",
    }
    return [mark for mark, holds in passed.items() if holds]


def tests_section(found: Findings) -> Section:
    header = ["Method", "Baseline", *numbers(found.amount_title(), "Difference", "Cliff's delta"), "Verdict"]
    header += numbers("p better", "p worse", "Mann-Whitney better", "Mann-Whitney worse")
    tables = []
    for dataset, rows in found.at_lowest_noise("comparison").groupby("dataset", sort=False):
        pairs = rows.groupby(["method", "baseline"], sort=False)
        groups = [[_test_row(found, test) for _, test in of_pair.iterrows()] for _, of_pair in pairs]
        tables.append(Table(header, groups, summary=found.title(str(dataset)), name=f"tests-{dataset}"))
    lead = (
        "Each one-tailed test asks whether the method is better or worse than a baseline. These tables also have "
        "the baseline's other scales, and each learner's clusterer alone. The verdict and the "
        "headline rest on the first two p-values: the corrected resampled t-test (Nadeau and Bengio 2003), which "
        "allows for the rows that folds share, after Holm's adjustment for all the tests of one data set and baseline. "
        "Mann-Whitney is the test of Lai et al., which does neither. Cliff's delta is the effect size, from -1 (always "
        "worse) to +1 (always better). comparison.csv has every row, at every level of noise."
    )
    return Section("Tests", [lead, *tables] if tables else [], is_folded=True)


def _test_row(found: Findings, test: pd.Series) -> Row:
    effects = (
        found.amount(test["amount"]),
        shown(test["difference"], found.score, "+"),
        fixed(test["cliffs_delta"], "+.2f"),
    )
    p_values = test[["p_holm", "p_holm_worse", "p_mann_whitney", "p_mann_whitney_worse"]].astype(float)
    verdict = test["verdict"].replace("maybe", "may be").replace("_", " ")
    names = found.label(test["method"]), found.label(test["baseline"])
    return [*names, *numbers(*effects), verdict, *numbers(*map(p_value, p_values))]


def overall_section(found: Findings) -> Section:
    """Means over the data sets, for the methods that ran on all of them."""
    lead = (
        "Each data set counts once. Bold is the best in its column. A mean that lacks some data sets says how many it "
        "has, and cannot be the best."
    )
    blocks: list[str | Table] = [lead]
    columns = [found.score, "hidden_f1", "log_loss", "brier", "assigned_share", "assigned_error"]
    labels = {column: score_label(column) for column in filter(found.recorded, columns)}
    for amounts, datasets in by_amounts(found, found.study.showing("overall")).items():
        groups = [_overall_rows(found, datasets, column, label) for column, label in labels.items()]
        blocks.append(Table(["", "Method", *numbers(*map(found.amount, amounts))], [rows for rows in groups if rows]))
    return Section("Mean over the data sets", blocks)


def _overall_rows(found: Findings, datasets: list[str], column: str, label: str) -> list[Row]:
    methods = [name for name in found.methods(datasets[0]) if all(name in found.methods(other) for other in datasets)]
    by_dataset = {name: pd.DataFrame([found.means(dataset, name, column) for dataset in datasets]) for name in methods}
    means = pd.DataFrame({name: scores.mean() for name, scores in by_dataset.items()})
    counts = pd.DataFrame({name: scores.count() for name, scores in by_dataset.items()})
    complete = means[counts == len(datasets)]
    best = complete.apply(best_of, axis=1, score=column)
    rows: list[Row] = []
    for method in means if column == found.score else means.dropna(axis=1, how="all"):
        cells = []
        for amount, mean in means[method].items():
            count = counts.loc[amount, method]
            if not count and any(found.means(dataset, method, "n_failed")[amount] for dataset in datasets):
                cells.append(Number("failed"))
                continue
            text = shown(mean, column) + (f" ({count} of {len(datasets)})" if 0 < count < len(datasets) else "")
            cells.append(Number(text, "best" if complete.loc[amount, method] == best[amount] else ""))
        rows.append(["" if rows else label, found.label(method), *cells])
    return rows


def distance_means(found: Findings, dataset: str) -> dict[str, float]:
    """The score of ssFCM alone under each distance, averaged over the amounts."""
    alone = found.methods(dataset, clusterer_kind="ssfcm", learner_kind="")
    return {found.facts(dataset, method).distance: found.means(dataset, method).mean() for method in reversed(alone)}


def distances_section(found: Findings) -> Section:
    means = {dataset: distance_means(found, dataset) for dataset in found.study.showing("distances")}
    distances = sorted({distance for scores in means.values() for distance in scores})
    rows = [
        [found.title(dataset)]
        + [
            Number(
                shown(scores[name], found.score), "best" * bool(scores[name] == best_of(pd.Series(scores), found.score))
            )
            if name in scores
            else Number("–")
            for name in distances
        ]
        for dataset, scores in means.items()
    ]
    lead = f"{score_label(found.score)} of ssFCM with no learned metric, averaged over the amounts of labels."
    return Section("ssFCM's distances", [lead, Table(["Data set", *numbers(*distances)], [rows])])
