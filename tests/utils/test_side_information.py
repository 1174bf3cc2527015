import numpy as np
import pandas as pd
import pytest

from ssfcm.model_selection.folds import informed_folds
from ssfcm.utils.errors import InputError
from ssfcm.utils.side_information import (
    ClassCodes,
    ContradictionWarning,
    SideInformation,
    aligned_with,
    check_side_information,
    cluster_names,
    encode_labels,
    sample_rows,
)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([7, -1, 2, 7], [2, 7]),
        ([7.0, np.nan, 2.0, 7.0], [2, 7]),
        ([7, None, 2, 7], [2, 7]),
        (["b", None, "a", "b"], ["a", "b"]),
        (["b", np.nan, "a", "b"], ["a", "b"]),
        (["b", -1, "a", "b"], ["a", "b"]),
        (pd.Series(["b", pd.NA, "a", "b"], dtype="string"), ["a", "b"]),
        (pd.Series([7, pd.NA, 2, 7], dtype="Int64"), [2, 7]),
        (pd.Categorical(["b", None, "a", "b"]), ["a", "b"]),
    ],
)
def test_every_mark_of_an_unlabelled_row(y, classes):
    found, codes = encode_labels(y, 4)
    assert list(found) == classes
    assert list(codes) == [1, -1, 0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0, 1]}, "2 labels but X has 3 rows"),
        ({"y": [0.5, 1, 2]}, "continuous"),
        ({"y": np.array(["a", 1, 2], dtype=object)}, "mixes"),
        ({"y": None, "must_link": [0, 1]}, r"shape \(p, 2\)"),
        ({"y": None, "cannot_link": [[0, 3]]}, "names rows 3"),
        ({"y": None, "must_link": [[0, 1.5]]}, "whole row numbers"),
    ],
)
def test_bad_side_information_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        check_side_information(3, **arguments)


def test_contradictions_are_named_with_their_rows():
    y = [0, 0, 1, -1, -1, -1]
    with pytest.warns(ContradictionWarning, match=r"pairs: must-link \(1, 2\), cannot-link \(3, 5\)\. "):
        check_side_information(6, y, must_link=[[1, 2], [3, 4], [4, 5]], cannot_link=[[3, 5], [0, 2], [0, 3]])


def test_new_clusters_take_free_names():
    assert list(cluster_names(np.array([2, 5]), 4)) == [2, 5, 6, 7]
    assert list(cluster_names(np.array(["a", "new_1"]), 4)) == ["a", "new_1", "new_2", "new_3"]


def random_side(seed, n=40):
    rng = np.random.default_rng(seed)
    codes = np.where(rng.random(n) < 0.4, rng.integers(3, size=n), -1)
    return SideInformation(np.arange(3), codes, *rng.integers(n, size=(2, 6, 2))), rng


@pytest.mark.parametrize("seed", range(10))
def test_taking_rows_keeps_what_hiding_the_others_keeps(seed):
    side, rng = random_side(seed)
    rows = rng.permutation(40)[:30]
    taken, left = side.take(rows), side.hide(np.setdiff1d(np.arange(40), rows))
    assert (taken.codes == left.codes[rows]).all() and left.labelled.sum() == taken.labelled.sum()
    assert np.array_equal(rows[taken.must_link], left.must_link)
    assert np.array_equal(rows[taken.cannot_link], left.cannot_link)
    assert not side.hide().informed.any()


@pytest.mark.parametrize("seed", range(10))
def test_samples_keep_their_limits_and_folds_keep_groups_whole(seed):
    side, rng = random_side(seed)
    kept = sample_rows(side, rng, 5, 3)
    assert ((kept & side.informed).sum(), (kept & ~side.informed).sum()) == (5, 3)
    assert set(side.codes[sample_rows(side, rng, 0, 0, least_per_class=1)]) == set(side.codes[side.labelled])
    folds = informed_folds(side, 3, rng, groups=np.arange(40) // 2)
    assert (folds[::2] == folds[1::2]).all() and (folds[side.informed] >= 0).all()
    assert np.ptp(np.bincount(folds[folds >= 0])) <= 2


@pytest.mark.parametrize("mark", ["", " ", "-1", "NA", "Unknown", "not assigned", "Unclassified cells"])
def test_words_for_no_label_are_those_of_the_command(mark):
    classes, codes = encode_labels(np.array(["b", mark, "a"]), 3)
    assert (list(classes), list(codes)) == (["a", "b"], [1, -1, 0])


def test_signs_are_refused_unless_they_are_known_to_be_codes():
    with pytest.raises(InputError, match="-1 could be a class"):
        encode_labels([1, -1, 1], 3)
    for y in ([1, None, 1], np.array([1, -1, 1]).view(ClassCodes), np.uint8([1, 255, 1])):
        assert list(encode_labels(y, 3)[1]) == [0, -1, 0]


def test_a_series_is_matched_by_its_index_or_refused():
    X = pd.DataFrame({"a": [1, 2, 3]}, index=list("pqr"))
    assert list(aligned_with(X, pd.Series(list("RPQ"), list("rpq")))) == list("PQR")
    assert list(aligned_with(X, pd.Series(["Q"], ["q"])).fillna("")) == ["", "Q", ""]
    assert list(aligned_with(X, pd.Series(list("PQR")))) == list("PQR")  # no entry is shared, so position decides
    for table, index in [(X, list("pqz")), (X, list("ppq")), (X.set_axis([2, 0, 1]), range(3))]:
        with pytest.raises(InputError, match=r"reindex\(X.index\).*to_numpy"):
            aligned_with(table, pd.Series(list("PQR"), index))
