"""A whole analysis in one call. The command is a thin caller of this module."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property, partial
from html import escape
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import ValidationError

from ssfcm.analysis import outputs as stored
from ssfcm.analysis.fitting import run_analysis
from ssfcm.analysis.outputs import Outputs
from ssfcm.analysis.prediction import run_prediction
from ssfcm.analysis.progress import quietly
from ssfcm.config.analysis import AnalysisSettings, PredictionSettings
from ssfcm.config.base import first_fault
from ssfcm.config.figures import FigureStyle
from ssfcm.config.root import Config
from ssfcm.config.table import TableSettings
from ssfcm.io.memory import InMemory
from ssfcm.methods.method import Method
from ssfcm.methods.model_file import read_model
from ssfcm.methods.resolving import MethodNames
from ssfcm.persistence.files import write_text
from ssfcm.persistence.folders import check_inputs_are_safe, check_nothing_is_lost, staged
from ssfcm.persistence.tables import as_frame, write_csv
from ssfcm.report.analysis.contents import FIGURE_NAMES, PREDICTION_FIGURES, PREDICTION_FILES, RESULT_FILES
from ssfcm.report.analysis.wording import headline
from ssfcm.utils.errors import InputError, listing, unknown_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Options = TypeVar("Options", bound=TableSettings)

_OF_ROWS = ("memberships", "mixtures", "label_next", "doubtful_labels", "moved")  # the tables with the input's index
_GIVEN_LABELS = "given labels"


def analyse(data: Any, **options: Any) -> "Result":
    """Cluster a table, test whether its labels helped, and describe the clusters. It writes and draws nothing.

    Parameters
    ----------
    data : path, DataFrame, array or AnnData
        A row for each thing to cluster. It is not changed.
    **options
        Those of `ssfcm cluster`, with underscores: `label_column="type"`, `error_rate=0.01`, `layer="X_pca"`.
        `labels` may also be a Series or a dict keyed like the rows, or a label for each row. `pairs` may be a
        DataFrame or a list of (id, id, "must" or "cannot"), `sample_sheet` a DataFrame, and `previous` a `Result`.

    Returns
    -------
    result : Result

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> wine = load_wine(as_frame=True)
    >>> analyse(wine.data, labels=wine.target[::5], clusters=3).summary["n_clusters"]
    3
    """
    previous = options.pop("previous")._outputs if isinstance(options.get("previous"), Result) else None
    settings = _settings(AnalysisSettings, data, options)
    with quietly():
        outputs = run_analysis(settings, method_of(settings), previous and previous.tables["memberships"])
    return _with_warnings(Result(outputs, settings))


def read_result(folder: str | os.PathLike[str]) -> "Result":
    """Open a folder that `ssfcm cluster`, `Result.write` or the workflow made, in this or an earlier release.

    Parameters
    ----------
    folder : path

    Returns
    -------
    result : Result
        Its tables of rows are indexed by id. A table that the release did not make is empty.
    """
    return Result(stored.read_outputs(Path(folder)))


class Result:
    """What `analyse`, `read_result` and `Result.predict` return. In Jupyter it shows its answer and its map.

    Attributes
    ----------
    memberships, classes, markers, label_next, moved : DataFrame
        And so on for every CSV file of the command. Those with a line for a row have the input's index.
    tables : dict of DataFrame
        All of them, by name.
    summary : dict
        What `summary.json` holds.
    answer : list of str
        The findings in sentences, as the command prints them.
    """

    def __init__(self, outputs: Outputs, options: TableSettings | None = None) -> None:
        self._outputs = outputs
        self._inputs = [path for path in files_read(options) if not isinstance(path, InMemory)] if options else []
        self._input_index = options.table.row_index if options and isinstance(options.table, InMemory) else None
        self.summary = outputs.summary
        self.answer: list[str] = headline(outputs.findings) if outputs.findings else outputs.summary["answer"]

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        files = RESULT_FILES if self._outputs.findings else PREDICTION_FILES
        names = [name.removesuffix(".csv") for name in files if name.endswith(".csv")]
        tables = {name: as_frame(self._outputs.tables.get(name, [])) for name in names}
        for name in (name for name in _OF_ROWS if "id" in tables.get(name, ())):
            table, index = tables[name], self._index(name)
            table.index = index.set_names([None if level in table else level for level in index.names])
        return tables

    def _index(self, name: str) -> pd.Index:
        """Of a table's lines: the input's own, or their ids if the input was a file, or was transposed or averaged."""
        if self._input_index is None or name not in self._outputs.input_rows:
            return pd.Index(list(self._outputs.tables[name][0][1]), dtype=str)
        return self._input_index[self._outputs.input_rows[name]]

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or name == "tables":
            raise AttributeError(name)
        if name not in self.tables:
            raise AttributeError(unknown_name("table", name, self.tables))
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return "\n".join(self._sentences)

    def _repr_html_(self) -> str:
        from ssfcm.report.common.page import embedded

        name = "map" if self._outputs.findings else "cohorts"
        paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in self._sentences)
        image = f'<img src="{embedded(_png(self.figure(name)))}" alt="The figure \'{name}\'" style="max-width: 100%">'
        return f'<div class="tex2jax_ignore mathjax_ignore">{paragraphs}{image}</div>'

    @property
    def _sentences(self) -> list[str]:
        return [*self.answer, *(f"Warning: {text}" for text in self.summary["warnings"] if text not in self.answer)]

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
        from ssfcm.report.analysis import cohorts, page
        from ssfcm.report.common.style import drawing

        drawers: Mapping[str, Any] = page.DRAWERS if self._outputs.findings else cohorts.DRAWERS
        if name not in drawers:
            raise InputError(unknown_name("figure", name, drawers))
        with drawing(FigureStyle.parse(style)):
            sources = [self._outputs.findings] if self._outputs.findings else [self.tables, self.summary]
            figure = drawers[name](*sources).figure
        figure._repr_png_ = partial(_png, figure)  # Jupyter shows a figure by itself only once pyplot is in use
        return figure

    def annotate(self, adata: Any, key: str = "ssfcm") -> None:
        """Put the results into an AnnData, where scanpy's plots find them. Cells are matched by name.

        It sets `obs["ssfcm"]` (the call), `obs["ssfcm_membership"]`, `obsm["ssfcm_memberships"]` (a column for each
        of `uns["ssfcm"]["clusters"]`), `obsm["X_ssfcm"]` (the learned metric, if there is one) and `uns["ssfcm"]`.

        Parameters
        ----------
        adata : AnnData
            It is changed in place. A cell that the result lacks gets NaN.
        key : str
            In the place of "ssfcm", to keep several results in one AnnData.
        """
        outputs, index = self._outputs, self._index("memberships")
        cells = index.astype(str) if index.nlevels == 1 else pd.Index([])
        names = cells.tolist() if cells.isin(adata.obs_names).any() else None  # the ids may be those of a column
        stored.annotate(adata, outputs, key, names)
        if outputs.coordinates is None and outputs.model is not None:  # a folder holds the metric, but not the rows
            with suppress(InputError), quietly():  # the AnnData need not hold the features
                placed = run_prediction(outputs.model, _settings(PredictionSettings, adata, {}))
                points = placed.coordinates() if placed.coordinates else None
                if points is not None and len(points) == adata.n_obs:
                    adata.obsm[f"X_{key}"] = points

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
        if self._outputs.model is None:
            raise InputError("This result holds no model that can be restored. Predict with the result of `analyse`.")
        settings = _settings(PredictionSettings, data, options)
        with quietly():
            return _with_warnings(Result(run_prediction(self._outputs.model, settings), settings))

    def write(self, folder: str | os.PathLike[str], *, force: bool = False, **style: Any) -> None:
        """Write the command's folder: the tables, the model, the figures and `report.html`.

        Parameters
        ----------
        folder : path
            An earlier result there is replaced. Unless `previous` was given, `moved.csv` compares the calls with it.
        force : bool
            Whether to replace files that are no earlier result.
        **style
            The keys of `figures:` in a config, such as `formats=["svg"]`.
        """
        folder, look = Path(folder), FigureStyle.parse(style)
        with result_folder(folder, self._inputs, force, is_prediction=not self._outputs.findings) as stage:
            write_files(compared_with_replaced(self._outputs, folder), stage, look)


def compared_with_replaced(outputs: Outputs, folder: Path) -> Outputs:
    """Beside the result that `folder` holds, if there is one and no other was named."""
    if outputs.findings is None or "previous" in outputs.findings.options or outputs.findings.moved:
        return outputs
    try:
        return outputs.compared_with(stored.read_memberships(folder))
    except InputError:
        return outputs


def write_files(outputs: Outputs, stage: Path, style: FigureStyle) -> None:
    """Write every file of a result into an empty folder."""
    from ssfcm.report.analysis import cohorts, page

    result = Result(outputs)
    outputs.write(stage)
    write_text(stage / "answer.txt", "\n".join(result.answer) + "\n")
    if outputs.findings:
        page.draw_analysis(stage, stage, style)
    else:
        cohorts.draw_prediction(result.tables, outputs.summary, stage, style)


def write_prediction(
    model: str, options: PredictionSettings, out: str | None, report: str | None, force: bool, style: FigureStyle
) -> None:
    """Write the new rows' memberships to the file `out`, and a report on them into the folder `report`."""
    inputs = [model, *options.input_files]
    with result_folder(Path(report), inputs, force, is_prediction=True) if report else nullcontext() as stage:
        outputs = run_prediction(read_model(model), options)
        if out:
            write_csv(Path(out), outputs.tables["memberships"])
        if stage:
            write_files(outputs, stage, style)


def method_of(options: AnalysisSettings) -> Method:
    return MethodNames(Config()).one(options.method.casefold())


def files_of_result(folder: Path, is_prediction: bool) -> list[Path]:
    """All that a result may hold."""
    files, figures = (PREDICTION_FILES, PREDICTION_FIGURES) if is_prediction else (RESULT_FILES, FIGURE_NAMES)
    drawn = [f"figures/{name}.{extension}" for name in figures for extension in ("png", "pdf", "svg", "csv")]
    return [folder / name for name in (*files, "report.html", "answer.txt", *drawn)]


@contextmanager
def result_folder(folder: Path, inputs: Sequence[str], force: bool, is_prediction: bool = False) -> Iterator[Path]:
    """Yield an empty folder, whose files take the place of an earlier result's when the block ends without an error."""
    marks = ("cohorts.csv", "shared_markers.csv") if is_prediction else ("model.npz", "findings.npz")
    outputs = files_of_result(folder, is_prediction)
    check_inputs_are_safe(outputs, inputs)
    is_result = all((folder / name).is_file() for name in marks)
    if not (force or is_result):
        check_nothing_is_lost(folder, outputs, "prediction" if is_prediction else "result")
    with staged(folder, outdated=outputs if is_result else []) as stage:
        yield stage


def files_read(options: TableSettings) -> list[str]:
    """Those that writing must spare. The previous result is not among them, since a round may replace it."""
    return options.model_copy(update={"previous": None}).input_files


def _png(figure: "Figure") -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()


def _with_warnings(result: Result) -> Result:
    for text in result.summary["warnings"]:
        warnings.warn(text, stacklevel=3)
    return result


def _settings(kind: type[Options], data: Any, options: Mapping[str, Any]) -> Options:
    """The checked options, with an `InMemory` for each table that is no file."""
    if unknown := sorted(options.keys() - (kind.model_fields.keys() - {"table"})):
        raise InputError(unknown_name("option", unknown[0], kind.model_fields.keys() - {"table"}))
    given = {name: value for name, value in options.items() if value is not None} | {"table": _as_table(data)}
    if not isinstance(given.get("labels", ""), str | os.PathLike | pd.DataFrame):
        given = _with_labels(given)
    if isinstance(given.get("pairs"), list | tuple):
        given["pairs"] = pd.DataFrame(given["pairs"]).add_prefix("column ")
    names = {"table": f"the {type(given['table']).__name__}", "labels": "labels=", "pairs": "pairs="}
    names["sample_sheet"] = "sample_sheet="
    held = {
        key: InMemory.of(name, given[key])
        for key, name in names.items()
        if isinstance(given.get(key), pd.DataFrame) or hasattr(given.get(key), "obs")
    }
    try:
        return kind.model_validate(given | {key: str(source) for key, source in held.items()}).model_copy(update=held)
    except ValidationError as error:
        raise InputError("{}: {}".format(*first_fault(error))) from None


def _as_table(data: Any) -> Any:
    if isinstance(data, str | os.PathLike | pd.DataFrame) or hasattr(data, "obs"):
        return data
    if isinstance(data, np.ndarray) and data.ndim == 2:
        return pd.DataFrame(data).add_prefix("x").rename_axis("id")
    raise InputError(f"The data must be a path, a DataFrame, a 2-D array or an AnnData, not a {type(data).__name__}.")


def _with_labels(given: dict[str, Any]) -> dict[str, Any]:
    """Labels that are no table. For a DataFrame they follow its index, which need not hold the ids."""
    data, labels = given["table"], given.pop("labels")
    if "label_column" in given:
        raise InputError("These labels have no columns to choose from. Give either labels or label_column.")
    is_frame = isinstance(data, pd.DataFrame)
    index = None if given.get("transpose") else data.index if is_frame else getattr(data, "obs_names", None)
    if not isinstance(labels, pd.Series | Mapping):
        if index is None or np.shape(labels) != index.shape:
            raise InputError("labels must have one entry for each row in memory, or be a Series or dict keyed by id.")
        labels = pd.Series(list(labels), index)
    labels = pd.Series(labels).astype(object)
    labels = labels.mask(labels == -1)  # as the estimators read it
    is_known = labels.index.isin(index if is_frame and index is not None else [])
    if is_known.any() and not is_known.all() and labels.index.dtype.kind in "iu":
        raise InputError(f"labels has keys that the DataFrame's index lacks: {listing(labels.index[~is_known])}.")
    if not (is_known.any() and is_known.all()):
        return given | {"labels": pd.DataFrame({"id": labels.index.astype(str), "label": labels.to_numpy()})}
    if not (labels.index.is_unique or labels.index.equals(index)):
        raise InputError("labels names a row more than once. Keep one label for each.")
    table = data.set_axis(data.columns.to_flat_index(), axis=1)
    table[_GIVEN_LABELS] = labels
    return given | {"table": table, "label_column": _GIVEN_LABELS}
