"""Outcome by cluster: Kaplan-Meier curves, the log-rank test and Cox's model, with the conventions of R's survival."""

import re
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import optimize, stats

from ssfcm.utils.arrays import Indices, Matrix, Vector
from ssfcm.utils.errors import InputError, listing

COLUMNS = ["cluster", "n", "events", "median"]
RATIO_COLUMNS = ["hazard_ratio", "hazard_ratio_low", "hazard_ratio_high", "p_value"]
CURVE_COLUMNS = ["cluster", "time", "at_risk", "events", "censored", "survival", "low", "high"]

_EVENT = re.compile(r"dead|deceased|died|death|event|yes|true|relapsed?|recurr(ed|ence)|progress(ed|ion)")
_CENSORED = re.compile(r"alive|living|censored|no|false|no ?event|(disease|event|relapse|progression).?free")
# A heading under which 1 or yes may be no event. "Relapse-free survival status" only names the endpoint.
_SAYS_THE_OPPOSITE = re.compile(
    r"cens|cnsr|alive|living|surviv(ed|or|ing)|remission|free(?! ?(survival ?)?event| ?survival ?(status|indicator))"
    r"|\b(no|not|non|never|without) ?(event|dea[dt]|die|decease|relaps|recur|progress|disease|evidence)"
)
Z = stats.norm.isf(0.025)  # standard errors to each end of a 95% interval
_LARGEST_ERROR = 10  # of a log hazard ratio; beyond it the likelihood has no maximum


def event_codes(cells: Sequence[str], column: str, stated: Sequence[str] = ()) -> dict[str, bool]:
    """Whether each distinct cell is an event. `stated` are the values that the user calls events."""
    levels = sorted(set(cells) - {""})
    keys = {level: _key(level) for level in levels}
    fix = f"Give --survival-event '{column}=VALUE', with the value that means that the event happened."
    if stated:
        if unknown := [value for value in stated if _key(value) not in keys.values()]:
            raise InputError(f"'{column}' never holds {listing(unknown)}. Its values are {listing(levels)}. {fix}")
        return {level: key in set(map(_key, stated)) for level, key in keys.items()}

    numbers = {level: key.partition(":")[0].strip() for level, key in keys.items()}  # cBioPortal writes 1:DECEASED
    texts = {level: re.split("[:/]", key)[-1].strip() for level, key in keys.items()}
    words = {level: _meaning(text) for level, text in texts.items()}
    event = {("0",): "1", ("0", "1"): "1", ("1", "2"): "2"}.get(tuple(sorted(set(numbers.values()))))
    is_bare = set(words.values()) == {None} or {"yes", "no", "true", "false"} & set(texts.values())
    if not (is_bare and _SAYS_THE_OPPOSITE.search(re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", column).casefold())):
        if None not in words.values() and not any(":" in key for key in keys.values()):
            return {level: bool(word) for level, word in words.items()}
        if event and all(words[level] in (None, number == event) for level, number in numbers.items()):
            return {level: number == event for level, number in numbers.items()}
    raise InputError(f"It is unclear what counts as an event in '{column}', which holds {listing(levels)}. {fix}")


def _key(cell: str) -> str:
    return re.sub(r"^(\d+)[.,]0+$", r"\1", cell.strip().casefold())


def _meaning(word: str) -> bool | None:
    return True if _EVENT.fullmatch(word) else False if _CENSORED.fullmatch(word) else None


def kaplan_meier(times: Vector, events: Indices) -> pd.DataFrame:
    """A line for each distinct time, with a 95% interval by Greenwood's formula on the log-log scale."""
    curve = stats.ecdf(stats.CensoredData.right_censored(times, events == 0)).sf
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # it has no interval at 0 or 1
        interval = curve.confidence_interval(method="log-log")
    distinct, place, leaving = np.unique(times, return_inverse=True, return_counts=True)
    n_events = np.bincount(place, events).astype(int)
    columns = [distinct, leaving[::-1].cumsum()[::-1], n_events, leaving - n_events]
    columns += [each.evaluate(distinct) for each in (curve, interval.low, interval.high)]
    return pd.DataFrame(dict(zip(CURVE_COLUMNS[1:], columns, strict=True)))


def median_time(curve: pd.DataFrame) -> float:
    """NaN if it is not reached. Where the curve rests at exactly a half, it is the middle of that stretch."""
    reached, passed = (curve["time"][curve["survival"] < 0.5 + margin] for margin in (1e-9, -1e-9))
    return float(np.mean([*reached[:1], *passed[:1]])) if len(reached) else np.nan


def log_rank(times: Vector, events: Indices, clusters: Indices) -> float | None:
    """The p-value, or None where there is nothing to compare."""
    from statsmodels.duration.survfunc import survdiff

    if not events.any():
        return None
    # A cluster that is wholly censored before the first event adds nothing, not even a degree of freedom.
    rows = times >= times[events == 1].min()
    if len(np.unique(clusters[rows])) < 2:
        return None
    try:
        statistic, _ = survdiff(times[rows], events[rows], clusters[rows])
    except np.linalg.LinAlgError:
        return None
    return float(stats.chi2.sf(statistic, len(np.unique(clusters[rows])) - 1))


def covariate_matrix(covariates: Mapping[str, Vector | Sequence[str]]) -> Matrix:
    """Numbers as they are, and categories as indicators of all levels but the first. A gap is NaN."""
    blocks = []
    for values in covariates.values():
        if isinstance(values, np.ndarray):
            blocks.append(values[:, None])
        else:
            indicators = pd.get_dummies(pd.Series(values), dtype=float).drop(columns="", errors="ignore").to_numpy()
            blocks.append(np.where(indicators.any(axis=1, keepdims=True), indicators, np.nan)[:, 1:])
    return np.hstack(blocks)


def hazard_ratios(
    times: Vector, events: Indices, clusters: Indices, reference: int, covariates: Matrix | None = None
) -> pd.DataFrame:
    """Cox's model with Efron's ties, indexed by cluster. One whose ratio cannot be estimated is absent."""
    covariates = np.empty((len(times), 0)) if covariates is None else covariates
    rows = ~np.isnan(covariates).any(axis=1)
    # Without events a cluster's ratio tends to 0, and in that limit its rows drop out of the likelihood.
    rows &= np.isin(clusters, clusters[rows & (events == 1)])
    others = np.setdiff1d(clusters[rows], reference)
    nothing = pd.DataFrame(columns=RATIO_COLUMNS, dtype=float)
    if not len(others) or reference not in clusters[rows]:
        return nothing
    varying = covariates[rows][:, np.ptp(covariates[rows], axis=0) > 0]
    design = np.hstack([clusters[rows, None] == others, (varying - varying.mean(axis=0)) / varying.std(axis=0)])
    if np.linalg.matrix_rank(design - design.mean(axis=0)) < design.shape[1]:
        return nothing
    effects, errors = (each[: len(others)] for each in cox(times[rows], events[rows], design))
    effects, errors, others = (each[errors < _LARGEST_ERROR] for each in (effects, errors, others))
    ratios = np.exp([effects, effects - Z * errors, effects + Z * errors])
    table = pd.DataFrame(np.column_stack([*ratios, 2 * stats.norm.sf(np.abs(effects) / errors)]), others, RATIO_COLUMNS)
    table.loc[reference] = [1, np.nan, np.nan, np.nan]
    return table


def cox(times: Vector, events: Indices, design: Matrix, prior_spread: float = 1e6) -> tuple[Vector, Vector]:
    """Log hazard ratios and their standard errors, under a normal prior that by default is as good as flat.

    The likelihood is statsmodels'. Its own Newton steps overshoot at strong effects, so a trust region holds them.
    """
    from statsmodels.duration.hazard_regression import PHReg

    model, precision = PHReg(times, design, events, ties="efron"), prior_spread**-2

    def information(effects: Vector) -> Matrix:
        return precision * np.eye(len(effects)) - model.hessian(effects)

    fit = optimize.minimize(
        lambda effects: precision * effects @ effects / 2 - model.loglike(effects),
        np.zeros(design.shape[1]),
        jac=lambda effects: precision * effects - model.score(effects),
        hess=information,
        method="trust-exact",
        options={"gtol": 1e-7, "max_trust_radius": 5},
    )
    return fit.x, np.sqrt(np.abs(np.diag(np.linalg.inv(information(fit.x)))))
