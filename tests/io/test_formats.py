import bz2
import csv
import gzip
import io
import lzma

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssfcm.config.table import TableSettings
from ssfcm.io import source
from ssfcm.io.table import read_user_table
from ssfcm.utils.errors import InputError
from tests.io.samples import FEATURES, IDS, LABELS, ROWS, VALUES, as_text, assert_is_the_sample, read

CLEAN = as_text()
GERMAN = as_text(separator=";").replace(".", ",")
FRAME = pd.DataFrame(VALUES, index=IDS, columns=FEATURES).assign(kind=LABELS)
SAVED_AS = {
    "clean": CLEAN,
    "tabs": as_text(separator="\t"),
    "bars": as_text(separator="|"),
    "spaces": as_text(separator="   ").replace("gène 4", '"gène 4"'),
    "spaces and decimal commas": as_text(separator=" ").replace("gène 4", '"gène 4"').replace(".", ","),
    "decimal commas": GERMAN,
    "quoted decimal commas": as_text([[f'"{cell}"'.replace(".", ",") for cell in row] for row in ROWS]),
    "thousands points": GERMAN.replace("2000", "2.000"),
    "thousands spaces": GERMAN.replace("2000", "2\u00a0000"),
    "thousands commas": CLEAN.replace("2000.25", '"2,000.25"'),
    "typographic minus": CLEAN.replace(",-", ",\u2212"),
    "padded cells": as_text(separator=" , "),
    "declared separator": "sep=;\n" + GERMAN,
    "crlf": as_text(end="\r\n"),
    "cr": as_text(end="\r"),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "bzip2 at level 1": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_text_reads_alike(tmp_path, form):
    assert_is_the_sample(read(tmp_path, SAVED_AS[form], label_column="kind"))


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


TYPED = [ROWS[0], *([name, *row, label] for name, row, label in zip(IDS, VALUES.tolist(), LABELS, strict=True))]


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_workbook_with_one_table_needs_no_sheet(tmp_path, decimal):
    content = workbook(about=[["My study"]], data=[["A title"], [], *TYPED])
    assert_is_the_sample(read(tmp_path, content, "a.xlsx", label_column="kind", decimal=decimal))


def test_several_sheets_ask_for_a_choice(tmp_path):
    content = workbook(Other=[["a", "b"], [1, 2]], Data=TYPED)
    with pytest.raises(InputError, match="Other, Data.*--sheet"):
        read(tmp_path, content, "a.xlsx")
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read(tmp_path, content, "a.xlsx", sheet="Dta")
    assert_is_the_sample(read(tmp_path, content, "a.xlsx", sheet="data", label_column="kind"))


def test_parquet_takes_its_index_as_ids(tmp_path):
    assert_is_the_sample(read(tmp_path, FRAME.to_parquet(), "a.parquet", label_column="kind"))


@pytest.mark.parametrize("sparse", [False, True])
def test_h5ad_clusters_x_and_carries_obs(tmp_path, sparse):
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix

    names = {"obs": pd.Index(IDS, dtype=object), "var": pd.Index(FEATURES, dtype=object)}
    kinds = pd.Categorical(LABELS, categories=pd.Index(["early", "late"], dtype=object))
    obs = pd.DataFrame({"kind": kinds, "depth": np.linspace(0.5, 3, 6)}, index=names["obs"])
    X = csr_matrix(VALUES) if sparse else VALUES
    anndata.AnnData(X, obs=obs, var=pd.DataFrame(index=names["var"])).write_h5ad(tmp_path / "a.h5ad")
    table = read_user_table(TableSettings(table=tmp_path / "a.h5ad", label_column="kind"))
    assert hasattr(table.X, "nnz") == sparse
    assert_is_the_sample(table)
    assert list(table.annotations) == ["depth"]


GCT = "#1.2\n2\t3\nName\tDescription\ts1\ts2\ts3\ng1\t5\t1\t2\t3\ng2\t7\t4\t5\t7\n"
GCT_13 = "#1.3\n2\t3\t1\t1\nid\tlength\ts1\ts2\ts3\nage\tna\t30\t41\t52\ng1\t5\t1\t2\t3\ng2\t7\t4\t5\t7\n"


@pytest.mark.parametrize("content", [GCT, GCT_13])
def test_gct_annotations_are_never_measurements(tmp_path, content):
    assert read(tmp_path, content, "a.gct").X.tolist() == [[1, 2, 3], [4, 5, 7]]
    turned = read(tmp_path, content, "a.gct", transpose=True)
    assert (turned.ids, turned.feature_names) == (["s1", "s2", "s3"], ["g1", "g2"])
    assert turned.X.tolist() == [[1, 4], [2, 5], [3, 7]]
    assert list(turned.descriptions.values()) == [{"g1": "5", "g2": "7"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (" \n,,\n", "is empty"),
        ("id,a,b\n", "no rows of numbers"),
        (bytes(range(256)) * 4, "is not text"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (workbook(data=TYPED)[:900], "not a workbook"),
        (FRAME.to_parquet()[:-30], "damaged Parquet"),
        (GCT[: GCT.index("g2")], "announces 2 rows"),
        (CLEAN.replace("SEPT2", '"SEPT2'), "Line 3 .* quotation mark"),
    ],
    ids=range(9),
)
def test_a_broken_file_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_limits_count_after_decompression(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 10_000)
    for content in (gzip.compress(b"1,2\n" * 5000), workbook(data=[[1, 2]] * 300)):
        assert len(content) < 10_000
        with pytest.raises(InputError, match="after decompression, over the limit"):
            read(tmp_path, content)


def test_a_table_that_memory_cannot_hold_is_refused_with_what_it_needs(tmp_path, monkeypatch):
    content = b"a,b,c,d,e,f\n" + b"1.5,2.5,3.5,4.5,5.5,6.5\n" * 300_000
    monkeypatch.setattr(source, "memory_limit", lambda: 0.4 * 2**30)
    monkeypatch.setattr("ssfcm.io.bulk._numbers", None)  # before any is parsed
    with pytest.raises(InputError, match=r"300,001 rows and 6 columns.*about 0.5 GiB of memory.*can have 0.4 GiB"):
        read(tmp_path, content)
    with pytest.raises(InputError, match="10,000,000 values.*about 0.4 GiB"):
        source.check_entries("cells.h5ad", 10_000_000)


def test_a_stray_cell_in_a_far_corner_is_refused_before_it_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="over the limit"):
        read_user_table(TableSettings(table=tmp_path / "a.xlsx"))


@given(
    ids=st.lists(
        st.text("abE019 ,;\"'-é", min_size=1, max_size=6).map(str.strip).filter(bool), min_size=3, unique=True
    ),
    data=st.data(),
    separator=st.sampled_from(",;\t"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    transpose=st.booleans(),
)
def test_round_trip(tmp_path_factory, ids, data, separator, decimal, encoding, end, transpose):
    value = st.floats(-1e12, 1e12, allow_nan=False)
    X = np.array(data.draw(st.lists(st.tuples(value, value, value), min_size=len(ids), max_size=len(ids))))
    X[0, 0] = 0.5  # settles the decimal mark
    rows = [["id", "a", "b", "c"]]
    rows += [[name, *(repr(x).replace(".", decimal) for x in row)] for name, row in zip(ids, X.tolist(), strict=True)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(zip(*rows, strict=True) if transpose else rows)
    table = read(tmp_path_factory.mktemp("trip"), text.getvalue().encode(encoding), transpose=transpose)
    assert (table.ids, table.feature_names) == (ids, ["a", "b", "c"])
    np.testing.assert_array_equal(table.X, X)
