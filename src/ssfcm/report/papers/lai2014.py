"""A study beside Lai, Garibaldi and Reps 2014: their numbers, and a verdict on each of their claims."""

from collections import Counter

import pandas as pd

from ssfcm.model_selection.significance import LEVEL
from ssfcm.report.common.blocks import Number, Row, Section, Table, fixed, in_words, numbers, percent
from ssfcm.report.papers.claims import Claim, claims_table, sizes_table
from ssfcm.report.study.data_tables import rule_of_thumb, sums_by_method
from ssfcm.report.study.findings import Findings
from ssfcm.report.study.score_tables import MARKS, distance_means, significance_marks

_LEARNERS = ("gdml", "lmnn", "mcml", "nca")
_PAPER_SOLVERS = {"gdml": "ssfcm.learners.paper.PaperGDML", "mcml": "ssfcm.learners.paper.PaperMCML"}
_GAINS_IN_PAPER = ("arrhythmia", "cardiotocography", "yeast", "wdbc", "dermatology")


class _Cells:
    """The study's methods that stand for the rows of the paper's Table II."""

    def __init__(self, found: Findings, section: str) -> None:
        self.found = found
        table = found.published("lai2014_accuracy")
        self.table = table[
            table["dataset"].isin(found.study.showing(section) if found.study.unit == "fractions" else [])
        ]
        self.distance = dict(zip(self.table["dataset"], self.table["distance"], strict=True))
        self.methods: dict[str, dict[str, str]] = {dataset: {} for dataset in self.distance}
        for dataset, learner in self.table[["dataset", "learner"]].drop_duplicates().itertuples(index=False):
            kind = "" if learner == "none" else learner
            for method in found.methods(dataset, learner_kind=kind, distance=self.distance[dataset])[:1]:
                self.methods[dataset][learner] = method

    def with_papers_solver(self, dataset: str, learner: str) -> str | None:
        """The method that stands for the same row, with the solver that Lai et al. used."""
        for name in self.found.methods(dataset, distance=self.distance[dataset]):
            step = self.found.settings(dataset).methods[name].learner
            if step is not None and not step.shrink and step.class_path == _PAPER_SOLVERS.get(learner):
                return name
        return None

    def tests(self, dataset: str) -> dict[str, pd.DataFrame]:
        """Each learner's tests against ssFCM alone."""
        methods = self.methods[dataset]
        alone = methods.get("none")
        compared = [
            name for name in _LEARNERS if name in methods and self.found.baseline(dataset, methods[name]) == alone
        ]
        return {name: tests for name in compared if (tests := self.found.tests(dataset, methods[name])) is not None}

    def gaining(self, test: str = "p_mann_whitney") -> dict[str, list[str]]:
        """For each data set with tests, the learners that gain significantly at some fraction."""
        tested = {dataset: tests for dataset in self.methods if (tests := self.tests(dataset))}
        return {name: [k for k, rows in tests.items() if (rows[test] < LEVEL).any()] for name, tests in tested.items()}

    def best_learner(self, dataset: str) -> str:
        tests = self.tests(dataset)
        return max(tests, key=lambda learner: tests[learner]["mean"].mean())

    def titles(self, datasets: list[str]) -> str:
        return in_words([self.found.title(dataset) for dataset in datasets])


def lai_section(found: Findings) -> Section:
    cells = _Cells(found, "lai2014")
    claims = [*_claims_on_gains(cells), *_claims_on_learners(cells), *_claims_on_geometry(cells)]
    note = "“Significant” is the paper's test: one-tailed Mann-Whitney, p < 0.05, at one fraction or more."
    tables = [_accuracy_table(cells), _gaps_table(cells), _sums_table(cells), sizes_table(found, "lai2014")]
    return Section("Beside Lai, Garibaldi and Reps 2014", [claims_table(claims, note), *tables])


def _claims_on_gains(cells: _Cells) -> list[Claim]:
    gaining, corrected = cells.gaining(), cells.gaining("p_holm")
    with_gain = [dataset for dataset, learners in gaining.items() if learners]
    first_gain = {
        dataset: min(
            rows.index[rows["p_mann_whitney"] < LEVEL].min()
            for k, rows in cells.tests(dataset).items()
            if k in gaining[dataset]
        )
        for dataset in with_gain
    }
    late = [dataset for dataset in ("wdbc", "dermatology") if dataset in gaining]
    no_gain = [dataset for dataset in ("wobc", "pima") if dataset in gaining]

    def outcome(dataset: str) -> str:
        gain = f"first gain at {percent(first_gain[dataset])}" if dataset in first_gain else "no significant gain"
        return f"{cells.found.title(dataset)}: {gain}."

    return [
        Claim(
            "A learned metric gives significant gains on five data sets: Arrhythmia, Cardiotocography, Yeast, WDBC "
            "and Dermatology.",
            [dataset in with_gain for dataset in _GAINS_IN_PAPER if dataset in gaining],
            f"Significant gains on {len(with_gain)} of {len(gaining)}: {cells.titles(with_gain)}. "
            f"With the corrected test: {cells.titles([dataset for dataset in corrected if corrected[dataset]])}.",
        ),
        Claim(
            "There is no significant gain on WOBC or Pima.",
            [dataset not in with_gain for dataset in no_gain],
            " ".join(map(outcome, no_gain)),
        ),
        Claim(
            "On WDBC and Dermatology, gains come once 20% of the rows or more are labelled.",
            [first_gain.get(dataset, 0) >= 0.2 for dataset in late],
            " ".join(map(outcome, late)),
        ),
        Claim(
            "Every learner does harm on NTBC.",
            [
                bool((rows["difference"] < 0).all())
                for rows in (cells.tests("ntbc") if "ntbc" in gaining else {}).values()
            ],
            outcome("ntbc") if "ntbc" in gaining else "",
        ),
    ]


def _claims_on_learners(cells: _Cells) -> list[Claim]:
    gaining = cells.gaining()
    often = Counter(learner for learners in gaining.values() for learner in learners)
    best = {dataset: cells.best_learner(dataset) for dataset in gaining}
    top = Counter(learner for dataset, learner in best.items() if learner in gaining[dataset])
    mcml_sets = [dataset for dataset in ("yeast", "dermatology") if dataset in best]

    def tally(counts: Counter[str]) -> str:
        return ", ".join(f"{learner.upper()} {counts[learner]}" for learner in _LEARNERS)

    return [
        Claim(
            "LMNN gains significantly on more data sets than any other learner.",
            [all(often["lmnn"] > often[other] for other in _LEARNERS if other != "lmnn")] if gaining else [],
            f"Data sets with a significant gain: {tally(often)}.",
        ),
        Claim(
            "GDML gives the highest significant gain on three data sets.",
            [top["gdml"] >= 3] if len(gaining) >= 3 else [],
            f"Data sets on which a learner gains and has the highest mean: {tally(top)}.",
        ),
        Claim(
            "MCML is the best learner on Yeast and Dermatology.",
            [best[dataset] == "mcml" for dataset in mcml_sets],
            " ".join(f"{cells.found.title(dataset)}: {best[dataset].upper()} is." for dataset in mcml_sets),
        ),
    ]


def _paper_sums(cells: _Cells) -> pd.DataFrame:
    if cells.found.tables["sums_of_squares"].empty:
        return pd.DataFrame({"gain": [], "predicts_gain": []})
    sums = sums_by_method(cells.found)
    return sums[[method in cells.methods.get(dataset, {}).values() for dataset, method in sums.index]]


def _claims_on_geometry(cells: _Cells) -> list[Claim]:
    found = cells.found
    means = {dataset: scores for dataset in cells.distance if len(scores := distance_means(found, dataset)) > 1}
    best = {dataset: max(scores, key=scores.__getitem__) for dataset, scores in means.items()}
    others = [f"{found.title(name)} ({best[name]})" for name in best if best[name] != cells.distance[name]]
    sums = _paper_sums(cells)
    right, cases = rule_of_thumb(sums)
    return [
        Claim(
            "The distance chosen for each data set is the best of the three for ssFCM alone.",
            [best[dataset] == cells.distance[dataset] for dataset in best],
            f"It is on {len(best) - len(others)} of {len(best)}. Another is better on: {in_words(others)}.",
        ),
        Claim(
            "The learners mostly shrink same-class distances by more than different-class ones.",
            [bool(sums["predicts_gain"].mean() > 0.5)] if len(sums) else [],
            f"They do in {sums['predicts_gain'].sum():.0f} of {len(sums)} cases of learner and data set.",
        ),
        Claim(
            "Comparing those two factors usually tells whether a learner will help.",
            [right > cases / 2] if cases else [],
            f"The rule is right in {right} of the {cases} cases in which accuracy changed. "
            f"Always expecting a gain would be right in {(sums['gain'] > 1e-12).sum()}.",
        ),
    ]


def _accuracy_table(cells: _Cells) -> Table:
    found, fractions = cells.found, sorted(cells.table["fraction"].unique())
    published = cells.table.set_index(["dataset", "learner", "fraction"])["accuracy_percent"]
    groups: list[list[Row]] = []
    for dataset, methods in cells.methods.items():
        ours = pd.DataFrame({name: found.means(dataset, method, "accuracy") for name, method in methods.items()})
        ours, tests = 100 * ours.reindex(fractions), cells.tests(dataset)
        groups.append([])
        for learner in methods:
            row: list[str | Number] = ["" if groups[-1] else f"{found.title(dataset)}, {cells.distance[dataset]}"]
            row.append("ssFCM alone" if learner == "none" else learner.upper())
            for fraction, mean in ours[learner].items():
                marks = ["best"] * bool(mean == ours.loc[fraction].max())
                if learner in tests and fraction in tests[learner].index:
                    test = tests[learner].loc[fraction]
                    marks += significance_marks(test) + ["dagger"] * bool(test["p_mann_whitney"] < LEVEL)
                row.append(
                    Number(f"{fixed(mean, '.1f')} ({published[dataset, learner, fraction]:.1f})", " ".join(marks))
                )
            groups[-1].append(row)
    note = f"Table II: our mean accuracy (%), with the paper's in brackets. The marks are for ours. {MARKS}"
    note += f" †: significant in the paper's own test, the one-tailed Mann-Whitney (p < {LEVEL})."
    return Table(["Data set, distance", "Learner", *numbers(*map(percent, fractions))], groups, note)


def _gaps_table(cells: _Cells) -> Table:
    published = cells.table.set_index(["dataset", "learner", "fraction"])["accuracy_percent"].sort_index()

    def mean_gap(learner: str, methods: dict[str, str | None]) -> str:
        gaps = [
            gap
            for dataset, method in methods.items()
            if method is not None
            for gap in (100 * cells.found.means(dataset, method, "accuracy") - published[dataset, learner]).dropna()
        ]
        return f"{sum(map(abs, gaps)) / len(gaps):.1f} ({len(gaps)} cells)" if gaps else ""

    rows: list[Row] = []
    for learner in ("none", *_LEARNERS):
        default = {dataset: methods.get(learner) for dataset, methods in cells.methods.items()}
        papers = {dataset: cells.with_papers_solver(dataset, learner) for dataset in cells.methods}
        name = "ssFCM alone" if learner == "none" else learner.upper()
        rows.append([name, *numbers(mean_gap(learner, default), mean_gap(learner, papers))])
    note = "The mean absolute difference, in points of accuracy. The study lai2014_solvers fills both columns."
    return Table(["Learner", *numbers("Our solver", "The paper's solver")], [rows], note, "Distance from Table II")


def _sums_table(cells: _Cells) -> Table:
    sums, rows = _paper_sums(cells), []
    for row in cells.found.published("lai2014_sums_of_squares").itertuples():
        if (key := (row.dataset, cells.methods.get(row.dataset, {}).get(row.learner))) in sums.index:
            columns = ("same_before", "different_before", "same", "different")
            texts = (f"{sums.loc[key, column]:.3g} ({getattr(row, column):.3g})" for column in columns)
            rows.append([cells.found.title(row.dataset), row.learner.upper(), *numbers(*texts)])
    header = ["Data set", "Learner", *numbers("S before", "D before", "S factor", "D factor")]
    note = (
        "Our medians, with the paper's single run in brackets. A metric's scale is free: compare S factor ÷ D factor."
    )
    return Table(header, [rows], note, "Table III, beside the paper's")


def best_published_section(found: Findings) -> Section:
    """GuidedFCM against the best of the five published numbers in each cell of Table II."""
    cells = _Cells(found, "best_published")
    best = cells.table.groupby(["dataset", "fraction"], sort=False)["accuracy_percent"].max()
    fractions = sorted(cells.table["fraction"].unique())
    rows: list[Row] = []
    margins = []
    for dataset in cells.distance:
        for method in found.methods(dataset, clusterer_kind="guided"):
            ours = 100 * found.means(dataset, method, "accuracy").reindex(fractions)
            margins += list((ours - best[dataset]).dropna())
            texts = {at: f"{fixed(ours[at], '.1f')} ({best[dataset, at]:.1f})" for at in fractions}
            marked = [Number(text, "best" * bool(ours[at] >= best[dataset, at])) for at, text in texts.items()]
            rows.append([found.title(dataset), method, *marked])
    title = "GuidedFCM beside the best published cells"
    if not margins:
        return Section(title, ["The study does not run GuidedFCM on a data set and fraction of Lai et al."])
    lead = (
        f"GuidedFCM reaches the best number that Lai et al. publish in {sum(gap >= 0 for gap in margins)} of "
        f"{len(margins)} cells. Its margin runs from {min(margins):+.1f} to {max(margins):+.1f} points."
    )
    note = "Mean accuracy (%), with the best of the paper's five methods in brackets. Bold: at least as high."
    return Section(title, [lead, Table(["Data set", "Method", *numbers(*map(percent, fractions))], [rows], note)])
