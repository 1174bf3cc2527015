import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()
STEPS, *PUBLISHED = re.split(r"^### ", TUTORIAL, flags=re.MULTILINE)


def blocks(text, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, flags=re.DOTALL))


def follow(text, folder):
    """Run the commands, check that they print what the text shows, and return all that they print."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(["sh", "-ec", blocks(text, "sh")], cwd=folder, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert [line for line in blocks(text, "text").splitlines() if line not in run.stdout] == []
    return run.stdout


@pytest.mark.slow
def test_the_tutorial_runs_as_written(tmp_path):
    output = follow(STEPS, tmp_path)
    assert "The 500 rows fall into 2 clusters" in output and (tmp_path / "result/report.html").is_file()
    assert "of the 69 rows" in (tmp_path / "second/report.html").read_text()
    assert float(re.search(r"Accuracy (\S+) \(\d+ of 69\)", output)[1]) > 0.85
    summary = json.loads((tmp_path / "result/summary.json").read_text())
    rows = pd.read_csv(tmp_path / "result/memberships.csv").merge(pd.read_csv(tmp_path / "truth.csv"))
    called = rows.query("given_label.isna() and call != 'unassigned'")
    low, high = summary["measured_error_interval"]
    assert summary["n_checked"] == 20 and low <= (called.call != called.diagnosis).mean() <= high
