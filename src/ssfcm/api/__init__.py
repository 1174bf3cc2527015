"""A whole analysis in one call."""

from typing import Any

from ssfcm.analysis.rounds import as_previous
from ssfcm.api.commands import copy_writer, method_of, with_warnings
from ssfcm.api.pipeline import run_analysis
from ssfcm.api.result import Result, read_result
from ssfcm.api.settings import settings_of
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.utils.progress import quietly

__all__ = ["Result", "analyse", "read_result"]


def analyse(data: Any, **options: Any) -> Result:
    """Cluster a table, test whether its labels helped, and describe the clusters. It writes and draws nothing.

    Parameters
    ----------
    data : path, DataFrame, array or AnnData
        A row for each thing to cluster. It is not changed.
    **options
        Those of `ssfcm cluster`, with underscores: `label_column="type"`, `error_rate=0.01`, `layer="X_pca"`.
        `labels` may also be a Series or a dict keyed like the rows, a label for each row, or a list of several
        such sources. `pairs` may be a DataFrame or a list of (id, id, "must" or "cannot"), and `sample_sheet` a
        DataFrame. `markers` and `hierarchy` may be a DataFrame or a dict, and `reference` a DataFrame or an
        AnnData. `previous` may be a `Result`: labels for the rows of its `check_next` measure the error.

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
    previous = None
    if isinstance(earlier := options.get("previous"), Result):
        previous, options["previous"] = as_previous(earlier.frames["memberships"], earlier.details), None
    settings = settings_of(AnalysisSettings, data, options)
    write_copy = copy_writer(settings)
    with quietly():
        result = run_analysis(settings, method_of(settings), previous)
    write_copy(result)
    return with_warnings(result)
