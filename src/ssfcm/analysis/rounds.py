"""What a result takes over from the one before it: the rows that were drawn, and the calls to compare with."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from scipy.optimize import linear_sum_assignment

from ssfcm.analysis.contents import FORMS, UNASSIGNED
from ssfcm.analysis.relocation import change_probabilities, in_common_classes
from ssfcm.analysis.storage import read_findings, read_memberships
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.names import made_unique

LIKELY, SURE = 0.5, 0.9  # probabilities that a row has changed its class


class Previous(NamedTuple):
    memberships: pd.DataFrame
    draws: list[list[str]]  # the last is its `check_next`
    held_out: pd.DataFrame | None = None  # the labelled rows' places, then their memberships without their labels


def read_previous(folder: str | Path) -> Previous:
    memberships = read_memberships(Path(folder))
    details = read_findings(Path(folder))[1] if Path(folder, "findings.npz").is_file() else {}
    return as_previous(memberships, details)


def as_previous(memberships: pd.DataFrame, details: Mapping[str, Any]) -> Previous:
    held_out = details.get("held_out")
    if held_out is not None and memberships["id"].reindex(held_out["row"]).tolist() != held_out["id"].tolist():
        held_out = None  # the user has sorted or cut memberships.csv
    return Previous(_needed(memberships), details.get("draws", []), held_out)


def _needed(table: pd.DataFrame) -> pd.DataFrame:
    """The calls, labels and memberships. As text, all the columns of a million rows would take 700 MB."""
    end = table.columns.get_loc("ambiguous") + 1 if "ambiguous" in table else 3
    kept = table.iloc[:, :2].join(table.iloc[:, 2:end].apply(pd.to_numeric, errors="coerce"))
    return kept.join(table.filter(["given_label", "call"]).drop(columns=kept.columns, errors="ignore"))


def previous_folder(options: AnalysisSettings) -> str | Path | None:
    """That of the result that the options name, or else of the one whose form is among the labels."""
    return options.previous or next((Path(path).parent for path in options.labels[::-1] if is_form(path)), None)


def is_form(path: str) -> bool:
    return Path(path).name in FORMS and Path(path).with_name("findings.npz").is_file()


def with_earlier_answers(options: AnalysisSettings) -> AnalysisSettings:
    """A result's check_next.csv brings the answers of the rounds before it, so that one command serves every round."""
    labels = []
    for path in options.labels:
        if not is_form(path):
            labels.append(path)
            continue
        # Once every row is answered, the form has only its heading.
        forms = dict.fromkeys([Path(path).with_name("checked.csv"), Path(path)])
        labels += [str(form) for form in forms if form.is_file() and len(form.read_bytes().strip().splitlines()) > 1]
    return options.model_copy(update={"labels": labels})


def compare_calls(previous: Previous, current: Previous) -> tuple[pd.DataFrame, dict[str, Any] | None]:
    """The current rows whose call has changed, or whose class likely has, the likeliest first; and the counts.

    Without a shared row there are no counts.
    """
    earlier, later = previous.memberships, current.memberships
    counts = [table["id"].value_counts() for table in (earlier, later)]
    # Nothing says which copy of an id is which, unless both tables have it equally often.
    is_shared = later["id"].map(counts[0]) == later["id"].map(counts[1])
    places = pd.Index(made_unique(earlier["id"].tolist())).get_indexer(made_unique(later["id"].tolist()))
    after = later[is_shared]
    before = earlier.iloc[places[is_shared]].set_axis(after.index)
    classes = {label for table in (earlier, later) for label in table.get("given_label", ())}
    successors = _successors(before["cluster"], after["cluster"], classes)
    moved = pd.DataFrame({"id": after["id"], "before": before["call"], "after": after["call"], "probability": 0.0})
    if after.empty:
        return moved, None
    has_new_call = before["call"].map(lambda call: successors.get(call, call)) != after["call"]
    first, second = _own_memberships(previous).iloc[places[is_shared]], _own_memberships(current)[is_shared]
    moved["probability"] = change_probabilities(*in_common_classes(first, second, classes))
    is_likely = moved["probability"] > LIKELY
    # A labelled row keeps its call wherever it lies, and an unassigned one has none, so their memberships name them.
    for name, memberships in (("before", first), ("after", second)):
        moved.loc[is_likely, name] = memberships[is_likely.to_numpy()].idxmax(axis=1).to_numpy()
    moved = moved[has_new_call | is_likely].sort_values("probability", ascending=False, kind="stable")
    moves = (moved[moved["probability"] > LIKELY]).groupby(["before", "after"])["probability"]
    counted = moves.agg(n="size", n_sure=lambda each: int((each > SURE).sum())).reset_index()
    return moved, {
        "n_shared": len(after),
        "n_moved": len(moved),
        "n_likely": int(is_likely.sum()),
        "n_sure": int((moved["probability"] > SURE).sum()),
        "moves": counted.sort_values(["n_sure", "n"], ascending=False, kind="stable").to_dict("records"),
        "n_gained": int((moved["before"] == UNASSIGNED).sum()),
        "n_lost": int((moved["after"] == UNASSIGNED).sum()),
        "renamed": {old: new for old, new in successors.items() if new not in (old, None)},
    }


def _own_memberships(result: Previous) -> pd.DataFrame:
    """A column for each cluster. A labelled row has those that its measurements alone give it."""
    table = result.memberships
    if "ambiguous" not in table:  # the user has removed columns
        return pd.get_dummies(table["cluster"], dtype=float)
    memberships = table.iloc[:, 3 : table.columns.get_loc("ambiguous")]
    # A cluster that is named like one of our own columns has a number in its heading.
    names = set(table["cluster"])
    memberships.columns = [name if name in names else re.sub(r" \(2\)$", "", name) for name in memberships]
    memberships = memberships.astype(float).fillna(0)
    if result.held_out is not None and result.held_out.shape[1] - 2 == memberships.shape[1]:
        memberships.iloc[result.held_out["row"].to_numpy()] = result.held_out.iloc[:, 2:].to_numpy()
    return memberships


def _successors(before: pd.Series, after: pd.Series, classes: set[str]) -> dict[str, Any]:
    """For each earlier cluster that no label names, the later such cluster that took its place, or None.

    Their numbers are arbitrary, so they are matched one to one by the rows that they share.
    """
    shared = pd.crosstab(before, after)
    shared = shared.loc[~shared.index.isin(classes), ~shared.columns.isin(classes)]
    matches = zip(*linear_sum_assignment(shared.to_numpy(float), maximize=True), strict=True)
    return dict.fromkeys(shared.index) | {shared.index[i]: shared.columns[j] for i, j in matches if shared.iloc[i, j]}
