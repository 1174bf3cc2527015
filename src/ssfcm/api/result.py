"""The result of an analysis or a prediction. Its files, its report and its place in an AnnData are views of it."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from html import escape
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ssfcm.analysis import cells
from ssfcm.analysis.contents import PREDICTION_FILES, PREDICTION_MARKS, RESULT_FILES
from ssfcm.analysis.storage import read_findings, read_memberships, write_findings
from ssfcm.api.settings import settings_of
from ssfcm.config.analysis import PredictionSettings
from ssfcm.config.figures import FigureStyle
from ssfcm.config.table import TableSettings
from ssfcm.io.memory import InMemory
from ssfcm.methods.model import Model
from ssfcm.methods.model_file import ForeignModelError, read_model, write_model
from ssfcm.persistence.files import DamagedFileError, write_text
from ssfcm.persistence.tables import read_csv, typed, write_csv
from ssfcm.report.analysis.tables import baseline_table
from ssfcm.report.analysis.wording import headline
from ssfcm.report.common.latex import as_latex
from ssfcm.utils.arrays import Matrix
from ssfcm.utils.errors import InputError, unknown_name
from ssfcm.utils.progress import quietly

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OF_ROWS = ("memberships", "mixtures", "label_next", "doubtful_labels", "moved", "check_next", "checked")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `analyse`, `read_result` and `Result.predict` return. In Jupyter it shows its answer and its map.

    Attributes
    ----------
    memberships, check_next, classes, markers, label_next, moved : DataFrame
        And so on for every CSV file of the command. Those with a line for a row have the input's index.
    tables : dict of DataFrame
        All of them, by name.
    summary : dict
        What `summary.json` holds.
    answer : list of str
        The findings in sentences, as the command prints them.
    """

    frames: dict[str, pd.DataFrame]  # the tables as they are saved: users' text as typed, and rows by position
    summary: dict[str, Any]
    details: dict[str, Any] = field(default_factory=dict)  # further facts and tables, which only the report shows
    model: Model | None = None
    options: TableSettings | None = None
    coordinates: Callable[[], Matrix | None] | None = None  # of the rows, in the learned metric
    model_file: bytes | None = None  # as it was read, since a model with a foreign estimator cannot be written again

    @property
    def is_prediction(self) -> bool:
        return "cohorts" in self.frames

    @cached_property
    def answer(self) -> list[str]:
        return self.summary["answer"] if self.is_prediction else headline(self)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: typed(frame) for name, frame in self.frames.items()}
        for table in tables.values():
            table.index = pd.RangeIndex(len(table))
        for name in (name for name in _OF_ROWS if "id" in tables.get(name, ())):
            index = self._index(self.frames[name])
            tables[name].index = index.set_names([None if level in tables[name] else level for level in index.names])
        return tables

    def _index(self, frame: pd.DataFrame) -> pd.Index:
        """The input's own, or the ids if the input was a file, or was transposed or averaged."""
        if self.options and isinstance(self.options.table, InMemory) and "input_rows" in self.details:
            return self.options.table.row_index[self.details["input_rows"]["place"][frame.index].to_numpy()]
        return pd.Index(frame["id"].to_numpy(object), dtype=str)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or name in ("tables", "frames"):
            raise AttributeError(name)
        if name not in self.tables:
            raise AttributeError(unknown_name("table", name, self.tables))
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return "\n".join(self._sentences())

    def _repr_html_(self) -> str:
        from ssfcm.report.common.page import embedded

        name = "cohorts" if self.is_prediction else "map"
        paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in self._sentences())
        image = f'<img src="{embedded(_png(self.figure(name)))}" alt="The figure \'{name}\'" style="max-width: 100%">'
        return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{image}</div>'

    def _sentences(self) -> list[str]:
        how = ["In Python: analyse(data, labels=[earlier_labels, answers], previous=result)."]
        warned = [f"Warning: {text}" for text in self.summary["warnings"] if text not in self.answer]
        return [*self.answer, *(how if len(self.frames.get("check_next", ())) else []), *warned]

    @property
    def _page(self) -> Any:
        from ssfcm.report.analysis import cohorts, page  # Matplotlib is loaded only to draw

        return cohorts if self.is_prediction else page

    def figure(self, name: str = "map", **style: Any) -> "Figure":
        """Draw one of the report's figures.

        Parameters
        ----------
        name : str
            As in the folder `figures`: "map", "markers", "profiles" and so on. New rows have "cohorts" and "markers".
        **style
            The keys of `figures:` in a config, such as `width_mm=89`.

        Returns
        -------
        figure : matplotlib.figure.Figure
        """
        from ssfcm.report.common.style import drawing

        if name not in self._page.DRAWERS:
            raise InputError(unknown_name("figure", name, self._page.DRAWERS))
        with drawing(FigureStyle.parse(style)):
            figure = self._page.DRAWERS[name](self).figure
        figure._repr_png_ = partial(_png, figure)  # Jupyter shows a figure by itself only once pyplot is in use
        return figure

    def predict(self, data: Any, **options: Any) -> "Result":
        """Place new rows in these clusters.

        Parameters
        ----------
        data : path, DataFrame, array or AnnData
            Its features are matched by name, and prepared as the first table's were.
        **options
            Those of `ssfcm predict`, with underscores.

        Returns
        -------
        result : Result
            With the tables `memberships`, `cohorts`, `markers` and `shared_markers`.
        """
        from ssfcm.api.commands import with_warnings

        return with_warnings(self._predicted(data, options))

    def _predicted(self, data: Any, options: dict[str, Any]) -> "Result":
        from ssfcm.api.pipeline import run_prediction

        if self.model is None:
            raise InputError("This result holds no model that can be restored. Predict with the result of `analyse`.")
        with quietly():
            return run_prediction(self.model, settings_of(PredictionSettings, data, options))

    def annotate(self, adata: Any, key: str = "ssfcm") -> None:
        """Put the results into an AnnData, where scanpy's plots find them.

        It sets `obs["ssfcm"]` (the call), `obs["ssfcm_membership"]`, `obsm["ssfcm_memberships"]` (a column for each
        of `uns["ssfcm"]["clusters"]`), `obsm["X_ssfcm"]` (the learned metric, if there is one) and `uns["ssfcm"]`.

        Parameters
        ----------
        adata : AnnData
            It is changed in place. Cells are matched by position if it is the one that was analysed, and otherwise
            by name. A cell that the result lacks gets NaN.
        key : str
            In the place of "ssfcm", to keep several results in one AnnData.
        """
        memberships = self.tables["memberships"]
        places = self.details["input_rows"]["place"].to_numpy() if "input_rows" in self.details else None
        rows = cells.rows_of_cells(adata, memberships, places)
        points = self.coordinates() if self.coordinates else None
        cells.annotate(adata, key, memberships, self.summary, rows, points)
        if self.coordinates is None:  # a folder holds the metric, but not the rows
            with suppress(InputError):  # the AnnData need not hold the features
                placed = self._predicted(adata, {})
                points = placed.coordinates() if placed.coordinates else None
                if points is not None and len(points) == adata.n_obs:
                    adata.obsm[f"X_{key}"] = np.where(rows[:, None] >= 0, points, np.nan)

    def write(self, folder: str | os.PathLike[str], *, force: bool = False, **style: Any) -> None:
        """Write the command's folder: the tables, the model, the figures and `report.html`.

        Parameters
        ----------
        folder : path
            An earlier result there is replaced. Unless `previous` was given, `moved.csv` compares the calls with it.
        force : bool
            Whether to write where files that ssfcm did not write are in the way. They are moved into `kept/`.
        **style
            The keys of `figures:` in a config, such as `formats=["svg"]`.
        """
        from ssfcm.api.commands import write_result

        with quietly():
            write_result(self, Path(folder), FigureStyle.parse(style), force)

    # The parts of `write`, for a caller that looks after the files itself, as the workflow does.

    def write_tables(self, folder: Path) -> None:
        """Write `RESULT_FILES` or `PREDICTION_FILES`."""
        for name, frame in self.frames.items():
            write_csv(folder / f"{name}.csv", frame)
        if len(self.frames["baseline"].columns):
            table = baseline_table(self.frames["baseline"])
            write_text(folder / "baseline.tex", as_latex(table, "Baseline characteristics"))
        write_text(folder / "summary.json", json.dumps(self.summary, indent=2, ensure_ascii=False) + "\n")
        if self.is_prediction:
            return
        write_findings(folder, self.summary, self.details)
        write_text(folder / "methods.txt", self.details["methods_paragraph"] + "\n")
        if self.model_file is not None:
            (folder / "model.npz").write_bytes(self.model_file)
        elif self.model is not None:
            write_model(folder / "model.npz", self.model)

    def write_report(self, folder: Path, style: FigureStyle) -> None:
        """Write `report_files`."""
        write_text(folder / "answer.txt", "\n".join(self.answer) + "\n")
        self._page.draw_report(self, folder, style)

    def write_memberships(self, path: str | Path) -> None:
        write_csv(Path(path), self.frames["memberships"])

    def write_h5ad(self, source: str, path: str | Path) -> None:
        """Write a copy of the analysed AnnData or h5ad file, with the results in it."""
        with cells.copy_of(source, path) as adata:
            self.annotate(adata)


def read_result(folder: str | os.PathLike[str]) -> Result:
    """Open a folder that `ssfcm cluster`, `Result.write` or the workflow made, in this or an earlier release.

    Parameters
    ----------
    folder : path

    Returns
    -------
    result : Result
        Its tables of rows are indexed by id. A table that the release did not make is empty.
    """
    folder = Path(folder)
    frames = {"memberships": read_memberships(folder)}
    is_prediction = all((folder / name).is_file() for name in PREDICTION_MARKS)
    for path in (folder / name for name in (PREDICTION_FILES if is_prediction else RESULT_FILES)):
        if path.suffix == ".csv" and path.stem not in frames and path.stem != "check_next":
            frames[path.stem] = read_csv(path) if path.is_file() else pd.DataFrame()
    try:
        if is_prediction:
            return Result(frames, json.loads((folder / "summary.json").read_text(encoding="utf-8")))
        (summary, details), model_file = read_findings(folder), (folder / "model.npz").read_bytes()
    except (FileNotFoundError, json.JSONDecodeError) as error:
        raise DamagedFileError(
            f"The result in {folder} is not whole ({error}). Restore it or make it again."
        ) from error
    # The user may have saved the form in any way, so it is the blank one that was drawn.
    frames["check_next"] = pd.DataFrame({"id": (details["draws"] or [[]])[-1], "label": ""})
    with suppress(DamagedFileError, OSError):
        if (form := read_csv(folder / "check_next.csv")).iloc[:, :1].equals(frames["check_next"][["id"]]):
            frames["check_next"] = form
    try:
        model = read_model(folder / "model.npz")
    except ForeignModelError:
        model = None
    return Result(frames, summary, details, model, model_file=model_file)


def _png(figure: "Figure") -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()
