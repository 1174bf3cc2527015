"""Labels, pairs and groups: checked and encoded, and the one way to take, hide and sample their rows."""

import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array

from ssfcm.utils.arrays import Indices, Mask, Matrix
from ssfcm.utils.errors import InputError, listing

UNLABELLED = -1
Random = np.random.Generator | np.random.RandomState
MISSING_WORDS = (
    *("na", "n/a", "n.a.", "n.a", "<na>", "#na", "nan", "-nan", "null", "none", "missing", "\\n"),
    *("?", ".", "-", "--", "---", "\u2013", "\u2014"),
    *("[not available]", "[not applicable]", "[not evaluated]", "[not reported]", "[unknown]", "[discrepancy]"),
    *("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"),
)
_MINUS_ONE = re.compile(r"[-\u2212]1([.,]0*)?")
_NO_LABEL = re.compile(
    r"((un ?|not (yet )?)(known|labell?ed|assigned|classified|annotated|determined|identified|defined|specified|called)"
    r"|not (available|applicable|reported|done)|no (label|class|call|annotation)|to be determined|tbd|unk|n d)"
    r"( (cell|sample|protein|gene|class|type|cell type)s?)?"
)


class LabelWarning(UserWarning):
    """The labels are valid, but probably do not say what was meant."""


class ContradictionWarning(UserWarning):
    """Some pairs cannot hold together with the labels and the other pairs."""


class ClassCodes(np.ndarray[Any, Any]):
    """A view of labels that are encoded already, in which -1 is no class even if only the class 1 is left."""


@dataclass(frozen=True)
class SideInformation:
    """What is known about the rows. `codes` index `classes`, with -1 for an unlabelled row."""

    classes: NDArray[Any]
    codes: Indices
    must_link: Indices
    cannot_link: Indices
    # (rows, classes), for labels that name no single class. A parent allows its children, and `other` allows none.
    allowed: Mask | None = None
    evidence: Matrix | None = None  # (rows, classes) likelihood ratios against "none of these", as markers give

    @property
    def prior(self) -> Matrix | None:
        """How plausible each class is for each row, beyond its own label: the argument of `GuidedFCM.fit`."""
        if self.allowed is None:
            return self.evidence
        return self.allowed * (1.0 if self.evidence is None else self.evidence)

    @property
    def labelled(self) -> NDArray[np.bool_]:
        return self.codes != UNLABELLED

    @property
    def has_pairs(self) -> bool:
        return len(self.must_link) + len(self.cannot_link) > 0

    @property
    def informed(self) -> NDArray[np.bool_]:
        """Which rows have a label or are in a pair."""
        informed = self.labelled
        informed[self.must_link] = informed[self.cannot_link] = True
        return informed

    def hide(self, rows: NDArray[Any] | slice = slice(None)) -> "SideInformation":
        """Without the labels of these rows or any pair that touches them, so that no chain gives their answers away."""
        hidden = np.zeros(len(self.codes), dtype=bool)
        hidden[rows] = True
        must, cannot = (pairs[~hidden[pairs].any(axis=1)] for pairs in (self.must_link, self.cannot_link))
        allowed = None if self.allowed is None else self.allowed | hidden[:, None]
        codes = np.where(hidden, UNLABELLED, self.codes)
        return replace(self, codes=codes, must_link=must, cannot_link=cannot, allowed=allowed)

    def take(self, rows: NDArray[Any]) -> "SideInformation":
        """What is known of these rows alone, renumbered. They are a mask, or row numbers without repeats."""
        codes, numbers = self.codes[rows], np.full(len(self.codes), -1)
        numbers[rows] = np.arange(len(codes))
        must, cannot = (
            pairs[(pairs >= 0).all(axis=1)] for pairs in (numbers[self.must_link], numbers[self.cannot_link])
        )
        allowed, evidence = (None if each is None else each[rows] for each in (self.allowed, self.evidence))
        return SideInformation(self.classes, codes, must, cannot, allowed, evidence)


def sample_rows(
    side: SideInformation, rng: Random, most_informed: int | None, most_others: int, least_per_class: int = 0
) -> NDArray[np.bool_]:
    """A mask of random rows: so many with a label or in a pair (all, for None), and so many without.

    `least_per_class` labelled rows of each class are kept besides, so that a rare class survives.
    """
    kept = side.informed
    if most_informed is not None:
        # Drawn as pairs, so that both ends of a pair stay.
        labelled = np.repeat(np.flatnonzero(side.labelled)[:, None], 2, axis=1)
        drawn = rng.permutation(np.vstack([labelled, side.must_link, side.cannot_link])).ravel()
        drawn = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
        kept[drawn[most_informed:]] = False
        for code in range(len(side.classes)) if least_per_class else ():
            kept[drawn[side.codes[drawn] == code][:least_per_class]] = True
    kept[rng.permutation(np.flatnonzero(~side.informed))[:most_others]] = True
    return kept


def random_pairs(rows: Indices, count: int, rng: np.random.Generator) -> Indices:
    """(count, 2) different pairs of these rows, each as likely as any other; or all the pairs, if there are no more."""
    n_all = len(rows) * (len(rows) - 1) // 2
    numbers = np.arange(n_all) if count >= n_all else rng.choice(n_all, count, replace=False)
    second = ((1 + np.sqrt(1 + 8 * numbers)) / 2).astype(np.intp)  # pair i < j has the number j (j - 1) / 2 + i
    return rows[np.column_stack([numbers - second * (second - 1) // 2, second])]


def chunklets(side: SideInformation) -> Indices:
    """A group number per row, shared by the rows that a class or a chain of must-links joins."""
    labelled = np.flatnonzero(side.labelled)
    _, first, class_of = np.unique(side.codes[labelled], return_index=True, return_inverse=True)
    of_labels = np.column_stack([labelled, labelled[first][class_of]])
    return linked_groups(len(side.codes), np.vstack([side.must_link, of_labels]))


def with_implied_pairs(side: SideInformation, most: int = 200_000) -> SideInformation:
    """With the pairs that follow from the labels and, unless any pair contradicts the rest, from chains of pairs.

    Where the informed rows have more than `most` pairs between them, a fixed sample of that many is looked at.
    """
    n, rng = len(side.codes), np.random.default_rng(0)
    is_consistent = not any(map(len, contradictions(side).values()))
    trusted = (
        side if is_consistent else SideInformation(side.classes, side.codes, side.must_link[:0], side.must_link[:0])
    )
    groups = chunklets(trusted).astype(np.int64)
    classes = np.unique(groups[side.labelled])
    apart = np.vstack([groups[trusted.cannot_link], random_pairs(classes, len(classes) ** 2, rng)])
    pairs = random_pairs(np.flatnonzero(side.informed), most, rng)
    ends = groups[pairs]
    is_apart = np.isin(ends @ [n, 1], [apart @ [n, 1], apart @ [1, n]])

    def joined(given: Indices, implied: Indices) -> Indices:
        return np.column_stack(np.divmod(np.union1d(np.sort(given, axis=1) @ [n, 1], implied @ [n, 1]), n))

    must, cannot = joined(side.must_link, pairs[ends[:, 0] == ends[:, 1]]), joined(side.cannot_link, pairs[is_apart])
    return SideInformation(side.classes, side.codes, must, cannot)


def group_classes(codes: Indices, groups: Indices) -> Indices:
    """For each group number, the commonest class among its rows; -1 if none has one."""
    known = codes != UNLABELLED
    (group, code), counts = np.unique([groups[known], codes[known]], axis=1, return_counts=True)
    commonest_first = np.argsort(-counts, kind="stable")
    present, first = np.unique(group[commonest_first], return_index=True)
    classes = np.full(groups.max() + 1, UNLABELLED)
    classes[present] = code[commonest_first][first]
    return classes


def check_side_information(
    n_rows: int, y: ArrayLike | None, must_link: ArrayLike | None = None, cannot_link: ArrayLike | None = None
) -> SideInformation:
    """Check the arguments of a `fit`, and warn of the pairs that contradict the rest."""
    side = SideInformation(
        *encode_labels(y, n_rows),
        check_pairs(must_link, n_rows, "must_link"),
        check_pairs(cannot_link, n_rows, "cannot_link"),
    )
    named = [f"{kind} ({i}, {j})" for kind, pairs in contradictions(side).items() for i, j in pairs]
    if named:
        warnings.warn(
            f"These pairs of rows contradict the labels or the other pairs: {listing(named)}. "
            "All are used as given; correct or remove the wrong ones.",
            ContradictionWarning,
            stacklevel=3,
        )
    return side


def with_prior(side: SideInformation, prior: ArrayLike | None) -> SideInformation:
    """With the argument `prior` of a fit. Its columns decide the classes, and a single value among zeros is a label."""
    if prior is None:
        return side
    values, n_rows = np.array(prior, dtype=float), len(side.codes)
    if values.ndim != 2 or len(values) != n_rows:
        raise InputError(f"prior must have shape ({n_rows}, n_classes), a line for each row, but has {values.shape}.")
    values[np.isnan(values).all(axis=1)] = 1
    if not (np.isfinite(values) & (values >= 0)).all():
        raise InputError("prior must hold finite numbers that are not negative. Give all ones where nothing is known.")
    if 2 * values.any(axis=1).sum() < n_rows:
        raise InputError("Most rows of prior are all zero, which means no class. Give all ones where nothing is known.")
    if hasattr(prior, "columns"):
        classes, order = np.unique(np.asarray(prior.columns), return_index=True)
        values = values[:, order]
    else:
        are_codes = np.isin(side.classes, np.arange(values.shape[1])).all() and side.classes.dtype.kind in "iuf"
        classes = np.arange(values.shape[1]) if are_codes else side.classes
    if len(classes) != np.shape(prior)[1] or not np.isin(side.classes, classes).all():
        raise InputError(
            f"The columns of prior are not the classes of y ({listing(side.classes)}). Give a DataFrame with a "
            "column named after each class."
        )
    codes = np.append(np.searchsorted(classes, side.classes), UNLABELLED)[side.codes]
    is_label = ((values > 0).sum(axis=1) == 1) & (len(classes) > 1)
    codes = np.where(is_label & ~side.labelled, values.argmax(axis=1), codes)
    values[is_label] = 1  # or the label would show through when it is held out
    if len(classes) == 1:
        is_graded = np.ptp(values[values > 0]) > 0
    else:
        is_graded = ((values > 0) & (values < values.max(axis=1, keepdims=True))).any()
    allowed, evidence = (None, values) if is_graded else (values > 0, None)
    return replace(side, classes=classes, codes=codes, allowed=allowed, evidence=evidence)


def encode_labels(y: ArrayLike | None, n_rows: int) -> tuple[NDArray[Any], Indices]:
    """The sorted classes and a code per row. None, NaN, a mask and `no_label_marks` leave a row unlabelled."""
    codes = np.full(n_rows, UNLABELLED, dtype=np.intp)
    if y is None:
        return np.empty(0, dtype=np.intp), codes
    values = np.asarray(y)
    if np.ma.is_masked(y):
        values = np.where(np.ma.getmaskarray(np.ma.asarray(y)), np.array(None), values.astype(object))
    if values.dtype.kind == "U" and not isinstance(y, np.ndarray):
        values = np.asarray(y, dtype=object)  # NumPy would spell a NaN or -1 in a list of strings as text
    if values.ndim != 1:
        from sklearn.utils.validation import column_or_1d  # slow to load, and `ssfcm check` does not need it

        values = column_or_1d(values, warn=True)
    if len(values) != n_rows:
        raise InputError(f"y has {len(values)} labels but X has {n_rows} rows. Give -1 or None for unlabelled rows.")
    known = values != UNLABELLED if isinstance(y, ClassCodes) else ~_is_unlabelled(values)
    labels = _of_one_type(values[known]) if values.dtype.kind == "O" else values[known]
    if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == np.round(labels))).all():
        raise InputError("Unknown label type: y holds continuous values. Give classes as integers or strings.")
    classes, codes[known] = np.unique(labels, return_inverse=True)
    return classes, codes


def no_label_marks(labels: Collection[str], remedy: str) -> set[str]:
    """Which of these distinct labels mean that a row has none: a blank, -1, or a word for missing or unknown.

    Beside +1 alone, or among negative numbers, -1 may as well be a class. That is refused, with the `remedy`.
    """
    keys = {label: label.strip().casefold() for label in labels}
    gaps = {"", *MISSING_WORDS} - ({"-"} if "+" in keys.values() else set())  # then it is a test's result
    marks = {label for label, key in keys.items() if key in gaps or _NO_LABEL.fullmatch(_words(key))}
    minus_ones = {label for label, key in keys.items() if _MINUS_ONE.fullmatch(key)}
    classes = [key for label, key in keys.items() if label not in marks | minus_ones]
    are_signs = bool(classes) and all(re.fullmatch(r"\+?1([.,]0*)?", key) for key in classes)
    if minus_ones and (are_signs or any(re.fullmatch(r"-\d+([.,]0*)?", key) for key in classes)):
        raise InputError(f"Beside the labels {listing(sorted(classes))}, -1 could be a class or no label. {remedy}")
    return marks | minus_ones


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|\+", text))


def _is_unlabelled(values: NDArray[Any]) -> Mask:
    if values.dtype.kind == "u":
        return values == np.iinfo(values.dtype).max  # what -1 becomes
    distinct = {value for value in set(values.tolist()) if not _is_gap(value)}
    names = {value: value.decode() if isinstance(value, bytes) else str(value) for value in distinct}
    remedy = "If it is a class, recode the classes from 0. If not, give None for the unlabelled rows."
    marks = no_label_marks(set(names.values()), remedy)
    classes = {value for value, name in names.items() if name not in marks}
    return np.array([value not in classes for value in values.tolist()], dtype=bool)


def aligned_with(X: Any, values: Any, name: str = "y") -> Any:
    """`values` in the order of the rows of X. Pandas indexes that share entries decide it; otherwise position does."""
    if not (hasattr(X, "iloc") and hasattr(values, "iloc")) or X.index.equals(values.index):
        return values
    rows, given = X.index, values.index
    is_known = given.isin(rows)
    if not is_known.any():
        return values
    # An index of 0, 1, 2, ... may be no more than what pandas made up, in which case position was meant.
    is_made_up = len(rows) == len(given) and any(index.tolist() == list(range(len(rows))) for index in (rows, given))
    if is_made_up or not (is_known.all() and rows.is_unique and given.is_unique):
        raise InputError(
            f"The index of {name} ({listing(given, 3)}) differs from that of X ({listing(rows, 3)}). Pass "
            f"{name}.reindex(X.index) to match the rows by index, or {name}.to_numpy() to match them by position."
        )
    return values.reindex(rows)


def masked_as_gaps(X: Any) -> Any:
    """A masked array with NaN under its mask, which NumPy would otherwise drop. Any other table is left alone."""
    if hasattr(X, "obs_names"):  # NumPy would take it for nested lists, and read it cell by cell for minutes
        raise InputError(
            "X is an AnnData, and estimators take arrays. Give adata.X, a layer or adata.obsm['X_pca'], or run the "
            "whole analysis with ssfcm.analyse(adata, label_column=...)."
        )
    return np.ma.filled(X.astype(np.float64), np.nan) if isinstance(X, np.ma.MaskedArray) else X


def names_per_row(values: ArrayLike, n_rows: int, name: str) -> NDArray[np.str_]:
    """The batch or group of each row, as text. A row that has none gets the empty name."""
    given = np.asarray(values, dtype=object)
    if given.shape != (n_rows,):
        raise InputError(f"{name} must hold a value for each of the {n_rows} rows of X, but has shape {given.shape}.")
    return np.array(["" if _is_gap(value) else str(value) for value in given])


def encode_groups(groups: ArrayLike | None, n_rows: int) -> Indices:
    """A number for each row's group. A row that has no group is a group of its own."""
    if groups is None:
        return np.arange(n_rows)
    names = names_per_row(groups, n_rows, "groups")
    return np.where(names == "", n_rows + np.arange(n_rows), np.unique(names, return_inverse=True)[1])


def _is_gap(value: Any) -> bool:
    if isinstance(value, Real):
        return bool(value != value)
    return value is None or type(value).__name__ == "NAType"  # pandas.NA, without importing pandas


def _of_one_type(labels: NDArray[Any]) -> NDArray[Any]:
    is_text = [isinstance(label, str) for label in labels]
    if any(is_text) and not all(is_text):
        raise InputError("y mixes strings and numbers. Give all the classes in one of the two forms.")
    return labels if any(is_text) else np.array(labels.tolist())


def check_pairs(pairs: ArrayLike | None, n_rows: int, name: str) -> Indices:
    """Pairs of row numbers as a (p, 2) integer array."""
    rows = np.asarray([] if pairs is None else pairs)
    if rows.size == 0:
        return np.empty((0, 2), dtype=np.intp)
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise InputError(f"{name} must have shape (p, 2), a pair of row numbers per line, but has shape {rows.shape}.")
    if rows.dtype.kind not in "iuf" or (rows != np.round(rows)).any():
        raise InputError(f"{name} must hold whole row numbers, counted from 0, but holds values of type {rows.dtype}.")
    outside = np.unique(rows[(rows < 0) | (rows >= n_rows)])
    if len(outside):
        raise InputError(
            f"{name} names rows {listing(outside)}, but X has rows 0 to {n_rows - 1}. "
            "Renumber the pairs after taking a subset of the rows: cross-validation does not."
        )
    return rows.astype(np.intp)


def linked_groups(n_rows: int, pairs: Indices) -> Indices:
    """A group number per row, shared by the rows that a chain of pairs joins."""
    from scipy.sparse.csgraph import connected_components  # slow to load, and most tables have no pairs

    graph = coo_array((np.ones(len(pairs), dtype=bool), (pairs[:, 0], pairs[:, 1])), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1]


def contradictions(side: SideInformation) -> dict[str, Indices]:
    """The must-links that join two labelled classes, and the cannot-links within one class or must-link group."""
    must, cannot = side.must_link, side.cannot_link
    if not side.has_pairs:
        return {"must-link": must, "cannot-link": cannot}
    # Spread the labels along the must-links, a step at a time: a link whose ends then differ joins two classes.
    codes = side.codes.copy()
    directed = np.vstack([must, must[:, ::-1]])
    while len(front := directed[(codes[directed[:, 0]] >= 0) & (codes[directed[:, 1]] < 0)]):
        codes[front[:, 1]] = codes[front[:, 0]]
    groups = np.where(codes >= 0, -1 - codes, linked_groups(len(codes), must))
    return {
        "must-link": must[groups[must[:, 0]] != groups[must[:, 1]]],
        "cannot-link": cannot[groups[cannot[:, 0]] == groups[cannot[:, 1]]],
    }


def cluster_names(classes: NDArray[Any], n_clusters: int) -> NDArray[Any]:
    """The labelled classes, then a name for each further cluster: the next free integers, or new_1, new_2, ..."""
    n_new = n_clusters - len(classes)
    if n_new < 0:
        raise InputError(
            f"n_clusters={n_clusters} is fewer than the {len(classes)} labelled classes. Raise it or leave it unset."
        )
    if n_new == 0:
        return classes
    if classes.dtype.kind in "OUS":
        free = [name for k in range(1, n_clusters + 1) if (name := f"new_{k}") not in set(classes)]
        return np.array([*classes, *free[:n_new]], dtype=object)
    first = max(int(classes.max()) + 1, 0) if len(classes) else 0
    return np.concatenate([classes, np.arange(first, first + n_new)])
