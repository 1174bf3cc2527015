"""The tables of a study, compiled and measured."""

import re

import pytest

from ssfcm.report.study_page import write_study_report
from tests.benchmark.test_protocols import Study
from tests.system.tools import call, required
from tests.workflow.project import ROOT

METHODS = ["ssfcm", "ssfcm_standard", "gdml+ssfcm", "nca+ssfcm_standard", "rca+kmeans_standard", "mpck_means"]
METHODS += ["ssfcm_mahalanobis", "fails+ssfcm", "self_training", "logistic", "bc+km_random", "swept+kmeans"]
DOCUMENT = r"\documentclass{article}\usepackage{booktabs}\begin{document}%s\end{document}"
MEASURE = r"\sbox0{\input{tables/%s}}\typeout{WIDTH %s \the\wd0}"


@pytest.mark.parametrize("n_methods", [8, 12])
def test_every_table_fits_170_mm_at_8_pt(tmp_path, n_methods):
    pdflatex = required("pdflatex")
    keys = {"datasets": ["wine", "iris"], "fractions": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6], "noise": [0, 0.2]}
    keys |= {"show": ["overall", "datasets", "sums_of_squares", "distances"], "titles": {"ssfcm": "WWW_100% & #1"}}
    Study(tmp_path, methods=METHODS[:n_methods], **keys)
    write_study_report(tmp_path / "findings.npz", ROOT / "data/published", tmp_path, {"formats": ["png"], "dpi": 30})
    names = [path.name for path in (tmp_path / "tables").iterdir()]
    (tmp_path / "paper.tex").write_text(DOCUMENT % "\n".join(MEASURE % (name, name) for name in names))
    log = call(pdflatex, "-interaction=nonstopmode", "paper.tex", cwd=tmp_path)
    widths = {name: float(points) * 25.4 / 72.27 for name, points in re.findall(r"WIDTH (\S+) ([\d.]+)pt", log)}
    assert len(widths) == len(names) > 20 and "Overfull" not in log
    assert {name: mm for name, mm in widths.items() if not 20 < mm <= 170} == {}
