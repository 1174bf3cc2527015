"""Columns that are probably no measurement, judged by their names and values, whatever program wrote them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ssfcm.io.names import as_words
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.errors import Caution, listing

MOST_CELLS, FEWEST_ROWS = 500_000, 100  # that are looked at
_P_VALUE = re.compile(r"(.* )?((adj |adjusted )?[pq] ?(val|value)s?( .*)?|p ?adj.*|fdr|pep|probability|prob)|p|q")
_STATISTIC = re.compile(r"lr|stat(istic)?|lfc ?se|base ?mean|ave ?expr|log ?cpm|log ?2? ?(fc|fold ?change)|score")
_DATE = re.compile(r"(.* )?(date|datum|dob|born|birth|visit|enrol\w*|admission|admitted|diagnosed)( .*)?")
_OUTCOME = r"os|pfs|dfs|rfs|dss|efs|dmfs|surv\w*( \w+ \w+)?|(\w+ )+survival|follow ?up|fu"
_UNIT = r"time|days?|months?|years?|weeks?"
_FOLLOW_UP = re.compile(
    rf"({_OUTCOME})( ?({_UNIT}))*|({_UNIT}) (to|until|of) (death|event|relapse|(last )?follow ?up).*"
)
_TIME = re.compile(rf"\w? ?({_UNIT})( ({_UNIT}))?")
_EVENT = re.compile(rf"(({_OUTCOME}) ?|vital )(status|event|stat)?|events?|dead|died|death|deceased|cens(or\w*)?")
_CONTACT = re.compile(r"(.* )?((tele)?phone|mobile|fax|zip|zip ?code|post(al)? ?code|ssn)( .*)?")
_EVIDENCE = re.compile(
    r"((n|no|nr|num|number|total|razor|unique) ?(of )?)+(peptides|psms?|spectra)|psms"
    r"|(.* )?(peptide|psm|spectral|ms ms) counts?"
)
_MISSING_CODE = re.compile(r"-?(9+|9+[78]|88+|77+|666)|-1")
_SERIAL_DAYS = 32_874, 51_136  # 1990 to 2040, as spreadsheets count


def non_measurements(names: Sequence[str], values: Matrix, others: Collection[str] = ()) -> dict[str, str]:
    """The suspect columns of `values`, each with what it seems to be. `others` are the table's other headings."""
    values = some_rows(values)
    words = [as_words(name) for name in names]
    with np.errstate(all="ignore"):
        found = [
            *_by_name(words, values, [as_words(name) for name in others]),
            *((column, "sums or means of other columns") for column in (*named_sums(names, values), *_totals(values))),
            *((column, "unlike the other columns, as counts, lengths and scores are") for column in _unlike(values)),
        ]
    return {names[column]: kind for column, kind in sorted(dict(reversed(found)).items())}


def cautions(suspects: dict[str, str]) -> list[Caution]:
    by_kind = defaultdict(list)
    for name, kind in suspects.items():
        by_kind[kind].append(f"'{name}'")
    return [
        Caution(
            f"Clustered, though they seem to be {kind}: {listing(names, 30)}. Set them aside with "
            "--annotation-columns, or choose the measurements with --columns."
        )
        for kind, names in by_kind.items()
    ]


def some_rows(values: Matrix) -> Matrix:
    return values[:: max(len(values) // max(MOST_CELLS // max(values.shape[1], 1), FEWEST_ROWS), 1)]


def _by_name(words: list[str], values: Matrix, others: list[str]) -> Iterator[tuple[int, str]]:
    """The known kinds. A name alone proves little, since a gene may be called P or OS, so the values must fit it."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    is_whole, is_share = ~(values % 1 > 0).any(axis=0), (low >= 0) & (high <= 1)

    def named(pattern: re.Pattern[str], fits: ArrayLike) -> list[int]:
        return [k for k in np.flatnonzero(np.broadcast_to(fits, len(words))).tolist() if pattern.fullmatch(words[k])]

    p_values = named(_P_VALUE, is_share & ~is_whole) + named(re.compile(".* probability"), is_share)
    is_event = is_whole & (low >= 0) & (high <= 2)
    events = named(_EVENT, is_event)
    has_status = bool(events) or any(_EVENT.fullmatch(word) or word == "status" for word in (*words, *others))
    is_duration = (low >= 0) & (high > 2) & (len(words) < 1000)
    times = named(_FOLLOW_UP, is_duration) + named(_TIME, is_duration & has_status)
    is_day = (low >= _SERIAL_DAYS[0]) & (high <= _SERIAL_DAYS[1]) & is_whole & (high > low)
    is_day &= (4 * is_day.sum() <= len(words) + 4) & (np.nanmedian(high) < _SERIAL_DAYS[0] / 2)
    statistics = named(_STATISTIC, True)
    if {word for word in words if len(word) == 1} <= set("tfbzpq"):  # other letters would name samples
        statistics += named(re.compile("[tfbz]"), True)
    # Among many, counts of spectra or an intensity are the measurements themselves.
    evidence = named(_EVIDENCE, is_whole & (low >= 0))
    evidence = evidence if 2 * len(evidence) < len(words) else []
    evidence += named(re.compile("reference intensity"), sum(word.endswith("intensity") for word in words) == 1)
    kinds = {
        "p-values or other statistics": p_values and p_values + statistics,
        "follow-up times or events": times + events + named(re.compile("status"), is_event & bool(times)),
        "dates, written as numbers": named(_DATE, low > 3000) + np.flatnonzero(is_day).tolist(),
        "positions in the genome": named(re.compile("start|end|length"), is_whole & ({"start", "end"} <= {*words})),
        "a search engine's counts or reference values": evidence,
        "contact details": named(_CONTACT, is_whole),
    }
    return ((column, kind) for kind, columns in kinds.items() for column in columns)


def named_sums(names: Sequence[str], values: Matrix) -> list[int]:
    """The columns that add up those whose names are longer forms of theirs: `Intensity L` of `Intensity L s1`, ..."""
    words = [as_words(name).split() for name in names]
    sets, with_word = [frozenset(own) for own in words], defaultdict(set)
    for column, own in enumerate(words):
        for word in own:
            with_word[word].add(column)
    alike = [min((with_word[word] for word in own), key=len, default=set()) for own in words]
    # Words may be added anywhere. But where a label and an experiment are both `1`, only their order tells them apart.
    anywhere = [[other for other in alike[k] if own < sets[other]] for k, own in enumerate(sets)]
    at_the_end = [[j for j in alike[k] if words[j][: len(own)] == own != words[j]] for k, own in enumerate(words)]
    found = set()
    for longer in (anywhere, at_the_end):
        for column, others in enumerate(longer):
            parts = [other for other in others if not longer[other]]
            if len(parts) > 1 and _agrees(values[:, column], np.nansum(values[:, parts], axis=1, keepdims=True)):
                found.add(column)
    return sorted(found)


def _totals(values: Matrix) -> list[int]:
    """The columns that are the sum or the mean of three or more that stand next to them."""
    values = np.nan_to_num(values[:: len(values) // 20 + 1])
    n_columns = values.shape[1]
    found = []
    for column in range(n_columns) if n_columns <= 300 else (0, n_columns - 1):
        for side in (values[:, :column][:, ::-1], values[:, column + 1 :]):
            sums = np.cumsum(side, axis=1)[:, 2:]
            candidates = np.hstack([sums, sums / np.arange(3, sums.shape[1] + 3)])
            found += [column] * _agrees(values[:, column], candidates)
    return found


def _agrees(column: Vector, candidates: Matrix) -> bool:
    """Whether a column equals one of these to within rounding, and varies enough for that to be no chance."""
    column = np.nan_to_num(column)
    distinct = np.unique(column)
    if len(distinct) < 5:
        return False
    # One huge row would inflate the standard deviation until all the others agreed.
    usual_spread = np.subtract(*np.quantile(distinct, [0.75, 0.25]))
    rounding = np.minimum(0.02 * column.std(), 0.02 * usual_spread + 1e-3 * np.abs(column))
    return bool((np.abs(candidates - column[:, None]) < rounding[:, None]).all(axis=0).any())


def _unlike(values: Matrix) -> list[int]:
    """The columns that a wide gap in size parts from a family of like measurements.

    A family is three or more columns of intensities, or half of all columns if they are fractions of about one size.
    A clinical table, with a unit for each column, has no family.
    """
    magnitudes = np.sort(np.nan_to_num(np.abs(values)), axis=0)
    n_values = 1 + np.count_nonzero(np.diff(magnitudes, axis=0), axis=0)
    is_whole = ~(magnitudes % 1 > 0).any(axis=0)
    sizes = np.log10(np.maximum(magnitudes[9 * (len(values) - 1) // 10], magnitudes[-1] / 10))
    columns = np.flatnonzero(n_values > 2)  # a yes or no may stand beside anything
    if len(columns) < 3:
        return []
    columns = columns[np.argsort(sizes[columns], kind="stable")]
    is_new_kind = is_whole[columns][1:] != is_whole[columns][:-1]
    groups = np.split(columns, 1 + np.flatnonzero(np.diff(sizes[columns]) > np.where(is_new_kind, 0.9, 1.5)))
    if len(groups[-1]) >= 3 and np.median(sizes[groups[-1]]) > 5:
        return np.flatnonzero((sizes < sizes[groups[-1][0]] - 1.5) & (magnitudes[-1] > 0)).tolist()
    family = max(groups, key=len)
    is_family = len(family) >= max(len(columns) / 2, 3) and is_whole[family].mean() <= 0.1
    is_family = is_family and np.ptp(np.quantile(sizes[family], [0.1, 0.9])) <= 0.5
    return np.setdiff1d(columns, family).tolist() if is_family else []


def missing_codes(names: Sequence[str], values: Matrix) -> list[Caution]:
    """A warning for each value that repeats far beyond all others of its columns, as 999 does for "no answer"."""
    values = some_rows(values)
    by_code, n_cells = defaultdict(list), defaultdict[float, int](int)
    for sign in (1, -1):
        turned = sign * values
        ends = np.fmax.reduce(turned)
        rest = np.where(turned < ends, turned, np.nan)
        nearest, farthest = np.fmax.reduce(rest), np.fmin.reduce(rest)
        gaps, ranges = ends - nearest, nearest - farthest
        may_be_code = ((ends % 1 == 0) | ((turned == ends).sum(axis=0) > 2)) & ~np.isin(sign * ends, (0, 1))
        for column in np.flatnonzero(may_be_code & (ranges > 0) & (gaps > ranges / 5)).tolist():
            code, count = float(sign * ends[column]), int(np.sum(turned[:, column] == ends[column]))
            if _MISSING_CODE.fullmatch(f"{code:.15g}"):
                is_only_negative = code < 0 < -nearest[column] + 1e-9 and len(np.unique(rest[:, column])) > 7
                is_far = gaps[column] > ranges[column] or is_only_negative or (code == 9 and nearest[column] <= 5)
                is_far &= abs(code) > 9 or (count > 1 and len(names) < 1000)
            else:
                is_far = gaps[column] > 3 * ranges[column] and count > 2 and len(np.unique(rest[:, column])) > 20
            if is_far:
                by_code[code].append(f"'{names[column]}'")
                n_cells[code] += count
    return [
        Caution(
            f"The value {code:.15g} repeats far beyond all others in {listing(columns)}, and is clustered as a "
            f"measurement. If it stands for a missing value, give --missing-words={code:.15g}."
        )
        for code, columns in by_code.items()
        if n_cells[code] > 1
    ]
