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


def test_the_tutorial_runs_as_written(tmp_path):
    output = follow(STEPS, tmp_path)
    assert "The 500 rows fall into 2 clusters" in (tmp_path / "result/report.html").read_text()
    assert float(re.search(r"Accuracy (\S+) \(\d+ of 69\)", output)[1]) > 0.85


@pytest.mark.skipif("SSFCM_MIRROR" not in os.environ, reason="SSFCM_MIRROR does not name the folder of data files")
@pytest.mark.parametrize("section", PUBLISHED, ids=lambda section: section.split(":")[0])
def test_published_files_run_as_they_come(tmp_path, section):
    for file in Path(os.environ["SSFCM_MIRROR"]).resolve().iterdir():
        (tmp_path / file.name).symlink_to(file)
    output = follow(section, tmp_path)
    assert all(float(accuracy) > 0.9 for accuracy in re.findall(r"(?:Accuracy|Agreement) (\S+)", output))
    (markers,) = tmp_path.glob("*/markers.csv")
    if "hyperLOPIT" in section:
        calls = pd.read_csv(markers.with_name("memberships.csv")).query("given_label.isna()").call
        assert "Agreement" in output and 0.3 < (calls == "unassigned").mean() < 0.8
        assert (calls == "Actin cytoskeleton").sum() < 100  # the authors have 46
    leading = pd.read_csv(markers).groupby(["cluster", "direction"]).head(10)
    assert [gene for gene in re.findall(r"\*(\w+)\*", section) if gene not in " ".join(leading["name"])] == []
