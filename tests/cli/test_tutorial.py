import os
import re
import subprocess
import sys
from pathlib import Path

TUTORIAL = (Path(__file__).parents[2] / "docs/tutorial.md").read_text()


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", TUTORIAL, flags=re.DOTALL))


def test_the_tutorial_runs_as_written(tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    run = subprocess.run(["sh", "-ec", blocks("sh")], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert [line for line in blocks("text").splitlines() if line not in run.stdout] == []
    assert "The 500 rows fall into 2 clusters" in (tmp_path / "result/report.html").read_text()
    assert float(re.search(r"Accuracy (\S+) \(\d+ of 69\)", run.stdout)[1]) > 0.85
