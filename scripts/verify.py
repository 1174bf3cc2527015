"""A method whose every fit failed makes the run fail, once the report is written."""

import csv
from pathlib import Path

from ssfcm.benchmark.running import logged_job, stamped
from ssfcm.utils.errors import InputError, listing

summary = Path(snakemake.input.summary)
with logged_job(snakemake.log[0]), stamped(snakemake.output.stamp), summary.open(encoding="utf-8", newline="") as file:
    cells = list(csv.DictReader(file))
    succeeded = {cell["method"] for cell in cells if int(cell["n"])}
    if broken := sorted({cell["method"] for cell in cells if int(cell["n_failed"])} - succeeded):
        raise InputError(
            f"Every fit of {listing(broken)} failed: {summary.with_name('failures.log')} says why. "
            f"Correct or remove it. The other methods' results are in {summary.with_name('report.html')}."
        )
