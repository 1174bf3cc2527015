"""All that an analysis or a prediction gives, apart from its figures: in memory, in a folder, and in an AnnData."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from ssfcm.analysis.findings import MOST_LINES, listing_of
from ssfcm.io.measurements import NUMBERED
from ssfcm.methods.model import Model
from ssfcm.methods.model_file import ForeignModelError, read_model, write_model
from ssfcm.persistence.files import DamagedFileError, write_text, written_whole
from ssfcm.persistence.tables import Columns, read_csv, write_csv
from ssfcm.report.analysis.contents import PREDICTION_FILES, RESULT_FILES, UNASSIGNED
from ssfcm.report.analysis.findings import Findings, Moved, read_findings, summary, write_findings
from ssfcm.report.analysis.tables import baseline_table
from ssfcm.report.common.blocks import as_latex
from ssfcm.utils.arrays import Indices, Matrix
from ssfcm.utils.errors import InputError, listing

RowKey = tuple[str, int]
_OURS = re.compile(r"(X_)?ssfcm(_memberships?)?")


@dataclass(frozen=True)
class Outputs:
    tables: dict[str, Columns]  # each CSV file, by its name
    summary: dict[str, Any]
    findings: Findings | None = None  # a prediction has none
    model: Model | None = None
    model_file: bytes | None = field(default=None, repr=False)  # as it was read, since an old format cannot be written
    coordinates: Callable[[], Matrix | None] | None = None  # of the rows, in the learned metric
    input_rows: dict[str, Indices] = field(default_factory=dict)  # of each table's lines, where they are known

    def write(self, folder: Path) -> None:
        for name, columns in self.tables.items():
            write_csv(folder / f"{name}.csv", columns)
        if "baseline" in self.tables:
            write_text(
                folder / "baseline.tex", as_latex(baseline_table(self.tables["baseline"]), "Baseline characteristics")
            )
        write_text(folder / "summary.json", json.dumps(self.summary, indent=2, ensure_ascii=False) + "\n")
        if self.findings is None:
            return
        write_findings(folder, self.findings)
        write_text(folder / "methods.txt", self.findings.methods_paragraph + "\n")
        if self.model_file is not None:
            (folder / "model.npz").write_bytes(self.model_file)
        elif self.model is not None:
            write_model(folder / "model.npz", self.model)

    def compared_with(self, earlier: Columns) -> Self:
        """With the rows whose call differs from that in an earlier table of memberships."""
        before, after = calls_of(earlier), calls_of(self.tables["memberships"])
        uneven = {name for name, _ in before.keys() ^ after.keys()}  # nothing says which copy of such an id is which
        shared = [key for key in after if key[0] not in uneven]
        if self.findings is None or not shared:
            return self
        if NUMBERED in self.findings.notes and before.keys() != after.keys():  # the numbers may have shifted
            return self
        successors = _successors(earlier, self.tables["memberships"], shared)
        keys = [key for key in shared if successors.get(before[key], before[key]) != after[key]]
        changed = set(keys)
        was, now = [before[key] for key in keys], [after[key] for key in keys]
        table: Columns = [("id", [name for name, _ in keys]), ("before", was), ("after", now)]
        moved: Moved = {
            "n_shared": len(shared),
            "n_moved": len(keys),
            "n_gained": was.count(UNASSIGNED),
            "n_lost": now.count(UNASSIGNED),
            "renamed": {old: new for old, new in successors.items() if new not in (old, None)},
        }
        listings = self.findings.listings | {"moved": listing_of(table, MOST_LINES)}
        findings = replace(self.findings, moved=moved, listings=listings)
        tables, input_rows = self.tables | {"moved": table}, dict(self.input_rows)
        if input_rows:
            input_rows["moved"] = input_rows["memberships"][np.array([key in changed for key in after])]
        return replace(self, tables=tables, findings=findings, summary=summary(findings), input_rows=input_rows)


def _successors(earlier: Columns, later: Columns, shared: list[RowKey]) -> dict[str, Any]:
    """For each earlier cluster that no label names, the later such cluster that took its place, or None.

    Their numbers are arbitrary, so they are matched one to one by the rows that they share.
    """
    classes = {label for table in (earlier, later) for label in dict(reversed(table)).get("given_label", ())}
    before, after = (dict(zip(row_keys(table[0][1]), table[1][1], strict=True)) for table in (earlier, later))
    overlaps = Counter((before[key], after[key]) for key in shared)
    old, new = (sorted({pair[side] for pair in overlaps} - classes) for side in (0, 1))
    counts = np.array([[overlaps[first, second] for second in new] for first in old]).reshape(len(old), len(new))
    matches = zip(*linear_sum_assignment(counts, maximize=True), strict=True)
    return dict.fromkeys(old) | {old[i]: new[j] for i, j in matches if counts[i, j]}


def row_keys(ids: Iterable[object]) -> list[RowKey]:
    """Each id with the number of times that it came before, since ids may repeat."""
    seen, keys = Counter[str](), []
    for name in map(str, ids):
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys


def calls_of(memberships: Columns) -> dict[RowKey, str]:
    """In a release that made no calls, every row was given to its cluster. A user's own column may be named `call`."""
    (_, ids), (_, clusters) = memberships[:2]
    named = (calls for name, calls in reversed(memberships) if name.partition(" (")[0] == "call")
    ours = (
        calls for calls in named if all(call in (own, UNASSIGNED) for call, own in zip(calls, clusters, strict=True))
    )
    return dict(zip(row_keys(ids), next(ours, clusters), strict=True))


def read_memberships(folder: str | Path) -> Columns:
    path = Path(folder, "memberships.csv")
    if not path.is_file():
        raise InputError(f"{folder} is no result, as it has no memberships.csv. Give the --out of `ssfcm cluster`.")
    columns = read_csv(path)
    if [name for name, _ in columns[:3]] != ["id", "cluster", "membership"]:
        raise DamagedFileError(f"{path} does not begin with the columns id, cluster and membership. Make it again.")
    return columns


def read_outputs(folder: Path) -> Outputs:
    """The folder of an analysis by any release, or that of `predict --report`."""
    tables = {"memberships": read_memberships(folder)}
    is_prediction = (folder / "cohorts.csv").is_file()
    for path in (folder / name for name in (PREDICTION_FILES if is_prediction else RESULT_FILES)):
        if path.suffix == ".csv" and path.stem not in tables and path.is_file():
            tables[path.stem] = read_csv(path)
    try:
        if is_prediction:
            return Outputs(tables, json.loads((folder / "summary.json").read_text(encoding="utf-8")))
        findings, model_file = read_findings(folder), (folder / "model.npz").read_bytes()
    except (FileNotFoundError, json.JSONDecodeError) as error:
        raise DamagedFileError(
            f"The result in {folder} is not whole ({error}). Restore it or make it again."
        ) from error
    try:
        model = read_model(folder / "model.npz")
    except ForeignModelError:
        model = None
    return Outputs(tables, summary(findings), findings, model, model_file)


def annotate(adata: Any, outputs: Outputs, key: str = "ssfcm", cells: list[str] | None = None) -> None:
    """Put the results where scanpy looks for them. `cells` names the rows, if their ids do not. Others get NaN."""
    coordinates = outputs.coordinates() if outputs.coordinates else None
    memberships = outputs.tables["memberships"]
    names, calls = [cluster["name"] for cluster in outputs.summary["clusters"]], calls_of(memberships)
    keys = row_keys(cells) if cells else list(calls)
    place = {row: number for number, row in enumerate(keys)}
    rows = np.array([place.get(row, -1) for row in row_keys(adata.obs_names)], dtype=np.intp)
    if not (rows >= 0).any():
        raise InputError(
            f"The AnnData has none of the result's rows. Its cells begin {listing(adata.obs_names[:3])}, and the "
            f"result's ids {listing(name for name, _ in keys[:3])}. Give the AnnData that was analysed."
        )
    if not adata.obs_names.is_unique and keys != row_keys(adata.obs_names):
        raise InputError("Cells share a name, so they cannot be matched. Call obs_names_make_unique, and run again.")

    def by_cell(values: Any) -> Matrix:
        values = np.asarray(values, dtype=float)
        return np.concatenate([values, np.full((1, *values.shape[1:]), np.nan)])[rows]

    shares = by_cell(np.array([values for _, values in memberships[3 : 3 + len(names)]], dtype=float).T)
    categories = list(dict.fromkeys([*names, UNASSIGNED]))
    adata.obs[key] = pd.Categorical(np.array([*calls.values(), None], dtype=object)[rows], categories)
    adata.obs[f"{key}_membership"] = shares.max(axis=1)
    adata.obsm[f"{key}_memberships"] = shares  # an array, since a class's name may be no valid key of a file
    adata.obsm.pop(f"X_{key}", None)  # an earlier round's
    if coordinates is not None:
        adata.obsm[f"X_{key}"] = by_cell(coordinates)
    plain = {name: value for name, value in outputs.summary.items() if isinstance(value, str | int | float)}
    adata.uns[key] = plain | {"clusters": names}
    adata.uns.pop(f"{key}_colors", None)


def write_h5ad(source: Any, destination: str, outputs: Outputs) -> None:
    """A copy of an AnnData, or of an h5ad file, with the results in it."""
    import anndata

    adata = anndata.read_h5ad(source) if isinstance(source, str) else source.to_memory(copy=True)
    annotate(adata, outputs)
    with written_whole(destination) as partial:
        adata.write_h5ad(partial)


def is_earlier_copy(path: Path, source: Any) -> bool:
    """Whether `write_h5ad` could have made this file from `source`: the same cells, and nothing added but results."""
    import anndata

    def contents(adata: Any) -> tuple[list[str], set[tuple[str, str]]]:
        places = ("obs", "var", "obsm", "varm", "obsp", "layers", "uns")
        found = list(adata.obs_names), {(place, key) for place in places for key in getattr(adata, place)}
        if adata is not source:
            adata.file.close()
        return found

    try:
        cells, keys = contents(anndata.read_h5ad(path, backed="r"))
    except (OSError, KeyError, TypeError, ValueError):
        return False
    own_cells, own_keys = contents(anndata.read_h5ad(source, backed="r") if isinstance(source, str) else source)
    return cells == own_cells and ("uns", "ssfcm") in keys and all(_OURS.fullmatch(key) for _, key in keys - own_keys)
