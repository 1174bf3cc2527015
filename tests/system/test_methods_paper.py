import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.system.tools import MIRROR, call, required
from tests.workflow.project import ROOT


@pytest.mark.skipif(not MIRROR, reason="SSFCM_MIRROR does not name a folder with the data files")
def test_the_tutorial_runs_as_written_and_every_table_compiles(tmp_path):
    pdflatex = required("pdflatex")
    commands = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/methods-paper.md").read_text(), flags=re.DOTALL))
    commands = commands.replace("\nlearners:\n", f"\nmirror: {MIRROR}\nlearners:\n")
    assert "mirror:" in commands
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert (tmp_path / "paper.pdf").stat().st_size > 10_000

    results = tmp_path / "results/paper"
    ranks = pd.read_csv(results / "ranks.csv").query("per_class == 10 and noise == 0").set_index("method").mean_rank
    assert len(ranks) == 6 and ranks.sum() == pytest.approx(21) and "mpck_means" in ranks
    means = pd.read_csv(results / "scores.csv").groupby(["method", "noise"]).accuracy.mean()
    assert means["swept[power=1]+ssfcm", 0] > means["swept[power=0]+ssfcm", 0] == means["ssfcm", 0]
    assert means["mpck_means", 0] > means["mpck_means", 0.2] and (results / "figures/noise.pdf").is_file()
    assert list(results.glob("figures/sensitivity-*.pdf")) and list(results.glob("plugins/**/mylab.py"))
    tables = "\n\n".join(rf"\input{{{path.name}}}" for path in results.glob("tables/*.tex"))
    document = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}"
    (results / "tables/all.latex").write_text(document)
    call(pdflatex, "-interaction=nonstopmode", "all.latex", cwd=results / "tables")
