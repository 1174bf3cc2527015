import numpy as np
import pytest
from scipy.stats import zscore

from ssfcm.config.analysis import AnalysisSettings
from ssfcm.preprocessing.columns import column_steps
from ssfcm.utils.errors import InputError
from tests.io.samples import read, save

GAPS = "gene,a,b,c\nfull,1,2,4\ngap,1,,3\nblank,,,\nflat,0.1,0.1,0.1\nother,5,4,0\n"
PATIENTS = "id,site,age,x\np1,Liver,30,1.5\np2,lung,45,2.5\np3,,60,3.5\np4,skin,NA,4.5\n"


def test_a_blank_cell_a_blank_gene_and_a_flat_gene(tmp_path):
    table = read(tmp_path, GAPS, scale="rows")
    assert table.ids == ["full", "gap", "other"]
    assert [name for name, _ in table.dropped] == ["blank", "flat"]
    np.testing.assert_allclose(table.X[1], [-1, np.nan, 1])
    notes = " ".join(table.notes)
    assert all(part in notes for part in ("value, in: gap.", "missing: blank.", "scaled: flat."))


def test_the_other_rules_for_missing_values(tmp_path):
    assert read(tmp_path, GAPS, missing="drop").ids == ["full", "flat", "other"]
    with pytest.raises(InputError, match="gap in 'b'"):
        read(tmp_path, GAPS, missing="refuse")


def test_replicates_are_averaged_after_the_log_and_before_scaling(tmp_path):
    sheet = save(tmp_path, "sample,time\nc1,10h\na1,0h\na2,0h\nb1,2h\nb2,2H\n", "sheet.csv")
    table = read(tmp_path, "gene,a1,a2,b1,b2,c1\ng,1,4,8,,64\nh,2,2,1,16,2\n", sample_sheet=sheet, log=2, scale="rows")
    assert table.feature_names == ["10h", "0h", "2h"]  # as in the sheet
    np.testing.assert_allclose(table.X, zscore([[6, 1, 3], [1, 1, 2]], axis=1))


def test_a_sample_sheet_averages_the_rows_of_a_transposed_table(tmp_path):
    sheet = save(tmp_path, "a1,A\na2,A\nb1,B\n", "sheet.csv")
    table = read(tmp_path, "gene,a1,a2,b1\ng,1,3,8\nh,2,2,1\n", sample_sheet=sheet, transpose=True)
    assert (table.ids, table.X.tolist()) == (["A", "B"], [[2, 2], [8, 1]])
    with pytest.raises(InputError, match="no group for b2"):
        read(tmp_path, "gene,a1,a2,b1,b2\ng,1,3,8,1\nh,2,2,1,1\n", sample_sheet=sheet)


def test_repeated_ids_are_named_and_kept_or_averaged(tmp_path):
    content = "gene,a,b,kind\ng,1,2,x\nh,5,5,y\ng,3,6,\n"
    kept = read(tmp_path, content)
    assert kept.ids == ["g", "h", "g"] and kept.notes[-2].endswith(": g.")
    averaged = read(tmp_path, content, repeated_ids="average", label_column="kind")
    assert (averaged.X.tolist(), averaged.labels.tolist()) == ([[2, 4], [5, 5]], ["x", "y"])
    turned = read(tmp_path, content, repeated_ids="average", transpose=True)
    assert (turned.feature_names, turned.X.tolist()) == (["g", "h"], [[2, 5], [4, 5]])


def test_floor_and_ceiling_come_before_the_log_and_the_range_after(tmp_path):
    content = "id,a,b\nx,-5,5000\ny,20,30\n"
    with pytest.raises(InputError, match=r"1 values \(25%\).* in x.*--floor"):
        read(tmp_path, content, log=10)
    np.testing.assert_allclose(read(tmp_path, content, floor=10, ceiling=1000, log=10, min_range=1).X, [[1, 3]])


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("site=liver|Lung", ["p1", "p2"]),
        ("site!=", ["p1", "p2", "p4"]),
        ("age=45.0", ["p2"]),
        (["age >= 45", "x<3"], ["p2"]),
    ],
)
def test_where(tmp_path, where, ids):
    assert read(tmp_path, PATIENTS, where=where).ids == ids


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "site"}, "not a test"),
        ({"where": "site>3"}, "compares numbers"),
        ({"where": "age>99"}, "No row"),
        ({"label_column": "sight"}, "Did you mean 'site'"),
        ({"floor": 2, "ceiling": 1}, "must be below"),
        ({"log_offset": 1}, "without --log"),
        ({"scale": "row"}, "Did you mean 'rows'"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, PATIENTS, **options)


def test_column_preparation_learns_from_the_fitted_rows_alone():
    training = np.array([[0.1, 0, 1], [0.1, np.nan, 2], [0.1, 20, 3]])
    preparation = column_steps(top_features=2, scales=True).fit(training)
    assert preparation.steps[0].kept.tolist() == [1, 2]
    np.testing.assert_allclose(preparation.transform(np.array([[9, np.nan, 4]])), [[0, 2 / np.std([1, 2, 3])]])
    np.testing.assert_allclose(column_steps(scales=True).fit(training).transform(training)[:, 0], 0, atol=1e-15)


def test_input_files():
    assert AnalysisSettings(table="a", pairs="b", sample_sheet="c", label_column="d").input_files == ["a", "c", "b"]


def test_a_sheet_about_the_rows_joins_a_table_that_is_not_turned(tmp_path):
    (tmp_path / "s.csv").write_text("id,subtype,site\np3,a,x\np1,b,y\np2,,x\n")
    patients = "id,bmi,crp\np1,21.5,3.1\np2,30.2,1.4\np3,25.1,2.2\n"
    table = read(tmp_path, patients, sample_sheet=str(tmp_path / "s.csv"), label_column="subtype")
    assert list(table.labels) == ["b", None, "a"] and table.annotations == {"site": ["y", "x", "x"]}
    assert table.feature_names == ["bmi", "crp"]
