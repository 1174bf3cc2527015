"""Sample sheets: what is known about each sample, and which samples are replicates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ssfcm.config.table import TableSettings
from ssfcm.io.cells import rough_value
from ssfcm.io.dataset import Dataset
from ssfcm.io.keyed import read_columns
from ssfcm.io.labels import common_spellings
from ssfcm.io.names import ColumnFinder, folded, made_unique, suggests_label
from ssfcm.io.programs import Program, id_index
from ssfcm.io.rows import tested_names
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.side_information import MISSING_WORDS

_REPLICATE = re.compile(r"(.*[\W_])?rep(licate)?s?([\W_].*)?")
_TIME = re.compile(r".*time.*|(day|hour|week|stage)s?")
_CONDITION = re.compile(r"treatment|genotype|dose|drug")
_GAPS = set(MISSING_WORDS) - {"none", "-"}  # these two may be a dose


@dataclass(frozen=True)
class Sheet:
    path: str
    samples: Sequence[str]
    columns: dict[str, list[str]]  # a cell for each sample, blank where the sheet lacks it
    order: list[int]  # of the samples that it lists

    @property
    def finder(self) -> ColumnFinder:
        return ColumnFinder(list(self.columns), ())

    @property
    def only_groups(self) -> bool:
        """Whether the sheet says no more than which samples are replicates."""
        return sum(not _REPLICATE.fullmatch(folded(name)) for name in self.columns) <= 1

    def of(self, samples: Sequence[str]) -> "Sheet":
        """The sheet for some of its samples."""
        place = {name: k for k, name in enumerate(self.samples)}
        columns = {heading: [cells[place[name]] for name in samples] for heading, cells in self.columns.items()}
        return Sheet(self.path, samples, columns, list(range(len(samples))))

    def groups(self, chosen: Sequence[str], notes: list[str]) -> list[str]:
        """Each sample's condition: its cells in the `chosen` columns, or else in those that state the design."""
        names = [list(self.columns)[k] for k in self.finder.several(chosen)] or self._design()
        parts = []
        for name in names:
            cells = self.columns[name]
            is_number = ~np.isnan([rough_value(cell) for cell in cells])
            if is_number.mean() > 0.5:  # among words, NA may be a tissue or a drug
                cells = ["" if folded(cell) in _GAPS else cell for cell in cells]
            if absent := [sample for sample, cell in zip(self.samples, cells, strict=True) if not cell]:
                raise InputError(
                    f"{self.path} gives no group for {listing(absent)}. Add them to it, or leave them out with "
                    "--columns or --annotation-columns."
                )
            spelling = common_spellings(cells, notes)
            needs_name = len(names) > 1 and is_number.all()
            parts.append([f"{name} {spelling[cell]}" if needs_name else spelling[cell] for cell in cells])
        groups = [" ".join(cells) for cells in zip(*parts, strict=True)]
        by = f" ({' × '.join(names)}; --average-by names other columns)" if len(self.columns) > 1 else ""
        notes.append(f"Averaged {len(groups)} samples into {len(set(groups))} groups by {self.path}{by}.")
        return groups

    def _design(self) -> list[str]:
        names = [name for name in self.columns if not _REPLICATE.fullmatch(folded(name))] or list(self.columns)
        if len(names) == 1:
            return names
        names = [name for name in names if self._n_groups([name]) > 1]
        design = [name for name in names if suggests_label(name) or _CONDITION.fullmatch(folded(name))]
        design += [name for name in names if _TIME.fullmatch(folded(name))]
        for name in sorted(design, key=lambda name: folded(name) == "group"):  # drop what the others imply
            rest = [other for other in design if other != name]
            if rest and self._n_groups(rest) == self._n_groups(design):
                design = rest
        if not design and len(names) != 1:
            raise InputError(
                f"Several columns of {self.path} could hold the group: {listing(self.columns)}. Name those that "
                "replicates share with --average-by."
            )
        return design or names

    def _n_groups(self, names: Sequence[str]) -> int:
        return len(set(zip(*(map(folded, self.columns[name]) for name in names), strict=True)))


class Samples(NamedTuple):
    """What the file and the sample sheet say of the samples."""

    program: Program
    are_rows: bool  # as far as the file says
    sheet: Sheet | None = None  # one about the rows, which is to average them
    conditions: Mapping[str, str] | None = None  # of each sample, if replicates are to be averaged

    def about(self, table: Dataset) -> dict[str, Any]:
        """What the steps of preparation are told beside the values."""
        names = table.ids if self.are_rows else table.feature_names
        return {
            "ids": table.ids,
            "conditions": self.conditions and [self.conditions[name] for name in names],
            "absent": np.isin(table.feature_names, table.absent) if table.absent else False,
            "are_intensities": self.program.values == "intensities",
            "samples_are_rows": self.are_rows,
        }


def sheet_about_rows(
    ids: list[str], options: TableSettings, notes: list[str]
) -> tuple[dict[str, list[str]], Sheet | None]:
    """The columns that a sheet adds to the table, and the sheet itself if it is to average the rows."""
    if not options.sample_sheet:
        return {}, None
    sheet = read_sheet(options.sample_sheet, ids, notes)
    named = [options.label_column, options.group_column, options.batch_column, *tested_names(options)]
    named += [*options.annotation_columns, *options.categorical]
    if sheet.only_groups and not any(name and sheet.finder.knows(name) for name in named):
        return {}, sheet
    if unlisted := sorted(set(range(len(ids))).difference(sheet.order)):
        notes.append(f"{sheet.path} says nothing of {listing(ids[row] for row in unlisted)}.")
    if not options.average_by:
        notes.append(f"Joined the columns of {sheet.path}. No samples are averaged without --average-by.")
    return sheet.columns, sheet if options.average_by else None


def read_sheet(path: str, samples: Sequence[str], notes: list[str]) -> Sheet:
    index = id_index(samples)
    headings, body, key = read_columns(path, index, samples, notes)
    line_of: dict[int, list[str]] = {}
    for cells in body:
        for sample in index.find(cells[key]):
            first = line_of.setdefault(sample, cells)
            for heading, one, other in zip(headings, first, cells, strict=True):
                if folded(one) != folded(other) and not _REPLICATE.fullmatch(folded(heading)):
                    raise InputError(f"{path} puts '{cells[key]}' in both '{one}' and '{other}'. Keep one.")
    if unknown := [cells[key] for cells in body if cells[key] and not index.find(cells[key])]:
        notes.append(f"{path} names samples that are not being clustered: {listing(unknown)}.")
    used = [k for k in range(len(headings)) if k != key and any(cells[k] for cells in body)]
    used = [k for k in used if headings[k]] or used  # R's row numbers have no name
    if not used:
        raise InputError(f"{path} has names but no group beside them. Give each line a name and its group.")
    names = made_unique([headings[k] or f"column {k + 1}" for k in used])
    lines = [line_of.get(sample, [""] * len(headings)) for sample in range(len(samples))]
    columns = {name: [cells[k] for cells in lines] for name, k in zip(names, used, strict=True)}
    return Sheet(path, samples, columns, list(line_of))
