import numpy as np
import pytest

from ssfcm.utils.errors import InputError
from tests.io.samples import as_text, noise, read

N = 30
SCATTERED = [str(number) for number in np.random.default_rng(1).choice(10**6, N, replace=False) + 10**6]


def with_first_column(name, cells, **further):
    rows = zip(cells, noise(N, 2), *further.values(), strict=True)
    return as_text([[name, "a", "b", *further], *([cell, *values, *rest] for cell, values, *rest in rows)])


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        *((name, SCATTERED) for name in ("id", "PatientID", "sample_no", "Entrez", "ID_REF", "", "hospital number")),
        ("x", [str(k) for k in range(101, 101 + N)]),
        ("x", [str(k) for k in np.random.default_rng(0).permutation(N)]),
        ("x", [f"{7 * k:04}" for k in range(N)]),
        ("x", [f"g{k}" for k in range(N)]),
        ("id", [f"1.{k}" for k in range(N)]),
        ("patient", [str(k // 3) for k in range(N)]),
    ],
)
def test_ids_never_become_a_feature(tmp_path, name, ids):
    table = read(tmp_path, with_first_column(name, ids))
    assert (table.ids, table.feature_names) == (ids, ["a", "b"])


@pytest.mark.parametrize("further", [{}, {"about": [f"text {k}" for k in range(N)]}])
def test_numbers_that_could_be_ids_ask_for_a_decision(tmp_path, further):
    content = with_first_column("Kennung", SCATTERED, **further)
    with pytest.raises(InputError, match="--id-column 'Kennung'.*--id-column none"):
        read(tmp_path, content)
    assert read(tmp_path, content, id_column="Kennung").ids == SCATTERED
    assert read(tmp_path, content, id_column="none").feature_names == ["Kennung", "a", "b"]


@pytest.mark.parametrize("name", ["age", "wild type", "copy number"])
def test_whole_measurements_stay_features(tmp_path, name):
    cells = [str(age) for age in np.random.default_rng(0).integers(20, 80, N)]
    assert read(tmp_path, with_first_column(name, cells)).feature_names == [name, "a", "b"]


def test_further_ids_and_class_codes_are_carried_along(tmp_path):
    further = {"entrez_id": SCATTERED, "class": ["1", "2"] * (N // 2), "date": ["01.02.2024"] * N}
    table = read(tmp_path, with_first_column("gene", [f"g{k}" for k in range(N)], **further))
    assert (table.feature_names, table.annotations) == (["a", "b"], further)


@pytest.mark.parametrize("cell", ["1.2.3", "<0.01", "inf", "1e999", "5%", "ND", '"1,234"', '"1,5"', "0x10", "1_000"])
def test_one_bad_cell_is_named_and_costs_no_column(tmp_path, cell):
    cells = [row[0] for row in noise(N, 1)]
    cells[4] = cell
    content = with_first_column("id", [f"g{k}" for k in range(N)], c=cells)
    with pytest.raises(InputError, match=r"line 6 \('.*' for g4 in column 'c'\).*--missing-words"):
        read(tmp_path, content)
    assert np.argwhere(np.isnan(read(tmp_path, content, missing_words=cell.strip('"')).X)).tolist() == [[4, 2]]


def test_a_column_that_is_mostly_bad_cells_is_not_taken_for_text(tmp_path):
    with pytest.raises(InputError, match="'ND' for g0"):
        read(tmp_path, with_first_column("id", [f"g{k}" for k in range(N)], c=["ND"] * (N - 3) + ["1.5", "2", "3"]))


@pytest.mark.parametrize("word", ["", "NA", "n/a", "NaN", "null", "None", "?", "-", ".", "#N/A", "#DIV/0!"])
def test_spellings_of_a_missing_value(tmp_path, word):
    np.testing.assert_array_equal(read(tmp_path, f"id,a,b\nx,{word},2.5\ny,3,4\n").X, [[np.nan, 2.5], [3, 4]])


@pytest.mark.parametrize(("mark", "other"), [",.", ".,"])
def test_a_mark_that_could_mean_thousands_is_not_guessed(tmp_path, mark, other):
    content = f"id;a;b\nx;1{mark}234;12\ny;17;2{mark}500\n"
    with pytest.raises(InputError, match="line 2 .*--decimal"):
        read(tmp_path, content)
    assert read(tmp_path, content, decimal=mark).X.tolist() == [[1.234, 12], [17, 2.5]]
    assert read(tmp_path, content, decimal=other).X.tolist() == [[1234, 12], [17, 2500]]


@pytest.mark.parametrize("separator", "\t| ")
def test_thousands_points_are_not_guessed_whatever_the_separator(tmp_path, separator):
    counts = "id;a;b\nx;1.234;12\ny;17;2.500\n".replace(";", separator)
    with pytest.raises(InputError, match="line 2 .*--decimal"):
        read(tmp_path, counts)
    assert read(tmp_path, counts, decimal=",").X.tolist() == [[1234, 12], [17, 2500]]
    ages_and_ratios = "id;a;b\nx;1.234;12\ny;0;25\n".replace(";", separator)
    assert read(tmp_path, ages_and_ratios).X.tolist() == [[1.234, 12], [0, 25]]


def test_groups_and_batches_are_spelt_as_freely_as_labels(tmp_path):
    content = "id,mouse,plate,a\np,M1,1,.5\nq,m1.,1.0,.6\nr,NA,2,.7\ns,NA,2,.9\n"
    table = read(tmp_path, content, group_column="mouse", batch_column="plate")
    assert (table.groups, table.batches) == (["M1", "M1", "row r", "row s"], ["1", "1", "2", "2"])


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ("t2,t1", ["t1", "t2"]),
        (["t1:t2", "x, y"], ["t1", "t2", "x, y"]),
        ("T*", ["t1", "t2"]),
        ("3:4", ["t2", "x, y"]),
        ("u (2)", ["u (2)"]),
    ],
)
def test_choosing_columns(tmp_path, columns, names):
    content = as_text([["id", "t1", "t2", '"x, y"', "u", "u"], *([f"g{k}", *row] for k, row in enumerate(noise(4, 5)))])
    assert read(tmp_path, content, columns=columns).feature_names == names
    with pytest.raises(InputError, match=r"Several columns are named 'u'.*'u \(2\)'"):
        read(tmp_path, content, columns="u")
