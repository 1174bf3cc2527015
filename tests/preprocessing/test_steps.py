import numpy as np
import pandas as pd
import pytest

from ssfcm.preprocessing.categories import FrameEncoder
from ssfcm.preprocessing.gaps import GapFiller
from ssfcm.utils.errors import InputError


def groups_with_gaps(n_columns):
    rng = np.random.default_rng(n_columns)
    truth = np.repeat([0.0, 10, 20], 40)[:, None] + rng.normal(size=(120, n_columns))
    X = truth.copy()
    X[::4, 0] = np.nan
    return truth, X


@pytest.mark.parametrize("has_gaps", [True, False])
def test_filled_rows_stay_with_their_group(has_gaps):
    truth, X = groups_with_gaps(4)
    filler = GapFiller().fit(X if has_gaps else truth)
    assert np.abs(filler.transform(X) - truth).max() < 5  # a mean would be 10 away
    assert bool(filler.sentence) == has_gaps and np.isnan(X).sum() == 30


@pytest.mark.parametrize("n_columns", [20, 199, 200, 2000])
def test_filling_depends_on_neither_the_order_nor_the_units_of_columns(n_columns):
    _, X = groups_with_gaps(n_columns)
    rng = np.random.default_rng(0)
    order, units = rng.permutation(n_columns), 10 ** rng.uniform(-3, 3, n_columns)
    other = (X * units)[:, order]
    np.testing.assert_allclose(
        GapFiller().fit(other).transform(other), (GapFiller().fit(X).transform(X) * units)[:, order]
    )


def test_a_frames_categories_take_their_columns_place():
    frame = pd.DataFrame({"sex": ["F", "M", " F", None, "M"], "age": [1, 2, 3, 4, 5], "ward": list("aabcd")})
    encoder = FrameEncoder().fit(frame)
    assert encoder.feature_names(frame.columns) == ["sex=F", "sex=M", "age", "ward=a"]
    assert encoder.sources.tolist() == [0, 0, 1, 2]
    np.testing.assert_array_equal(encoder.transform(frame)[2:4], [[1, 0, 3, 0], [np.nan, np.nan, 4, 0]])
    np.testing.assert_array_equal(encoder.transform(frame[:1].assign(sex="X", ward="z")), [[np.nan, np.nan, 1, 0]])
    with pytest.raises(InputError, match="'age' holds numbers, but also 'old'"):
        encoder.transform(frame.assign(age="old"))
