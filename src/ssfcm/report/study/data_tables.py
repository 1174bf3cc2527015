"""The tables that describe a study's data, and what its metrics did to them."""

import pandas as pd

from ssfcm.report.common.blocks import Link, Row, Section, Table, fixed, numbers, percent
from ssfcm.report.study.contents import FAILURES_LOG
from ssfcm.report.study.findings import Findings, shown
from ssfcm.utils.errors import listing


def datasets_section(found: Findings) -> Section:
    """Table I of Lai et al., from the data as loaded."""
    about = found.about.loc[found.study.showing("datasets")]
    rows = [
        [row.title, *numbers(row.rows, row.features, row.classes, row.folds, f"{row.guess_accuracy:.1%}"), row.credit]
        for row in about.itertuples()
    ]
    header = ["Data set", *numbers("Rows", "Features", "Classes", "Folds", "Largest class"), "Source"]
    return Section("The data", [Table(header, [rows])])


def sums_by_draw(found: Findings) -> pd.DataFrame:
    """The sums of squares with their change factors (before ÷ after), and what the rule of thumb makes of them."""
    sums = found.tables["sums_of_squares"]
    factors = {kind: sums[f"{kind}_before"] / sums[f"{kind}_after"] for kind in ("same", "different")}
    return sums.assign(**factors, predicts_gain=factors["same"] > factors["different"])


def sums_by_method(found: Findings) -> pd.DataFrame:
    """Medians over the draws, with the mean gain."""
    grouped = sums_by_draw(found).groupby(["dataset", "method"], sort=False)
    medians = grouped.median().assign(gain=grouped["gain"].mean())
    return medians.assign(predicts_gain=medians["same"] > medians["different"])


def rule_of_thumb(sums: pd.DataFrame) -> tuple[int, int]:
    """How often the rule is right, out of the cases in which the metric changed the score at all."""
    changed = sums[sums["gain"].abs() > 1e-12]
    return int((changed["predicts_gain"] == (changed["gain"] > 0)).sum()), len(changed)


def sums_section(found: Findings) -> Section:
    """Table III of Lai et al."""
    title = "Sums of squared distances"
    if found.tables["sums_of_squares"].empty:
        return Section(title, ["No method with a learner has a result."])
    medians = sums_by_method(found)
    groups: list[list[Row]] = []
    for dataset, of_dataset in medians.groupby("dataset", sort=False):
        groups.append([])
        for (_, method), row in of_dataset.iterrows():
            cells = [
                fixed(row[kind + part], ".3g") for kind in ("same", "different") for part in ("_before", "_after", "")
            ]
            name = "" if groups[-1] else f"{found.title(str(dataset))}, {found.amount_in_words(row['amount'])}"
            verdict = "gain" if row["predicts_gain"] else "no gain"
            groups[-1].append(
                [name, found.label(method), *numbers(*cells), verdict, *numbers(shown(row["gain"], found.score, "+"))]
            )
    header = ["Data set", "Method", *numbers("S before", "S after", "S factor", "D before", "D after", "D factor")]
    (right, cases), (right_draws, draws) = rule_of_thumb(medians), rule_of_thumb(sums_by_draw(found))
    lead = (
        "Squared distances between training rows, summed over ordered pairs of the same (S) and of different (D) "
        "classes, before and after the metric. A factor is before ÷ after. Values are medians over the draws."
    )
    rule = (
        "Lai et al.'s rule of thumb expects a gain when the S factor exceeds the D factor. Where the score changed, "
        f"it is right for {right} of {cases} methods and data sets, and in {right_draws} of {draws} single draws."
    )
    return Section(title, [lead, Table([*header, "Rule expects", *numbers("Gain")], groups), rule])


def faults_table(found: Findings) -> Table:
    rows = [
        [found.title(dataset), found.label(method), status, *numbers(count), message]
        for dataset, method, status, count, message in found.tables["faults"].itertuples(index=False, name=None)
    ]
    return Table(["Data set", "Method", "Status", *numbers("Fits"), "First cause"], [rows], name="faults")


def cautions(found: Findings) -> list[str]:
    """What a reader must know before trusting the tables."""
    counts = found.tables["summary"][["n", "n_failed", "n_skipped", "n_not_converged"]].sum()
    total = counts[["n", "n_failed", "n_skipped"]].sum()
    notes = [
        f"The data set {name} is absent. It joins this study when the config lists its table under “datasets”."
        for name in found.study.absent_datasets
    ]
    if counts["n_failed"]:
        notes.append(
            f"{counts['n_failed']:,} of {total:,} fits failed. No mean or test includes them: see the last section."
        )
    if counts["n_skipped"]:
        notes.append(f"{counts['n_skipped']:,} of {total:,} fits were skipped: see the last section.")
    if counts["n_not_converged"]:
        stopped = f"{counts['n_not_converged']:,} of {total:,} fits"
        notes.append(f"{stopped} gave a convergence warning. They are scored as they stood; details.csv marks them.")
    notes += [*_noise_cautions(found), *_amount_cautions(found)]
    return [*notes, *_untold_cautions(found), *filter(None, found.about["warning"])]


def _noise_cautions(found: Findings) -> list[str]:
    table = found.tables["noise"]
    short = table[(table["applied"] - table["noise"]).abs() > table["noise"] / 4]
    cases = [
        f"{row.applied:.0%} in place of {percent(row.noise)} "
        f"on {found.title(row.dataset)} at {found.amount_in_words(row.amount)}"
        for row in short.itertuples()
    ]
    reason = "A whole number is made wrong, and each class keeps one true label."
    return [f"The noise that was applied is not what was asked for: {listing(cases, 4)}. {reason}"] if cases else []


def _amount_cautions(found: Findings) -> list[str]:
    """A class may have fewer rows than the labels that were asked for, and a table fewer pairs."""
    if found.study.unit == "fractions" or not found.recorded("mean_n_labels"):
        return []
    is_pairs = found.study.unit == "n_pairs"
    given = found.tables["summary"].groupby(["dataset", "amount"])["mean_n_pairs" if is_pairs else "mean_n_labels"]
    cases = []
    for (dataset, amount), total in given.max().items():
        n_classes, hidden = found.about.loc[dataset, "classes"], found.settings(dataset).hide_class
        each = total / (1 if is_pairs else n_classes - (n_classes // 2 if hidden == "half" else bool(hidden)))
        if 0 < each < 0.75 * amount:
            cases.append(f"{each:,.0f} in place of {found.amount_in_words(amount)} on {found.title(dataset)}")
    return [f"There are too few rows for some amounts: {listing(cases, 4)}."] if cases else []


def _untold_cautions(found: Findings) -> list[str]:
    """A user's own method may have been meant to learn from side information that its `fit` does not take."""
    if not found.recorded("mean_n_labels"):
        return []
    cells = found.tables["summary"].query("amount > 0")
    given = (
        cells.assign(told=cells["mean_n_labels"] + cells["mean_n_pairs"]).groupby("method", sort=False)["told"].max()
    )
    own = {name for dataset in found.datasets for name in found.methods(dataset, is_own=True)}
    untold = [found.label(name) for name in given.index[given == 0] if name in own]
    return [f"No label or pair of this study reaches the fit of {listing(untold)}."] if untold else []


def _applied_noise(found: Findings, dataset: str) -> str:
    """At each level, the share that was made wrong, or its range over the amounts."""
    asked = found.settings(dataset).noise
    applied = found.tables["noise"].query("dataset == @dataset").dropna().groupby("noise")["applied"]
    spans = [
        " to ".join(dict.fromkeys(f"{share:.0%}" for share in (shares.min(), shares.max()))) for _, shares in applied
    ]
    return "none" if asked == [0] else ", ".join(spans) or f"{percent(asked[0])} asked for"


def method_section(found: Findings) -> Section:
    rows: list[Row] = []
    for dataset in found.datasets:
        settings = found.settings(dataset)
        scalings = {method.clusterer.scaling for method in settings.methods.values()} - {"none"}
        scaled = [found.label(name) for name, method in settings.methods.items() if method.clusterer.scaling != "none"]
        scaling = settings.scaling + f"; {' or '.join(sorted(scalings))} for {listing(scaled, 4)}" * bool(scaled)
        sampler = settings.sampler if isinstance(settings.sampler, str) else settings.sampler.class_path
        told = settings.side_information + f" ({sampler})" * (sampler != "random")
        cells = [settings.repeats, settings.folds, told, scaling, settings.hide_class, _applied_noise(found, dataset)]
        rows.append(
            [found.title(dataset), *(str(cell or "none") for cell in cells), str(settings.n_clusters or "one a class")]
        )
    header = ["Data set", "Repeats", "Folds", "Given", "Scaling", "Hidden class", "Share wrong", "Clusters"]
    versions = ", ".join(f"{name} {version}" for name, version in found.versions.items())
    note = f"Seed {found.study.seed}; {versions}. provenance.yaml has the resolved settings and the checksums."
    if found.recorded("mean_n_labels") and any(found.settings(dataset).folds is None for dataset in found.datasets):
        note += " Without folds a method's fitted answer (`labels_`) is scored, and `predict` only if it has none."
    read = [f"{row.title}: {' '.join(row.notes)}" for row in found.about.itertuples() if row.notes]
    faults: list[str | Link | Table] = []
    if not found.tables["faults"].empty:
        faults = ["Fits without a score:", faults_table(found)]
    if found.tables["summary"]["n_failed"].any():
        faults.append(Link("The traceback of each failure is in the log,", FAILURES_LOG))
    return Section(
        "How this was run", [Table(header, [rows], note, name="settings"), *read, *faults], is_folded=not faults
    )
