import os

import pandas as pd

from tests.pipeline.cohort import cohort
from tests.workflow.project import Project


def test_an_analysis_predicts_its_tables_whatever_their_names(tmp_path):
    rows = cohort()[0]
    rows.to_csv(tmp_path / "t{1}.csv", index=False)
    rows[:7].drop(columns="0h").to_csv(tmp_path / "new{2}.csv", index=False)
    analysis = {"table": "t{1}.csv", "label_column": "subtype", "method": "ssfcm", "folds": 0, "resamples": 0}
    analysis["predict"] = ["t{1}.csv", {"table": "new{2}.csv", "absent_features": "gaps"}]
    config = {"analyses": {"a": analysis}, "figures": {"dpi": 40, "formats": ["png"]}}
    project = Project(tmp_path, config | {"mirror": os.environ.get("SSFCM_MIRROR", str(tmp_path))})
    project.run("a")
    assert len(pd.read_csv(project.result("a/predictions/t_1_.csv"))) == len(rows)
    assert len(pd.read_csv(project.result("a/predictions/new_2_.csv"))) == 7
    assert project.planned("a") == set()
    rows[:5].to_csv(tmp_path / "new{2}.csv", index=False)
    assert project.planned("a") == {"Predicting with a"}
