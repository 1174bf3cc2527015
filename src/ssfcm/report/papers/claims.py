"""A paper's claims, each with a verdict that is computed from the study's results."""

from collections.abc import Sequence
from dataclasses import dataclass

from ssfcm.report.common.blocks import Table, numbers
from ssfcm.report.study.findings import Findings


@dataclass(frozen=True)
class Claim:
    """`checks` are the claim's parts that the study can test, each true where it holds."""

    text: str
    checks: Sequence[bool]
    evidence: str

    @property
    def verdict(self) -> str:
        if not self.checks:
            return "Not tested"
        return "Reproduced" if all(self.checks) else "Partly reproduced" if any(self.checks) else "Not reproduced"


def claims_table(claims: Sequence[Claim], note: str = "") -> Table:
    groups = [
        [[claim.text, claim.verdict, claim.evidence if claim.checks else "The study lacks its data or methods."]]
        for claim in claims
    ]
    return Table(["The paper's claim", "Verdict", "What this run found"], groups, note)


def sizes_table(found: Findings, paper: str) -> Table:
    """The paper's table of data sets beside ours."""
    published = found.published("datasets")
    rows = []
    for row in published[published["paper"] == paper].itertuples():
        if row.dataset in found.datasets:
            ours = found.about.loc[row.dataset]
            cells = (f"{ours[key]} ({getattr(row, key)})" for key in ("rows", "features", "classes"))
            rows.append([ours["title"], *numbers(*cells)])
    header = ["Data set", *numbers("Rows", "Features", "Classes")]
    return Table(header, [rows], "As loaded, with the paper's figure in brackets.", "The data sets, beside the paper's")
