"""The words and verdicts of a report follow from the scores, shown on made-up scores with a known answer."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ssfcm.evaluation.comparison import compare, summarise
from ssfcm.evaluation.fits import SCORES
from ssfcm.pipeline.plan import Plan
from ssfcm.report.papers.ceccarelli2008 import ceccarelli_section
from ssfcm.report.papers.lai2014 import lai_section
from ssfcm.report.study.answer import answer
from ssfcm.report.study.findings import Findings
from ssfcm.report.study.score_tables import scores_section
from ssfcm.storage.records import write_records

ROOT = Path(__file__).parents[2]


@pytest.fixture
def findings(tmp_path):
    def findings(name, gain):
        """A built-in study in which each method scores 0.7, plus `gain(dataset, method)`, plus noise."""
        study = Plan({"studies": {name: {"repeats": 4}}}, ROOT).studies[name].results.params["study"]
        rng, rows = np.random.default_rng(0), []
        for dataset, settings in study["datasets"].items():
            noise = rng.normal(0, 0.01, (4 * (settings["folds"] or 1), 2))
            for method, fraction in product(settings["methods"], settings["fractions"]):
                change = gain(dataset, method)
                for value in 0.7 + change + noise[:, int(change != 0)]:
                    rows.append(
                        {"dataset": dataset, "method": method, "fraction": fraction, **dict.fromkeys(SCORES, value)}
                    )
        fits = pd.DataFrame(rows).assign(status="ok", converged=True, log_loss=np.nan, hidden_f1=np.nan)
        names = list(study["datasets"])
        about = pd.DataFrame({"dataset": names, "title": names, "rows": 9, "features": 9, "classes": 9})
        tables = {
            "summary": summarise(fits),
            "comparison": compare(fits, study),
            "datasets": about.assign(**{f"guess_{score}": 0.5 for score in SCORES}),
            "sums_of_squares": pd.DataFrame(),
            "entropy": pd.DataFrame(columns=["dataset", "method"]),
        }
        stored = {key: table.to_dict("list") for key, table in tables.items()}
        write_records(tmp_path / "f.npz", "findings of a study", [{"study": study, "versions": {}, "tables": stored}])
        return Findings(tmp_path / "f.npz", ROOT / "data/published")

    return findings


def verdicts(section):
    table = next(block for block in section.blocks if not isinstance(block, str))
    return {claim: verdict for [(claim, verdict, _)] in table.groups}


def verdict(section, start):
    return next(found for claim, found in verdicts(section).items() if claim.startswith(start))


def test_the_answer_says_which_method_helped_where_and_which_did_harm(findings):
    gains = {("wine", "nca+ssfcm"): 0.2, ("wdbc", "gdml+ssfcm"): -0.25}
    found = findings("quickstart", lambda *cell: gains.get(cell, 0))
    said = answer(found)
    assert said.headline == "A learned metric helped on 1 of 3 data sets: wine. At least one did harm on wdbc."
    texts = dict(said.by_dataset)
    assert texts["iris"] == "Nothing scored significantly above the baseline."
    assert texts["wine"].startswith("nca+ssfcm helped: ") and "points) with 10% labelled" in texts["wine"]
    assert "gdml+ssfcm stayed below guessing the largest class (50.0%)" in texts["wdbc"]
    wine = {row[1]: row[2].marks for row in scores_section(found).blocks[1].groups[1]}
    assert wine["nca+ssfcm"] == "best better significant corrected" and wine["lmnn+ssfcm"] == ""


def test_a_slight_loss_is_hinted_at_like_a_slight_gain(findings):
    gains = {("wine", "nca+ssfcm"): 0.017, ("wdbc", "gdml+ssfcm"): -0.017}
    said = answer(findings("quickstart", lambda *cell: gains.get(cell, 0)))
    assert said.headline.endswith("It may have helped on wine. At least one may have done harm on wdbc.")
    assert "gdml+ssfcm may have done harm: " in dict(said.by_dataset)["wdbc"]


def test_no_gain_is_reported_as_none(findings):
    assert answer(findings("quickstart", lambda *cell: 0)).headline.startswith("A learned metric did not clearly help")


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


@pytest.mark.parametrize(("gain", "expected"), [(0.1, "Reproduced"), (-0.1, "Not reproduced")])
def test_verdicts_on_ceccarelli_follow_the_scores(findings, gain, expected):
    section = ceccarelli_section(findings("ceccarelli2008", lambda _, method: gain * (method != "km_random")))
    assert verdict(section, "On average") == verdict(section, "SSFC, as the paper solves it") == expected
