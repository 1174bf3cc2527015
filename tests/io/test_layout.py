import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssfcm.utils.errors import InputError
from tests.io.samples import IDS, ROWS, VALUES, as_text, assert_is_the_sample, noise, read

HEADER, BODY = ROWS[0], ROWS[1:]
LAYOUTS = {
    "title": [["My study, second run"], [], *ROWS],
    "title with commas": [["Expression", "second run", "our lab", "all genes"], *ROWS],
    "padded title": [["My study", "", "", "", ""], [""] * 5, *ROWS],
    "details": [["Exported", "2024"], ["Rows:", "6"], ["# a, b, c, d, e, f"], *ROWS],
    "numbered columns": [["", "1", "2", "3", ""], *ROWS],
    "groups above": [["", "time", "time", "time", ""], *ROWS],
    "units below": [HEADER, ["", "mg", "g", "kg", ""], *BODY],
    "empty rows": [HEADER, [], *BODY[:5], [""] * 5, *BODY[5:], [], []],
    "empty columns": [["", *row[:2], "", *row[2:], ""] for row in ROWS],
    "trailing separator on data only": [HEADER, *([*row, ""] for row in BODY)],
    "blank labels without a separator": [row if row[-1] else row[:-1] for row in ROWS],
    "header one short": [HEADER[1:], *BODY],
    "unnamed ids": [["", *HEADER[1:]], *BODY],
    "commented header": [["#id", *HEADER[1:]], *BODY],
    "header repeated": [*ROWS[:3], HEADER, *ROWS[3:]],
    "total": [*ROWS, ["Total", "1", "2", "3", ""]],
    "unnamed sums": [*ROWS, ["", *(f"{total:g}" for total in VALUES.sum(axis=0)), ""]],
    "remark below": [*ROWS, [], ["Source: our lab"]],
    "labels first": [[row[-1], *row[:-1]] for row in ROWS],
    "ids last": [[*row[1:], row[0]] for row in ROWS],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_reads_alike(tmp_path, layout):
    assert_is_the_sample(read(tmp_path, as_text(LAYOUTS[layout]), label_column="Kind"))


def test_transposed_with_a_row_of_labels_and_a_column_of_descriptions(tmp_path):
    rows = [list(row) for row in zip(*ROWS, strict=True)]
    described = [[row[0], text, *row[1:]] for row, text in zip(rows, ["about", "x", "y", "z", ""], strict=True)]
    for order in ([0, 1, 2, 3, 4], [0, 4, 1, 2, 3]):
        assert_is_the_sample(
            read(tmp_path, as_text([described[k] for k in order]), transpose=True, label_column="kind")
        )


def test_without_a_header_the_first_row_is_data(tmp_path):
    table = read(tmp_path, as_text(BODY), label_column=5)
    assert table.ids == IDS
    np.testing.assert_array_equal(table.X, VALUES)


@pytest.mark.parametrize("word", ["case", "no", "id_1"])
def test_a_word_in_the_first_row_does_not_make_it_a_header(tmp_path, word):
    rows = [[*row, word if k % 2 == 0 else "other"] for k, row in enumerate(noise(12, 3))]
    assert read(tmp_path, as_text(rows)).X.shape == (12, 3)


@given(st.integers(0, 10_000), st.integers(2, 6), st.booleans())
def test_plain_numbers_never_lose_their_first_row(tmp_path_factory, seed, width, named):
    X = np.random.default_rng(seed).normal(size=(15, width)).round(4)
    rows = [[f"g{k}"] * named + [f"{x:.4f}" for x in row] for k, row in enumerate(X)]
    np.testing.assert_array_equal(read(tmp_path_factory.mktemp("plain"), as_text(rows)).X, X)


@pytest.mark.parametrize(
    "header",
    [
        ["gene", "0", "0.5", "2"],
        ["", "0", "0.5", "2"],
        ["0", "0.5", "2"],
        ["Gen", "24", "2", "10"],
        ["x", "0", ".5", "2"],
    ],
)
def test_a_header_of_numbers(tmp_path, header):
    table = read(tmp_path, as_text([header, *([f"g{k}", *row] for k, row in enumerate(noise(9, 3)))]))
    assert (table.feature_names, len(table.ids)) == (header[-3:], 9)


def test_names_shifted_by_one_are_pointed_out(tmp_path):
    content = as_text([["", *HEADER[:-1]], *([*row[:-1], ""] for row in BODY)])
    with pytest.raises(InputError, match="shifted by one.*--header-shift -1"):
        read(tmp_path, content)
    table = read(tmp_path, content, header_shift=-1)
    assert (table.ids, table.feature_names) == (IDS, HEADER[1:-1])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS[:3], ["g", "1", "5", "2", "3", "late"], *ROWS[3:]], "Line 4 .* 6 cells"),
        ([*ROWS, ["g", "1", "5", "2", "3", ""]], "Line 8 .* 6 cells"),
        ([["gene name a b"], ["g1 1.5 2"], ["g2 3.5 4"]], "4 names for 3 columns"),
        ([["a", "b"], *[["1", "5", "2", "25"]] * 4], "decimal commas"),
        ([*ROWS, ["g7", "1.5"]], "fewer cells than columns in line 8"),
        ([["g1", "1.5", "oops", "2.5"], *(row[:-1] for row in BODY)], "'oops'.*--header-row"),
        ([HEADER[:3], *(row[:-1] for row in BODY)], "one fewer.*--header-shift"),
    ],
)
def test_an_unclear_layout_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, as_text(rows))
