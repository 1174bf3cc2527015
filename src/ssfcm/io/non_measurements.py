"""Columns that are no measurement, whatever program wrote them. Both a column's name and its values must say so."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from ssfcm.io.dataset import Dataset, Role
from ssfcm.io.grid import number_text
from ssfcm.io.names import as_words
from ssfcm.utils.arrays import Matrix, Vector
from ssfcm.utils.errors import InputError, listing
from ssfcm.utils.moments import dense

FEATURE_TYPE = "feature_types"  # the column of `var` that tells genes from antibodies and the like
GENE_TYPES = ("Gene Expression", "GEX")
SET_ASIDE = "Set aside"  # how the notes begin that the output shows first
MOST_CELLS, FEWEST_ROWS = 500_000, 100  # that are looked at
_FEWEST_ALIKE = 8  # columns of one size, that show a table to come from one assay
_MOST_SUMS = 4  # more columns with such a name are measurements, such as mean intensities
_MANY_COLUMNS = 1000  # among so many, a short name may well be a gene's

# The patterns are matched against a name's words: `OS_MONTHS` and `OS.months` are both "os months".
_P_VALUE = r"(.* )?((adj |adjusted )?[pq] ?(val|value)s?( .*)?|p ?adj.*|adj ?p|fdr|fwer|probability|prob)"
_LOG_P = r"(neg |minus )?log ?10 ?([pq]( ?val(ue)?)?|fdr|p ?adj)"
_STATISTIC = r"lr|stat(istic)?|lfc ?se|base ?mean|ave ?expr|log ?cpm|(avg )?log ?2? ?(fc|fold ?change)|score"
_DATE = r"(.* )?(date|datum|dob|born|birth|visit|enrol\w*|admission|admitted|diagnosed)( .*)?"
_ENDPOINT = r"os|pfs|dfs|rfs|dss|efs|dmfs|mfs|css|pfi|dfi|ttp|ttr|fu"
_OUTCOME = rf"{_ENDPOINT}|surv|(\w+ )*survival|(last )?follow ?up|relapse|recurrence|progression|death|event"
_UNIT = r"time|days?|months?|years?|weeks?|\byrs?|\bmos?"
_FOLLOW_UP = (
    rf"({_OUTCOME})( ?(in )?({_UNIT}))+|(\w+ )*survival|(last )?follow ?up|t ?(os|pfs|dfs|rfs)"
    rf"|({_UNIT}) (to |until |of )?({_OUTCOME}|metastasis|last \w+)( .*)?"
)
_TIME = rf"\w? ?({_UNIT})( ({_UNIT}))?"
_EVENT = rf"({_OUTCOME}|vital) ?(status|event|stat|ind|cens\w*)|events?|dead|died|death|deceased|cens(or\w*)?"
_POSITION = r"((chrom|chr|tx|gene|cds) ?)?(start|end|stop|pos|position)( (bp|pos|position))?|bp|tss|map ?info"
_CONTACT = r"(.* )?((tele)?phone|mobile|fax|zip|zip ?code|post(al)? ?code|ssn)( .*)?"
_EVIDENCE = (
    r"((n|no|nr|num|number|total|razor|unique) ?(of )?)+(peptides|psms?|spectra)|psms"
    r"|(.* )?(peptide|psm|spectral|ms ms) counts?"
)
_DESCRIPTOR = r"(.* )?(length|score|mascot|coverage|peptides|psms?|count|mw|mol weight|k ?da|aas|pi|rank|ibaq)( .*)?"
_DESIGN = (
    r"((seq|sequencing|study|tmt|pcr|assay|recruitment|scan) )?"
    r"(plate|batch|site|cent(er|re)|run|lane|chip|slide|plex|cohort|study|hospital|clinic|lab|laboratory|scanner"
    r"|instrument|machine|operator|technician|flow ?cell|lot|cage|litter|rep|replicate|experiment|platform|pool)"
    r"( ?(id|no|nr|num|number|code|index))?"
)
_QUALITY = r"n (count|feature) \w+|n (counts|genes|umi).*|total counts|(percent|pct) (counts )?(mt|mito|ribo)"
_MAP = r"(x )?(umap|t ?sne) ?[123]|[xyz] (centroid|coord(inate)?|position|pos)|centroid [xyz]( .*)?"
_SUMMARY = r"(.* )?(totals?|sum|mean|average|avg|all|overall)( .*)?"
_NO_GENE = re.compile(
    r"age|sex|gender|bmi|stage|grade|weight|height|dose|rin|purity|(age|tumou?r) .*"
    r"|ercc \d{5}|(hto|hashtag|adt|cmo)[ \d].*|.* (hto|adt|total ?seq ?[abc]?)"
)
_SERIAL_DAYS = 32_874, 51_136  # 1990 to 2040
_ACCESSION = re.compile(r"[a-z]* ?\d{3,}( .*)?")
_MISSING_CODE = re.compile(r"-?(9+|9+[78]|88+|77+|666|99+\.9+)|-1")


def without_non_measurements(table: Dataset, is_transposed: bool) -> Dataset:
    """Set aside such features and, since a transposed file's columns are the rows, such rows."""
    if is_transposed and (found := non_measurements(table.ids, table.X.T)):
        _announce(table, found, len(table.ids))
        is_found = np.isin(table.ids, list(found))
        var = table.var.assign(
            **{table.ids[row]: list(map(number_text, table.X[row])) for row in np.flatnonzero(is_found).tolist()}
        )
        table = replace(table.of_rows(np.flatnonzero(~is_found)), var=var)
    table = set_aside(table, non_measurements(table.feature_names, table.X, table.annotations))
    _check_one_family(*((table.ids, table.X.T) if is_transposed else (table.feature_names, table.X)))
    return table


def _check_one_family(names: Sequence[str], values: Matrix) -> None:
    """Refuse a few columns of whole numbers that differ from all the rest in both size and name."""
    if not _FEWEST_ALIKE < len(names) < 100 or len(values) < 10:  # among more, one column decides nothing
        return
    values = some_rows(values)
    with np.errstate(all="ignore"):
        odd = set(_unlike(values))
    stems = [re.sub(r"\d+", "", name) for name in names]
    usual = {stem for column, stem in enumerate(stems) if column not in odd}
    strays = [names[k] for k in sorted(odd) if stems[k] not in usual and not (values[:, k] % 1 > 0).any()]
    strays = [name for name in strays if not _NO_GENE.fullmatch(as_words(name))]  # an age is a measurement
    if strays and len(names) - len(odd) >= max(_FEWEST_ALIKE, 3 * len(odd)):
        raise InputError(
            f"The whole numbers of {listing(strays)} are of another size than the other columns, as counts, lengths "
            "and codes are. Set them aside with --annotation-columns, or name all the measurements with --columns."
        )


def set_aside(table: Dataset, found: Mapping[str, str]) -> Dataset:
    """Carry these features along as annotations. Each comes with what it is."""
    if not found:
        return table
    _announce(table, found, len(table.feature_names))
    is_found = table.var[Role.ID].isin(found).to_numpy()
    for column in np.flatnonzero(is_found).tolist():
        table = table.with_column(
            table.feature_names[column], list(map(number_text, dense(table.X[:, [column]]).ravel()))
        )
    return table.of_columns(np.flatnonzero(~is_found).tolist())


def _announce(table: Dataset, found: Mapping[str, str], n_columns: int) -> None:
    if len(found) == n_columns:
        raise InputError(f"No measurement is left, as the columns are {by_kind(found)}. Name some with --columns.")
    table.notes.append(aside_note(found))
    table.sentences.append(f"The columns that held {by_kind(found)} were not clustered.")


def aside_note(found: Mapping[str, str]) -> str:
    return f"{SET_ASIDE} and not clustered: {by_kind(found)}. --columns chooses otherwise."


def by_kind(found: Mapping[str, str]) -> str:
    kinds = dict.fromkeys(found.values())
    return "; ".join(f"{kind} ({listing((name for name in found if found[name] == kind), 30)})" for kind in kinds)


def not_genes(names: Sequence[str]) -> dict[str, str]:
    """Among counts: spike-ins, hashtags and facts about the patient, which do not grow with the genes' depth."""
    found = [name for name in names if _NO_GENE.fullmatch(as_words(name))]
    return dict.fromkeys(found if 2 * len(found) < len(names) else [], "values other than counts of genes")


def some_rows(values: Matrix) -> Matrix:
    return values[:: max(len(values) // max(MOST_CELLS // max(values.shape[1], 1), FEWEST_ROWS), 1)]


def non_measurements(names: Sequence[str], values: Matrix, others: Collection[str] = ()) -> dict[str, str]:
    """Those columns of `values`, each with what it is. `others` are the table's other headings."""
    if not values.size:
        return {}
    with np.errstate(all="ignore"):
        kinds = _Columns(names, some_rows(values), others).kinds()
    found = {column: kind for kind, columns in reversed(kinds.items()) for column in columns}
    return {names[column]: found[column] for column in sorted(found)}


class _Columns:
    """The names of a table's columns as words, and what their values allow them to be."""

    def __init__(self, names: Sequence[str], values: Matrix, others: Collection[str]) -> None:
        self.names, self.values = names, values
        self.words = [as_words(name) for name in names]
        # Accessions such as cg00000029 are of no kind, and there may be 200,000 of them.
        self.is_worded = np.array([not _ACCESSION.fullmatch(word) for word in self.words])
        self.headings = {*compress(self.words, self.is_worded), *map(as_words, others)}
        self.low, self.high = np.fmin.reduce(values), np.fmax.reduce(values)
        self.is_whole = ~np.logical_or.reduce([np.floor(row) < row for row in values[:: len(values) // 500 + 1]])
        self.are_few = len(names) < _MANY_COLUMNS

    def named(self, pattern: str, fits: ArrayLike = True) -> list[int]:
        """The columns with such a name, among those whose values fit."""
        matches = re.compile(pattern).fullmatch
        return [k for k in np.flatnonzero(np.logical_and(fits, self.is_worded)).tolist() if matches(self.words[k])]

    def minority(self, columns: list[int]) -> list[int]:
        """Where most columns are of one kind, that is what was measured."""
        return columns if 2 * len(columns) < len(self.words) else []

    def kinds(self) -> dict[str, list[int]]:
        is_count = self.is_whole & (self.low >= 0)
        references = self.named("reference intensity", sum(word.endswith("intensity") for word in self.words) == 1)
        evidence = self.minority(self.named(_EVIDENCE, is_count)) + references
        descriptors = self.minority(self.named(_DESCRIPTOR, self.are_few))
        summaries = self.named(_SUMMARY)
        sums = [k for k in summaries if _is_total(self.values, k)] if len(summaries) <= _MOST_SUMS else []
        return {
            "p-values or other statistics": self.statistics(),
            "follow-up times or events": self.outcomes(),
            "dates": self.dates(),
            "positions in the genome": self.positions(),
            "codes of plates, sites or batches": self.minority(self.named(_DESIGN, is_count)),
            "a search engine's counts or reference values": evidence,
            "lengths, counts or scores": descriptors and sorted({*descriptors} & {*_unlike(self.values)}),
            "measures of a cell's quality": self.minority(self.named(_QUALITY)),
            "coordinates on a map or an image": self.minority(self.named(_MAP)),
            "contact details": self.named(_CONTACT, is_count & (self.high > 1000)),
            "sums or means of other columns": sums + (named_sums(self.names, self.values) if self.are_few else []),
        }

    def statistics(self) -> list[int]:
        is_share = (self.low >= 0) & (self.high <= 1)
        # Other letters would name samples, and among shares PEP may be a metabolite.
        has_letters = {word for word in self.words if len(word) == 1} <= set("tfbzpq") and self.are_few
        p_values = self.named(_P_VALUE, is_share & ~self.is_whole) + self.named(".* probability", is_share)
        p_values += self.named("p|q|pep", is_share & ~self.is_whole & has_letters & (is_share.mean() <= 0.5))
        p_values += self.named(_LOG_P, self.low >= 0)  # log P alone is a solubility
        return p_values and p_values + self.named(_STATISTIC) + self.named("[tfbz]", has_letters)

    def outcomes(self) -> list[int]:
        is_event = self.is_whole & (self.low >= 0) & (self.high <= 2)
        is_duration = (self.low >= 0) & ~is_event
        events = self.named(_EVENT, is_event)
        has_status = bool(events) or any(map(re.compile(f"{_EVENT}|status").fullmatch, self.headings))
        times = self.named(_FOLLOW_UP, is_duration) + self.named(_TIME, is_duration & (self.high > 2) & has_status)
        times += self.named(_ENDPOINT, is_duration & (self.high > 2) & (has_status or self.are_few))
        # Any endpoint may come as a pair, such as `BCR` and `BCR.time`.
        for k in self.named(rf".+ ({_UNIT})", is_duration):
            stem = re.escape(self.words[k].rpartition(" ")[0])
            if own := self.named(rf"{stem}( (status|event))?", is_event):
                times, events = [*times, k], events + own
        has_time = bool(times) or any(map(re.compile(_FOLLOW_UP).fullmatch, self.headings))
        return times + events + self.named(f"status|{_OUTCOME}", is_event & has_time)

    def dates(self) -> list[int]:
        """Written as a spreadsheet's day numbers, which need no telling name if no other column is of their size."""
        is_day = (self.low >= _SERIAL_DAYS[0]) & (self.high <= _SERIAL_DAYS[1]) & self.is_whole & (self.high > self.low)
        stand_out = len(self.values) >= 20 and self.are_few and not (self.high[~is_day] > _SERIAL_DAYS[0] / 3).any()
        return self.named(_DATE, self.low > 10_000) + self.minority(self.named(".*", is_day & stand_out))

    def positions(self) -> list[int]:
        has_ends = "start" in self.headings and not self.headings.isdisjoint({"end", "stop"})
        found = self.named(_POSITION, self.is_whole & ((self.high > 100_000) | has_ends))
        return found and found + self.named("length|width|chr|chrom|chromosome|strand", self.is_whole)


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


def _is_total(values: Matrix, column: int) -> bool:
    """Whether a column is the sum or the mean of three or more that stand next to it."""
    values = np.nan_to_num(values[:: len(values) // 20 + 1])
    for side in (values[:, :column][:, ::-1], values[:, column + 1 :]):
        sums = np.cumsum(side, axis=1)[:, 2:]
        if _agrees(values[:, column], np.hstack([sums, sums / np.arange(3, sums.shape[1] + 3)])):
            return True
    return False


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


def check_missing_codes(names: Sequence[str], values: Matrix) -> None:
    """Refuse a value such as 999 or -9 that repeats far beyond all the others of its columns."""
    values = some_rows(values)
    by_code = defaultdict(list)
    for ends, sign in ((np.fmax.reduce(values), 1), (np.fmin.reduce(values), -1)):
        codes = [end for end in np.unique(ends[np.abs(ends) >= 1]).tolist() if _MISSING_CODE.fullmatch(f"{end:.7g}")]
        for column in np.flatnonzero(np.isin(ends, codes)).tolist():
            if _stands_apart(float(ends[column]), values[:, column], sign):
                by_code[float(ends[column])].append(column)
    for code, columns in by_code.items():
        n_cells = np.count_nonzero(values[:, columns] == code)
        # Among hundreds of columns of counts, some end on 99 by chance. Others then hold 98 or 100.
        is_chance = len(names) >= 100 and n_cells <= np.count_nonzero((values == code - 1) | (values == code + 1))
        # A gene that was not seen has the logarithm -1 after adding 0.5 (to base 2) or 0.1 (to base 10).
        is_floor = code == -1 and max(len(names), len(values) / 10) >= 100 and (values % 1 > 0).any()
        if n_cells > 1 and not (is_chance or is_floor):
            raise InputError(
                f"The value {code:.7g} repeats far beyond all others in {listing(names[k] for k in columns)}. Give "
                f"--missing-words={code:.7g} if it stands for a missing value, or add --missing-words none if it was "
                "measured."
            )


def _stands_apart(code: float, column: Vector, sign: int) -> bool:
    """Whether a column's highest value (or lowest, for a `sign` of -1) is too far out to be measured like the rest."""
    rest = np.unique(sign * column[(column != code) & ~np.isnan(column)])
    if len(rest) < 2:
        return False
    gap, spread = sign * code - rest[-1], rest[-1] - rest[0]
    is_only_negative = code < 0 and sign < 0 and rest[-1] <= 0 and len(rest) > 7 and gap > spread / 5
    is_beyond_ratings = code == 9 and sign > 0 and rest[-1] <= 5
    repeats = abs(code) > 9 or np.count_nonzero(column == code) > 1
    return bool(repeats and (gap > spread or is_only_negative or is_beyond_ratings))
