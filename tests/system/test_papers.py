"""The papers' studies at their smallest, with every data set and method."""

import pandas as pd
import pytest

from ssfcm.config.root import built_in_config
from tests.system.tools import MIRROR
from tests.workflow.project import Project

SMALL = {"lai2014": {"folds": 2, "fractions": [0.3]}, "ceccarelli2008": {"fractions": [0.1]}}


@pytest.mark.skipif(not MIRROR, reason="SSFCM_MIRROR does not name a folder with the data files")
@pytest.mark.parametrize("name", SMALL)
def test_no_fit_fails(name, tmp_path):
    project = Project(tmp_path, {"mirror": MIRROR, "studies": {name: SMALL[name] | {"repeats": 1}}})
    project.run(name)
    scores = pd.read_csv(project.result(f"{name}/scores.csv"))
    study = built_in_config().studies[name]
    expected = {(dataset, method) for dataset in study.datasets for method in study.for_dataset(dataset).methods}
    assert set(zip(scores.dataset, scores.method, strict=True)) == expected
    assert set(scores.status) == {"ok"}
    assert study.title in project.result(f"{name}/report.html").read_text(encoding="utf-8")
