"""What a result takes over from the one before it: the rows that were drawn, and the calls to compare with."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from scipy.optimize import linear_sum_assignment

from ssfcm.analysis.contents import FORMS, UNASSIGNED
from ssfcm.analysis.storage import read_findings, read_memberships
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.names import made_unique


class Previous(NamedTuple):
    memberships: pd.DataFrame
    draws: list[list[str]]  # the last is its `check_next`


def read_previous(folder: str | Path) -> Previous:
    memberships = read_memberships(Path(folder))
    draws = read_findings(Path(folder))[1]["draws"] if Path(folder, "findings.npz").is_file() else []
    return Previous(memberships, draws)


def previous_of(options: AnalysisSettings) -> Previous | None:
    """The result that the options name, or else the one whose form is among the labels."""
    folder = options.previous or next((Path(path).parent for path in options.labels[::-1] if is_form(path)), None)
    return None if folder is None else read_previous(folder)


def is_form(path: str) -> bool:
    return Path(path).name in FORMS and Path(path).with_name("findings.npz").is_file()


def with_earlier_answers(options: AnalysisSettings) -> AnalysisSettings:
    """A result's check_next.csv brings the answers of the rounds before it, so that one command serves every round."""
    labels = []
    for path in options.labels:
        earlier = Path(path).with_name("checked.csv") if is_form(path) else None
        has_answers = earlier and earlier.is_file() and len(earlier.read_bytes().strip().splitlines()) > 1
        labels += [str(earlier), path] if has_answers and earlier != Path(path) else [path]
    return options.model_copy(update={"labels": labels})


def compare_calls(earlier: pd.DataFrame, later: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any] | None]:
    """The lines of `later` whose call has changed, and the counts. Without a shared row there are no counts."""
    counts = [table["id"].value_counts() for table in (earlier, later)]
    # Nothing says which copy of an id is which, unless both tables have it equally often.
    is_shared = later["id"].map(counts[0]) == later["id"].map(counts[1])
    places = pd.Index(made_unique(earlier["id"].tolist())).get_indexer(made_unique(later["id"].tolist()))
    after = later[is_shared]
    before = earlier.iloc[places[is_shared]].set_axis(after.index)
    classes = {label for table in (earlier, later) for label in table.get("given_label", ())}
    successors = _successors(before["cluster"], after["cluster"], classes)
    has_moved = before["call"].map(lambda call: successors.get(call, call)) != after["call"]
    moved = pd.DataFrame({"id": after["id"], "before": before["call"], "after": after["call"]})[has_moved]
    if after.empty:
        return moved, None
    return moved, {
        "n_shared": len(after),
        "n_moved": len(moved),
        "n_gained": int((moved["before"] == UNASSIGNED).sum()),
        "n_lost": int((moved["after"] == UNASSIGNED).sum()),
        "renamed": {old: new for old, new in successors.items() if new not in (old, None)},
    }


def _successors(before: pd.Series, after: pd.Series, classes: set[str]) -> dict[str, Any]:
    """For each earlier cluster that no label names, the later such cluster that took its place, or None.

    Their numbers are arbitrary, so they are matched one to one by the rows that they share.
    """
    shared = pd.crosstab(before, after)
    shared = shared.loc[~shared.index.isin(classes), ~shared.columns.isin(classes)]
    matches = zip(*linear_sum_assignment(shared.to_numpy(float), maximize=True), strict=True)
    return dict.fromkeys(shared.index) | {shared.index[i]: shared.columns[j] for i, j in matches if shared.iloc[i, j]}
