"""Tables are written in bulk, and read as they would be cell by cell."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssfcm.persistence.tables import read_csv, side_by_side, typed, write_csv


@pytest.mark.parametrize("digits", [6, 10])
def test_numbers_are_written_as_the_format_g_writes_them(tmp_path, digits):
    rng = np.random.default_rng(0)
    edges = [0, -0.0, np.inf, -np.inf, 5e-324, np.finfo(float).max, 0.999999999999, 9999999999.9, 0.0000999999999999]
    values = [*edges, *10.0 ** np.arange(-323, 308), *rng.normal(size=2000) * 10.0 ** rng.integers(-12, 12, 2000)]
    write_csv(tmp_path / "a.csv", pd.DataFrame({"x": [*values, np.nan], "y": 1}), digits)
    assert (tmp_path / "a.csv").read_text().split() == ["x,y", *(f"{value:.{digits}g},1" for value in values), ",1"]


@given(st.lists(st.text('ab ,"\n=-é1', max_size=5), min_size=1, max_size=8))
def test_any_text_comes_back_and_is_no_formula(tmp_path, texts):
    table = pd.DataFrame({"n": 0.5, 'a,"b': texts})
    write_csv(tmp_path / "a.csv", table)
    assert read_csv(tmp_path / "a.csv")['a,"b'].tolist() == texts
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        assert not any(cell.startswith("=") for line in csv.reader(file) for cell in line)


def test_blocks_of_any_size_give_the_same_file(tmp_path, monkeypatch):
    columns = {"id": ["a", None, "c"], "x": [1.5, np.nan, 3], "is": [True, False, True], "n": [1, 2, 3]}
    table = pd.DataFrame(columns | {"mixed": pd.Series([1, True, None], dtype=object), "y": np.float32([1, 2, 0.25])})
    for n_cells in (1, 1000):
        monkeypatch.setattr("ssfcm.persistence.tables._BLOCK_CELLS", n_cells)
        write_csv(tmp_path / "a.csv", table)
        lines = (tmp_path / "a.csv").read_text().split()
        assert lines == ["id,x,is,n,mixed,y", "a,1.5,TRUE,1,1,1", ",,FALSE,2,TRUE,2", "c,3,TRUE,3,,0.25"]


def test_each_column_gets_the_type_that_its_text_spells():
    columns = {"id": ["1", "2"], "n": ["1", "-2"], "x": ["1", ""], "is": ["TRUE", "FALSE"], "code": ["007", "1"]}
    found = typed(pd.DataFrame(columns | {"y": [0.5, 1], "maybe": ["TRUE", ""]}, [5, 3]))
    assert "".join(dtype.kind for dtype in found.dtypes) == "OifbOfO"
    assert found.loc[5].tolist() == ["1", 1, 1.0, True, "007", 0.5, "TRUE"]
    assert found.loc[3].isna().tolist() == [False, False, True, False, False, False, True]


def test_columns_are_joined_by_position_and_ours_keep_their_names():
    theirs = pd.DataFrame([[1, 2, 3], [4, 5, 6]], [9, 8], ["id", "x", "x"])
    table = side_by_side(theirs, {"id": pd.Series(["a", "b"], [8, 9])})
    assert table.to_dict("list") == {"id (2)": [1, 4], "x": [2, 5], "x (2)": [3, 6], "id": ["a", "b"]}
