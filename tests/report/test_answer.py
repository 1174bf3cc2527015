"""The words and verdicts of a report follow from the scores, shown on made-up scores with a known answer."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ssfcm.benchmark.comparison import COUNTS, MEASURES, compare, summarise
from ssfcm.benchmark.plan import Plan
from ssfcm.benchmark.ranks import rank_methods
from ssfcm.config.root import built_in_config
from ssfcm.model_selection.scores import SCORES
from ssfcm.persistence.records import write_records
from ssfcm.report.papers.ceccarelli2008 import ceccarelli_section
from ssfcm.report.papers.lai2014 import lai_section
from ssfcm.report.study.answer import answer
from ssfcm.report.study.findings import Findings
from ssfcm.report.study.ranking import ranking
from ssfcm.report.study.score_tables import overall_section, scores_section
from ssfcm.report.study.score_tables import tests_section as section_of_tests
from ssfcm.report.study.titles import plain_title
from ssfcm.utils.registry import CLUSTERERS, LEARNERS

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
NCA, GDML, GUIDED, SSFCM = map(plain_title, ["nca+ssfcm", "gdml+ssfcm", "guided", "ssfcm"])


@pytest.fixture
def findings(tmp_path):
    def findings(name, gain, config=None):
        """A built-in study in which each method scores 0.7, plus `gain(dataset, method)`, plus noise."""
        study = Plan(config or {"studies": {name: {"repeats": 4}}}).studies[name].study
        rng, rows = np.random.default_rng(0), []
        for dataset, settings in study.datasets.items():
            noise = rng.normal(0, 0.01, (4 * (settings.folds or 1), 2))
            for method, fraction in product(settings.methods, settings.fractions):
                change = gain(dataset, method)
                for value in 0.7 + change + noise[:, int(change != 0)]:
                    rows.append(
                        {"dataset": dataset, "method": method, "fraction": fraction, "amount": fraction}
                        | dict.fromkeys(SCORES, value)
                    )
        fits = pd.DataFrame(rows).assign(status="ok", converged=True, log_loss=np.nan, hidden_f1=np.nan)
        fits = fits.assign(fit_seconds=0.1, n_scored=10_000, noise=0.0)
        fits = fits.assign(**{name: np.nan for name in (*MEASURES, *COUNTS) if name not in fits})
        names = list(study.datasets)
        about = pd.DataFrame({"dataset": names, "title": names, "rows": 9, "features": 9, "classes": 9})
        tables = {
            "summary": summarise(fits),
            **dict(zip(("ranks", "pairwise"), rank_methods(summarise(fits), study), strict=True)),
            "comparison": compare(fits, study),
            "datasets": about.assign(**{f"guess_{score}": 0.5 for score in SCORES}),
            "sums_of_squares": pd.DataFrame(),
            "noise": pd.DataFrame(),
            "entropy": pd.DataFrame(columns=["dataset", "method"]),
        }
        stored = {key: table.to_dict("list") for key, table in tables.items()}
        write_records(
            tmp_path / "f.npz", "findings of a study", [{"study": study.plain(), "versions": {}, "tables": stored}]
        )
        return Findings(tmp_path / "f.npz", ROOT / "data/published")

    return findings


def verdicts(section):
    table = next(block for block in section.blocks if not isinstance(block, str))
    return {claim: verdict for [(claim, verdict, _)] in table.groups}


def verdict(section, start):
    return next(found for claim, found in verdicts(section).items() if claim.startswith(start))


def trial(*methods, **sections):
    clusterers = {"scaled": {"class": "ssfcm.SemiSupervisedFCM", "scaling": "standard"}}
    study = {"datasets": ["iris", "wine", "wdbc"], "methods": list(methods), "repeats": 4, "show": ["overall"]}
    return {"clusterers": clusterers, "studies": {"trial": study}, **sections}


FAIR = trial("ssfcm", "scaled", "gdml+ssfcm", "nca+ssfcm", "lmnn+ssfcm", "guided")


def test_the_answer_says_which_method_helped_where_and_which_did_harm(findings):
    gains = {("wine", "nca+ssfcm"): 0.2, ("wdbc", "gdml+ssfcm"): -0.25}
    found = findings("trial", lambda *cell: gains.get(cell, 0), FAIR)
    said = answer(found)
    assert said.headline == "A metric learned first helped on 1 of 3 data sets: wine. At least one did harm on wdbc."
    texts = dict(said.by_dataset)
    assert texts["iris"] == "Nothing scored significantly above the baseline."
    assert texts["wine"].startswith(f"{NCA} helped: ") and "points) with 10% labelled" in texts["wine"]
    assert f"{GDML} stayed below guessing the largest class (50.0%)" in texts["wdbc"]
    wine = {row[1]: row[2].marks for row in scores_section(found).blocks[1].groups[1]}
    assert wine[NCA] == "best better significant" and wine[plain_title("lmnn+ssfcm")] == ""
    harmed = next(rows[0] for rows in section_of_tests(found).blocks[-1].groups if rows[0][0] == GDML)
    assert (harmed[5], harmed[6].text, harmed[7].text) == ("worse", "1.000", "<0.001")


def test_neither_rescaling_nor_another_clusterer_counts_for_a_learned_metric(findings):
    said = answer(findings("trial", lambda _, method: 0.2 * (method != "ssfcm"), FAIR))
    assert said.headline == "A metric learned first did not clearly help on any of the 3 data sets."
    assert said.further == [f"{GUIDED} did not clearly beat the baseline on any of the 3 data sets."]
    said = answer(findings("trial", lambda _, method: {"scaled": 0.1, "guided": 0.2}.get(method, 0), FAIR))
    assert said.further == [f"{GUIDED} beat the baseline on 3 of 3 data sets: iris, wine and wdbc."]
    assert "for the baseline (+10.0 points)" in dict(said.by_dataset)["iris"]
    unfair = answer(findings("trial", lambda _, method: 0.2 * (method != "ssfcm"), trial("ssfcm", "nca+ssfcm")))
    assert "helped" not in unfair.headline and "Rescaling alone may explain" in unfair.headline


def test_the_answer_names_the_methods_that_it_is_about(findings):
    config, kmeans = trial("ssfcm", "fcm", "kmeans"), plain_title("kmeans")
    both = f"{plain_title('fcm')} and {kmeans}"
    said = answer(findings("trial", lambda *cell: -0.2 * (cell == ("wine", "kmeans")), config))
    assert said.headline == (
        f"{both} did not clearly beat the baseline on any of the 3 data sets. {kmeans} fell below the baseline on wine."
    )
    said = answer(findings("trial", lambda *cell: 0.2 * (cell in [("wine", "kmeans"), ("iris", "fcm")]), config))
    assert said.headline == f"At least one of {both} beat the baseline on 2 of 3 data sets: iris and wine."


def test_data_sets_with_and_without_a_fair_baseline_are_counted_apart(findings):
    said = answer(findings("lai2014_solvers", lambda dataset, method: 0.2 * (dataset == "yeast" and "+" in method)))
    assert said.headline.endswith("did not clearly help on any of the 2 data sets with a baseline on a fair scale.")
    assert "on 1 of 5 data sets with no standardised baseline: " in said.further[0]


def test_the_headline_names_the_users_own_method(findings):
    learners = {"mine": {"class": "sklearn.decomposition.PCA", "title": "My learner"}}
    config = trial("ssfcm", "scaled", "nca+ssfcm", "mine+ssfcm", learners=learners)
    said = answer(findings("trial", lambda _, method: {"nca+ssfcm": 0.2, "mine+ssfcm": -0.1}.get(method, 0), config))
    assert said.headline.startswith("My learner + ssfcm did not clearly help on any of the 3 data sets. It did harm")
    assert said.further[0].startswith("A metric learned first helped on 3 of 3")


def test_a_slight_loss_is_hinted_at_like_a_slight_gain(findings):
    def headline(gain):
        config = trial("scaled", "nca+ssfcm")
        return answer(findings("trial", lambda *cell: gain * (cell == ("wine", "nca+ssfcm")), config)).headline

    hints = {headline(gain).partition("data sets.")[2] for gain in np.arange(-0.04, 0.04, 0.002)}
    assert {" It may have helped on wine.", " It may have done harm on wine.", ""} <= hints


def test_one_failed_cell_does_not_blank_the_overall_mean(findings):
    found = findings("trial", lambda *cell: np.nan if cell == ("wine", "guided") else 0, FAIR)
    rows = {row[1]: row[2].text for row in overall_section(found).blocks[1].groups[0]}
    assert rows[GUIDED] == f"{rows[SSFCM]} (2 of 3)"


@pytest.mark.parametrize(
    ("gaining", "expected"),
    [
        (("arrhythmia", "cardiotocography", "yeast", "wdbc", "dermatology"), "Reproduced"),
        (("yeast",), "Partly reproduced"),
        ((), "Not reproduced"),
    ],
)
def test_verdicts_on_lai_follow_the_scores(findings, gaining, expected):
    found = findings("lai2014", lambda dataset, method: 0.1 * (dataset in gaining and method.startswith("lmnn")))
    section = lai_section(found)
    assert verdict(section, "A learned metric gives significant gains") == expected
    assert verdict(section, "LMNN gains") == ("Reproduced" if gaining else "Not reproduced")
    assert verdict(section, "Every learner does harm on NTBC") == "Not tested"
    cancelled = found.tables["comparison"].query("metric_cancelled")
    assert set(cancelled["dataset"]) == {"pima", "wdbc"} and cancelled["method"].str.contains(r"\+.*mahalanobis").all()


def test_each_solver_gets_its_own_distance_from_table_two(findings):
    found = findings("lai2014_solvers", lambda _, method: -0.2 * ("_paper" in method))
    table = next(block for block in lai_section(found).blocks if block.summary == "Distance from Table II")
    cells = {name: [cell.text for cell in gaps] for name, *gaps in table.groups[0]}
    published = found.published("lai2014_accuracy").query("learner == 'mcml' and dataset != 'ntbc'")
    expected = [(published["accuracy_percent"] - score).abs().mean() for score in (70, 50)]
    assert [float(text.split()[0]) for text in cells["MCML"]] == pytest.approx(expected, abs=0.2)
    assert cells["MCML"][1].endswith("(42 cells)") and cells["NCA"][1] == ""


@pytest.mark.parametrize(("gain", "expected"), [(0.1, "Reproduced"), (-0.1, "Not reproduced")])
def test_verdicts_on_ceccarelli_follow_the_scores(findings, gain, expected):
    section = ceccarelli_section(findings("ceccarelli2008", lambda _, method: gain * (method != "km_random")))
    assert verdict(section, "On average") == verdict(section, "SSFC, as the paper solves it") == expected


def test_a_scaled_clusterer_against_an_unscaled_baseline_gets_the_caution(findings):
    said = answer(findings("trial", lambda _, method: 0.2 * (method == "scaled"), trial("fcm", "scaled")))
    assert "beat the baseline on 3 of 3" in said.headline and "Rescaling alone may explain" in said.headline
    said = answer(findings("trial", lambda _, method: 0.2 * (method == "scaled"), trial("kmeans_standard", "scaled")))
    assert "beat the baseline on 3 of 3" in said.headline and "Rescaling" not in said.headline


def test_the_first_screen_names_the_best_method_its_lead_and_how_sure_that_is(findings):
    gains = {"scaled": 0.1, "nca+ssfcm": 0.1, "guided": 0.2}
    first = ranking(findings("trial", lambda dataset, method: gains.get(method, 0) * (dataset != "iris"), FAIR))
    best, sure, metric = first.sentences
    assert best.startswith(f"{GUIDED} did best, with a mean accuracy of 83.") and "6.7 points better" in best
    assert "6 of 9 settings" in sure and metric.startswith("No metric learned first clearly helped")
    assert (first.standings[0].title, first.standings[0].record) == (GUIDED, "6 : 0")
    losing = ranking(findings("trial", lambda _, method: -0.1 * (method != "ssfcm"), FAIR))
    assert losing.sentences[0].startswith(f"No method beat the baseline. The best is {SSFCM}")


@pytest.mark.parametrize(("methods", "words"), [(["scaled"], "helped on 1 of 3"), (["ssfcm"], "rescaling alone")])
def test_the_first_screen_credits_a_metric_only_against_a_fair_baseline(findings, methods, words):
    found = findings("trial", lambda *cell: 0.2 * (cell == ("wine", "nca+ssfcm")), trial(*methods, "nca+ssfcm"))
    assert words in ranking(found).sentences[-1] and "(wine)" in ranking(found).sentences[-1]


def test_a_cell_is_underlined_just_where_its_card_says_that_it_helped(findings):
    outcomes = set()
    for gain in np.arange(0, 0.04, 0.005):
        found = findings("trial", lambda _, method, gain=gain: gain * ("+" in method), trial("scaled", "nca+ssfcm"))
        cells = scores_section(found).blocks[1].groups[0][1][2:]
        is_said = f"{NCA} helped" in answer(found).by_dataset[0][1]
        outcomes.add((any("significant" in cell.marks for cell in cells), is_said))
    assert outcomes == {(True, True), (False, False)}


def test_the_words_and_the_table_have_one_baseline(findings):
    found = findings("trial", lambda _, method: 0.2 * (method != "ssfcm"), FAIR)
    assert all(text == "Nothing scored significantly above the baseline." for _, text in answer(found).by_dataset)
    rows = [row for rows in scores_section(found).blocks[1].groups for row in rows]
    assert not any("significant" in cell.marks for row in rows for cell in row[2:])
    assert {row[1] for row in rows if "baseline" in row[1]} == {"scaled (baseline)"}


def test_built_in_methods_have_distinct_plain_titles():
    names = [*built_in_config().learners, *built_in_config().clusterers, *LEARNERS, *CLUSTERERS]
    titles = [plain_title(name) for name in names]
    assert len(set(titles)) == len(names) and not any("_" in title for title in titles)


def test_the_lower_loss_wins(findings):
    config = trial("fcm", "ssfcm", "guided")
    config["studies"]["trial"]["score"] = "brier"
    found = findings("trial", lambda _, method: {"guided": -0.2, "ssfcm": 0.2}.get(method, 0), config)
    assert list(found.tables["ranks"].method[:3]) == ["guided", "fcm", "ssfcm"]
    assert set(found.tables["comparison"].query("method == 'guided'").verdict) == {"better"}
    marks = {row[1]: row[2].marks for row in scores_section(found).blocks[1].groups[0]}
    assert (marks[GUIDED], marks[SSFCM]) == ("best better significant", "")
