"""Record what a release stores: `/path/to/release/python tests/compatibility/record.py FOLDER`.

FOLDER holds a config and its tables. The release runs it, and its results stay there, with a list of what it drew.
"""

import shutil
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[1])
subprocess.run([sys.executable, "-m", "ssfcm", "run", "all", "--cores", "1"], cwd=folder, check=True)
results = folder / "results"
drawn = sorted(path for path in results.glob("[!_]*/**/*") if path.suffix in (".png", ".pdf", ".html"))
(folder / "drawn.txt").write_text("".join(f"{path.relative_to(results)}\n" for path in drawn))
for path in (folder / ".snakemake", *results.glob("_*"), *results.glob("*/figures")):
    shutil.rmtree(path)
for path in results.glob("*/report.html"):
    path.unlink()
