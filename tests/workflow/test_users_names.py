import os

import pandas as pd
import pytest

from tests.analysis.cohort import blobs, cohort, read_csv
from tests.workflow.project import WarmProject

pytestmark = pytest.mark.slow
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
    assert project.planned("a") == {"Predicting results/a/predictions/new_2_.csv"}


def test_a_second_cohort_gets_a_report_with_survival(tmp_path):
    rows = cohort()[0]
    rows.assign(months=range(1, len(rows) + 1), died=rows.index % 2).to_csv(tmp_path / "t.csv", index=False)
    outcome = {"table": "t.csv", "survival_time": "months", "survival_event": "died"}
    analysis = outcome | {"label_column": "subtype", "folds": 0, "resamples": 0}
    analysis["predict"] = [outcome, {"table": "t.csv", "report": "second"}]
    project = WarmProject(tmp_path, {"analyses": {"a": analysis}, "figures": FIGURES, "mirror": str(tmp_path)})
    project.run("a")
    assert pd.read_csv(project.result("a/predictions/t/survival.csv")).events.sum() == len(rows) // 2
    assert project.planned("a") == set()
    (tmp_path / "second/report.html").unlink()
    assert project.planned("a") == {"Predicting results/a/predictions/t-2.csv"}


def test_a_deleted_h5ad_copy_is_written_again_without_a_fit_and_no_other_file_is_replaced(tmp_path):
    anndata, (X, truth) = pytest.importorskip("anndata"), blobs(60, 2)
    cells = anndata.AnnData(X)
    cells.obs["type"] = [*"ab"] * 5 + [""] * 50
    cells.write_h5ad(tmp_path / "cells.h5ad")
    analysis = {"table": "cells.h5ad", "label_column": "type", "write_h5ad": "copy.h5ad", "folds": 0, "resamples": 0}
    project = WarmProject(tmp_path, {"analyses": {"a": analysis}, "figures": FIGURES, "mirror": str(tmp_path)})
    project.run("a")
    (tmp_path / "copy.h5ad").unlink()
    assert project.planned("a") == {"Writing the annotated copy for a"}
    (tmp_path / "copy.h5ad").write_text("mine")
    assert "copy.h5ad would be replaced" in project.run("a", succeeds=False)
    assert (tmp_path / "copy.h5ad").read_text() == "mine"
    (tmp_path / "copy.h5ad").unlink()
    project.run("a")
    copy = anndata.read_h5ad(tmp_path / "copy.h5ad")
    assert copy.obsm["X_ssfcm"].shape == X.shape
    rows = read_csv(project.result("a/memberships.csv"))
    assert list(copy.obs.ssfcm) == list(rows.call) and list(rows.cluster) == ["ab"[k] for k in truth]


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
    assert "as proportions" in page and "<b id=x>" not in page
