"""The last word on a study: a method whose every fit failed makes the run fail, once the report is written."""

import csv
from collections import Counter
from pathlib import Path

from ssfcm.errors import InputError, listing
from ssfcm.report.study.contents import FAILURES_LOG


def check_every_method_ran(summary: Path) -> None:
    succeeded, failed = Counter[str](), Counter[str]()
    with summary.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            succeeded[row["method"]] += int(row["n"])
            failed[row["method"]] += int(row["n_failed"])
    if broken := [method for method in failed if failed[method] and not succeeded[method]]:
        raise InputError(
            f"Every fit of {listing(broken)} failed: {summary.with_name(FAILURES_LOG)} says why. Correct or remove it. "
            f"The other methods' results are in {summary.with_name('report.html')}."
        )
