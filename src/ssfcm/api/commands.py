"""Whole commands: refuse before any work if a file would be lost, run the pipeline, and write its result."""

import shlex
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from ssfcm.analysis import contents
from ssfcm.analysis.rounds import Previous, as_previous, compare_calls, previous_folder, read_previous
from ssfcm.api.pipeline import run_analysis, run_prediction
from ssfcm.api.result import Result
from ssfcm.config.analysis import AnalysisSettings, PredictionSettings
from ssfcm.config.figures import FigureStyle
from ssfcm.config.root import Config
from ssfcm.config.table import TableSettings
from ssfcm.io.memory import InMemory
from ssfcm.methods.method import Method
from ssfcm.methods.model_file import read_model
from ssfcm.methods.resolving import MethodNames
from ssfcm.persistence.own_files import OwnFiles, own_file
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.progress import announce, say


def method_of(options: AnalysisSettings) -> Method:
    return MethodNames(Config()).one(options.method.casefold())


def cluster(
    options: AnalysisSettings, method: Method, folder: Path, style: FigureStyle, force: bool, words: Sequence[str] = ()
) -> None:
    """`words` are those of the command that takes the next round's answers."""
    write_copy = copy_writer(options, force)
    with _result_folder(folder, style, force, _files_read(options), bool(options.survival_time)) as stage:
        result = run_analysis(options, method, None if previous_folder(options) else _replaced(folder))
        if words:
            result = replace(result, details=result.details | {"next_command": shlex.join(words)})
        say(result.answer)
        if words and len(result.check_next):
            say([f"Fill in the column 'label' of {folder / 'check_next.csv'}, and run:", f"  {shlex.join(words)}"])
        announce("Writing the tables")
        result.write_tables(stage)
        announce("Drawing the report")
        result.write_report(stage, style)
    write_copy(result)


def predict(
    model: str, options: PredictionSettings, out: str | None, report: str | None, style: FigureStyle, force: bool
) -> None:
    """Write the new rows' memberships to the file `out`, and a report on them into the folder `report`."""
    inputs, has_survival = [model, *options.input_files], bool(options.survival_time)
    of_report = ["", *contents.PREDICTION_FILES, *contents.report_files(style.formats, has_survival, True)]
    if out and report and Path(out).resolve() == Path(report, "memberships.csv").resolve():
        out = None  # it is the same table
    if out and report and Path(out).resolve() in (Path(report, name).resolve() for name in of_report):
        raise InputError(f"The report would replace {out}. Choose another --out.")
    if out:
        own_file(out).check([Path(out).name], inputs, force)
    with _result_folder(Path(report), style, force, inputs, has_survival, True) if report else nullcontext() as stage:
        result = run_prediction(read_model(model), options)
        if out:
            result.write_memberships(out)
            own_file(out).record([Path(out).name])
        if stage:
            result.write_tables(stage)
            result.write_report(stage, style)


def write_result(result: Result, folder: Path, style: FigureStyle, force: bool) -> None:
    inputs = _files_read(result.options) if result.options else []
    with _result_folder(folder, style, force, inputs, "survival" in result.summary, result.is_prediction) as stage:
        if not (result.is_prediction or result.details["moved"]) and (previous := _replaced(folder)):
            moved, movement = compare_calls(previous, as_previous(result.frames["memberships"], result.details))
            summary = result.summary | {"n_moved": movement and movement["n_moved"]}
            frames, details = result.frames | {"moved": moved}, result.details | {"moved": movement}
            result = replace(result, frames=frames, summary=summary, details=details)
        result.write_tables(stage)
        result.write_report(stage, style)


def copy_writer(options: AnalysisSettings, force: bool = False) -> Callable[[Result], None]:
    """Check that any `write_h5ad` can be written, and return the function that does it."""
    source, path = options.table, options.write_h5ad
    if not path:
        return lambda _: None
    is_anndata = source.is_anndata if isinstance(source, InMemory) else source.lower().endswith(".h5ad")
    if not is_anndata or options.transpose or options.average_by or options.id_column:
        raise InputError(
            f"--write-h5ad copies an h5ad file whose cells are clustered under their own names, and {source} is not "
            "read as one. Leave it out, and use memberships.csv."
        )
    own_file(path).check([Path(path).name], options.input_files, force)

    def write(result: Result) -> None:
        result.write_h5ad(source, path)
        own_file(path).record([Path(path).name])

    return write


def with_warnings(result: Result) -> Result:
    for text in result.summary["warnings"]:
        warnings.warn(text, stacklevel=3)
    return result


@contextmanager
def _result_folder(
    folder: Path, style: FigureStyle, force: bool, inputs: list[str], has_survival: bool, is_prediction: bool = False
) -> Iterator[Path]:
    """Yield an empty folder, whose files take the place of an earlier result's when the block ends without an error."""
    kind, marks = ("prediction", contents.PREDICTION_MARKS) if is_prediction else ("result", contents.RESULT_MARKS)
    own, names = OwnFiles(folder, kind, marks), contents.PREDICTION_FILES if is_prediction else contents.RESULT_FILES
    # A form is there to be filled in, so it never stands in the way. It is kept, like any file that is not ours.
    guarded = [name for name in names if name not in contents.FORMS or not own.checksum_file.exists()]
    own.check([*guarded, *contents.report_files(style.formats, has_survival, is_prediction)], inputs, force)
    kept: list[Path] = []
    with own.staged(kept, inputs) as stage:
        yield stage
    if kept:
        say([f"Files that were edited or have no checksum are kept: {listing(kept, 3)}."])


def _replaced(folder: Path) -> Previous | None:
    with suppress(InputError):
        return read_previous(folder)
    return None


def _files_read(options: TableSettings) -> list[str]:
    """Those that writing must spare. The previous result is not among them, since a round may replace it."""
    files = options.model_copy(update={"previous": None}).input_files
    return [path for path in files if not isinstance(path, InMemory)]
