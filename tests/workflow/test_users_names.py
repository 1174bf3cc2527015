import os

import pandas as pd

from tests.pipeline.cohort import cohort
from tests.workflow.project import WarmProject

FIGURES = {"dpi": 40, "formats": ["png"]}


def test_an_analysis_predicts_its_tables_whatever_their_names(tmp_path):
    rows = cohort()[0]
    rows.to_csv(tmp_path / "t{1}.csv", index=False)
    rows[:7].drop(columns="0h").to_csv(tmp_path / "new{2}.csv", index=False)
    analysis = {"table": "t{1}.csv", "label_column": "subtype", "method": "ssfcm", "folds": 0, "resamples": 0}
    analysis["predict"] = ["t{1}.csv", {"table": "new{2}.csv", "absent_features": "gaps"}]
    config = {"analyses": {"a": analysis}, "figures": FIGURES}
    project = WarmProject(tmp_path, config | {"mirror": os.environ.get("SSFCM_MIRROR", str(tmp_path))})
    project.run("a")
    assert len(pd.read_csv(project.result("a/predictions/t_1_.csv"))) == len(rows)
    assert len(pd.read_csv(project.result("a/predictions/new_2_.csv"))) == 7
    assert project.planned("a") == set()
    rows[:5].to_csv(tmp_path / "new{2}.csv", index=False)
    assert project.planned("a") == {"Predicting with a"}


def test_a_title_stays_text_in_snakemakes_report(tmp_path):
    cohort()[0].to_csv(tmp_path / "t{1}.csv", index=False)
    study = {"title": "</script><b id=x>", "datasets": ["mine"], "methods": ["ssfcm"], "fractions": [0.5], "repeats": 1}
    config = {
        "datasets": {"mine": {"table": "t{1}.csv", "label_column": "subtype"}},
        "studies": {"s": study | {"folds": 2}},
    }
    project = WarmProject(
        tmp_path, config | {"figures": FIGURES, "mirror": os.environ.get("SSFCM_MIRROR", str(tmp_path))}
    )
    project.run("s")
    project.run("s", "--report", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "b id=x>" in page and "<b id=x>" not in page
