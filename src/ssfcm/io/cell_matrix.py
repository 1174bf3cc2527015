"""What a single-cell format holds, before any option is applied."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from ssfcm.io.programs import Program
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import Table


@dataclass(frozen=True)
class CellMatrix:
    X: Table
    obs: pd.DataFrame  # about the rows, which its index names
    var: pd.DataFrame  # about the columns
    notes: list[str]
    program: Program
    sentences: list[str] = field(default_factory=list)  # for the methods paragraph
    files: list[str] = field(default_factory=list)  # the FCS files that were joined
    lacking: dict[str, list[str]] = field(default_factory=dict)  # the files that lack a column

    def check_complete(self, names: Sequence[str]) -> None:
        """Refuse these columns unless every file has them."""
        if gaps := [f"{name} (not in {listing(self.lacking[name], 3)})" for name in names if name in self.lacking]:
            raise InputError(
                f"The files' panels differ: {listing(gaps)}. Name the markers that all share with --columns, or keep "
                "one panel to a folder."
            )
