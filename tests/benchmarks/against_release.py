"""Wall times beside an earlier release: python -m tests.benchmarks.against_release ITS_PYTHON FOLDER [PART ...]

The parts are quickstart, lai2014 and analyses. FOLDER holds the downloaded data.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

RELEASED_QUICKSTART = {"methods": ["ssfcm", "gdml+ssfcm", "nca+ssfcm", "mcml+ssfcm", "lmnn+ssfcm", "guided"]}
WARM_UP = RELEASED_QUICKSTART | {"datasets": ["iris"], "fractions": [0.3], "repeats": 1}  # Numba compiles once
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
from ssfcm.pipeline.analysis import assessing
from ssfcm.report.analysis import page
from ssfcm.report.common import style
markers.find_markers = lambda *_: pd.DataFrame(columns=markers.COLUMNS)
assessing.associations = lambda _, *rest: associations.associations({}, *rest)
save = page.save_figure
page.save_figure = lambda drawn, stem, look: b"" if stem.name in ("markers", "stability") else save(drawn, stem, look)
page._packed = style._as_csv = lambda data: ""
main([*sys.argv[1:], "--resamples", "0"])
"""


def seconds(python, *arguments, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    start = time.perf_counter()
    subprocess.run([python, *arguments], cwd=cwd, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def study(python, data, name, settings):
    """The seconds from an empty folder to the report, the cache's megabytes, and the lines of scores.csv."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(yaml.safe_dump({"mirror": data, "studies": {name: settings}}))
        taken = seconds(python, "-m", "ssfcm", "run", name, "--cores", "2", cwd=folder)
        size = sum(path.stat().st_size for path in Path(folder, "results/_cache").rglob("*") if path.is_file())
        return taken, size / 1e6, Path(folder, f"results/{name}/scores.csv").read_text().splitlines()


def compare_study(released, data, name, settings):
    for python in (released, sys.executable):
        study(python, data, "quickstart", WARM_UP)
    (old_time, old_size, old), (new_time, new_size, new) = (
        study(python, data, name, settings) for python in (released, sys.executable)
    )
    print(f"{name}: {new_time:.0f} s against {old_time:.0f} s ({new_time / old_time:.0%})")
    print(f"cache: {new_size:.0f} MB against {old_size:.0f} MB ({new_size / old_size:.0%})")
    for method in dict.fromkeys(line.split(",")[1] for line in old[1:]):
        lines = [(a.split(","), b.split(",")) for a, b in zip(old, new, strict=True) if a.split(",")[1] == method]
        change = sum(float(b[5]) - float(a[5]) for a, b in lines) / len(lines)
        print(f"  {method}: {sum(a == b for a, b in lines)} of {len(lines)} rows equal, accuracy {change:+.2%}")


def compare_analyses(data):
    print("| Table | Default (s) | Over --folds 0 | Over a run without interpretation |\n|---|---|---|---|")
    for name, arguments in ANALYSES.items():
        with tempfile.TemporaryDirectory() as out:
            command = ["cluster", *arguments.split("|"), "--out", out]
            ways = [["-m", "ssfcm", *command], ["-m", "ssfcm", *command, "--folds", "0"]]
            ways.append(["-c", WITHOUT_INTERPRETATION, *command])
            full, *others = (min(seconds(sys.executable, *way, cwd=data) for _ in range(2)) for way in ways)
        print(f"| {name} | {full:.1f} | " + " | ".join(f"{full / other:.2f}" for other in others) + " |", flush=True)


if __name__ == "__main__":
    released, data, parts = sys.argv[1], str(Path(sys.argv[2]).resolve()), sys.argv[3:]
    for name, settings in {"quickstart": RELEASED_QUICKSTART, "lai2014": {}}.items():
        if name in parts or not parts:
            compare_study(released, data, name, settings)
    if "analyses" in parts or not parts:
        compare_analyses(data)
