"""Wall times beside an earlier release: python -m tests.benchmarks.against_release ITS_CHECKOUT FOLDER [PART ...]

The parts are sweep, clone and analyses. FOLDER holds the downloaded data.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml

ROOT = Path(__file__).parents[2]
SWEEP = {
    "learners": {"swept": {"class": "mylab.WithinClassScaler", "grid": {"power": [step / 4 for step in range(8)]}}},
    "studies": {"sweep": {"datasets": ["iris", "wine", "wobc", "dermatology"], "methods": ["ssfcm", "swept+ssfcm"]}},
}
WARM_UP = {"studies": {"sweep": {"datasets": ["iris"], "methods": ["ssfcm"], "repeats": 1}}}  # Numba compiles once
ANALYSES = {
    "Golub": "all_aml_train.gct|--transpose|--labels|all_aml_train.cls|--floor|100|--ceiling|16000|--log|10",
    "Sporulation": "spospread.txt|--columns|t*g/r ratio|--label-column|Temporal Class|--log|2",
    "Mouse proteins": "Data_Cortex_Nuclear.xls|--label-column|class|--group-pattern|^[^_]+",
}
# A run without what interprets the clusters: markers, associations, stability, their figures and the figures' data.
WITHOUT_INTERPRETATION = """
import sys, pandas as pd
from ssfcm.cli.main import main
from ssfcm.interpretation import associations, markers
from ssfcm.pipeline.analysis import assessment
from ssfcm.report.analysis import page
from ssfcm.report.common import style
markers.find_markers = lambda *_: pd.DataFrame(columns=markers.COLUMNS)
assessment.associations = lambda _, *rest: associations.associations({}, *rest)
save = page.save_figure
page.save_figure = lambda drawn, stem, look: b"" if stem.name in ("markers", "stability") else save(drawn, stem, look)
page._packed = style._as_csv = lambda data: ""
main([*sys.argv[1:], "--resamples", "0"])
"""


def seconds(*command, cwd, code=None):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    start = time.perf_counter()
    environment |= {"PYTHONPATH": str(code / "src")} if code else {}
    subprocess.run(command, cwd=cwd, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def sweep(code, data, config):
    """The seconds from an empty folder to the report, those of a rerun, and the accuracy of each fit."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(yaml.safe_dump({"mirror": data} | config))
        shutil.copyfile(ROOT / "tests/pipeline/lab.py", Path(folder, "mylab.py"))
        command = (sys.executable, "-m", "ssfcm", "run", "sweep", "--cores", "2")
        first, *reruns = (seconds(*command, cwd=folder, code=code) for _ in range(3))
        return first, min(reruns), list(pd.read_csv(Path(folder, "results/sweep/scores.csv")).accuracy)


def clone(code):
    """The seconds from a fresh clone to the quickstart's report, with empty caches of packages."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["git", "clone", "--quiet", code, f"{folder}/clone"], check=True)
        return seconds("env", f"XDG_CACHE_HOME={folder}/cache", "./run", "--cores", "2", cwd=f"{folder}/clone")


def print_ratio(name, new, old):
    print(f"| {name} | {new:.1f} | {old:.1f} | {new / old:.0%} |", flush=True)


def compare_sweep(released, data):
    for code in (released, ROOT):
        sweep(code, data, WARM_UP)
    old, new = (sweep(code, data, SWEEP) for code in (released, ROOT))
    print_ratio(f"A sweep of eight values ({'the same' if new[2] == old[2] else 'OTHER'} scores)", new[0], old[0])
    print_ratio("A rerun with nothing to do", new[1], old[1])


def compare_analyses(data):
    print("| Table | Default (s) | Over --folds 0 | Over a run without interpretation |\n|---|---|---|---|")
    for name, arguments in ANALYSES.items():
        with tempfile.TemporaryDirectory() as out:
            command = ["cluster", *arguments.split("|"), "--out", out]
            ways = [["-m", "ssfcm", *command], ["-m", "ssfcm", *command, "--folds", "0"]]
            ways.append(["-c", WITHOUT_INTERPRETATION, *command])
            full, *others = (min(seconds(sys.executable, *way, cwd=data, code=ROOT) for _ in range(2)) for way in ways)
        print(f"| {name} | {full:.1f} | " + " | ".join(f"{full / other:.2f}" for other in others) + " |", flush=True)


if __name__ == "__main__":
    released, data, parts = Path(sys.argv[1]).resolve(), str(Path(sys.argv[2]).resolve()), sys.argv[3:]
    print("| Task | This version (s) | The release (s) | Share |\n|---|---|---|---|")
    if "sweep" in parts or not parts:
        compare_sweep(released, data)
    if "clone" in parts or not parts:
        print_ratio("A fresh clone to its report", clone(ROOT), clone(released))
    if "analyses" in parts or not parts:
        compare_analyses(data)
