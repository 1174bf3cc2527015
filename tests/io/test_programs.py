"""Tables as other programs write them."""

import numpy as np
import pandas as pd
import pytest

from ssfcm.api.settings import settings_of
from ssfcm.config.table import TableSettings
from ssfcm.io import bulk
from ssfcm.io.formats import read_grid
from ssfcm.io.keyed import read_pairs
from ssfcm.io.table import read_user_table
from ssfcm.utils.errors import InputError
from tests.io.samples import as_text, noise, read, save

VALUES = [[11, 52], [23, 14], [35, 76]]
PATIENTS = as_text([["id", "a", "b"], *([str(k), *row] for k, row in enumerate(noise(12, 2), 1))])


@pytest.mark.parametrize(
    ("program", "top", "line", "end"),
    [
        (
            "featureCounts",
            "# Program:featureCounts\nGeneid,Chr,Start,End,Strand,Length,A,B",
            "{},1,5,90,+,86,{},{}",
            "",
        ),
        ("HTSeq", "gene,A,B", "{},{},{}", "__no_feature,900,800\n__ambiguous,5,6\n"),
        ("STAR", "gene,A,B\nN_unmapped,900,800\nN_noFeature,5,6", "{},{},{}", ""),
        ("DESeq2", "gene,baseMean,log2FoldChange,pvalue,padj,A,B", "{},5.5,-1.2,0.01,0.2,{},{}", ""),
        ("DESeq2", "gene,base_mean,Log2 Fold Change,p-value,p.adj,A,B", "{},5.5,-1.2,0.01,0.2,{},{}", ""),
        ("HTSeq", "A,gene,B", "{1},{0},{2}", "900,__no_feature,800\n5,__ambiguous,6\n"),
        ("DIA-NN", "Protein.Group,Protein.Ids,Protein.Names,N.Sequences,A,B", "{},P1;P2,N,4,{},{}", ""),
        ("cBioPortal", "#Id,Age,Dose\n#Who,Years,Grams\n#STRING,NUMBER,NUMBER\n#1,1,1\nPATIENT_ID,A,B", "{},{},{}", ""),
        (
            "",
            "% a, b, 1\n@relation r\n@attribute id string\n@attribute 'A' real\n@attribute B real\n@data",
            "{},{},{}",
            "",
        ),
        ("", "id,A,B", "{},{},{}", "Mean 23.0,47.3\nSD 12.0,31.3\n"),
    ],
)
def test_only_measurements_are_clustered(tmp_path, program, top, line, end):
    content = "\n".join([top, *(line.format(f"g{k}", *row) for k, row in enumerate(VALUES)), end])
    table = read(tmp_path, content, normalise="none")
    assert (table.ids, table.feature_names, table.X.tolist()) == (["g0", "g1", "g2"], ["A", "B"], VALUES)
    assert program in " ".join(table.notes)
    if program not in ("", "cBioPortal"):
        assert read(tmp_path, content, normalise="none", transpose=True).X.T.tolist() == VALUES
        assert "Recognised" not in " ".join(read(tmp_path, content, program="none").notes)


def test_maxquant_loses_its_decoys_and_absent_stays_low(tmp_path):
    lfq = ",".join(f"LFQ intensity {name}" for name in ("a1", "a2", "b1", "b2"))
    content = (
        f"Protein IDs,Gene names,Peptides,{lfq},Reverse,Potential contaminant,id\nP1,ALB,3,0,0,16,16,,,0\n"
        "P2,TTN,4,64,0,256,256,,,1\nP3,,5,4,4,512,512,,,2\nREV__P4,,1,8,8,8,8,+,,3\nP5,KRT1,2,8,8,8,8,,+,4\n"
    )
    turned = read(tmp_path, content, transpose=True)
    assert turned.feature_names == ["P1", "P2", "P3"]
    np.testing.assert_array_equal(turned.X[0], [np.nan, 64, 4])
    assert turned.feature_titles == {"P1": "ALB", "P2": "TTN"}
    sheet = "sample,group\n" + "".join(f"LFQ intensity {name},{name[0]}\n" for name in ("a1", "a2", "b1", "b2"))
    table = read(tmp_path, content, log=2, sample_sheet=save(tmp_path, sheet, "sheet.csv"))
    np.testing.assert_allclose(table.X, [[2, 4], [6, 8], [2, 9]])


def test_maxquant_is_recognised_after_r_has_saved_it(tmp_path):
    content = (
        ",Protein.IDs,Peptides,Intensity,LFQ.intensity.a,LFQ.intensity.b,Potential.contaminant\n"
        "1,P1,3,50,8,16,\n2,P2,4,900,64,256,\n3,P3,2,70,8,8,+\n"
    )
    table = read(tmp_path, content, normalise="none")
    assert (table.ids, table.X.tolist()) == (["P1", "P2"], [[8, 16], [64, 256]])


def test_row_numbers_are_no_feature_below_a_row_of_units(tmp_path):
    rows = [[str(k), f"g{k}", *row] for k, row in enumerate(noise(12, 2), 1)]
    table = read(tmp_path, as_text([["", "gene", "a", "b"], ["-", "", "-", "-"], *rows]))
    assert table.feature_names == ["a", "b"]


def test_lists_of_exons_do_not_make_the_semicolon_the_separator(tmp_path):
    content = "Geneid,Chr,Start,End,Strand,Length,A,B\n" + "".join(
        f"g{k},1;1;1,5;70;95,60;90;99,+;+;+,82,{a},{b}\n" for k, (a, b) in enumerate(VALUES)
    )
    assert read(tmp_path, content, normalise="none").X.tolist() == VALUES


def test_contact_details_are_set_aside(tmp_path):
    assert read(tmp_path, "id,phone,age\na,6175550197,31\nb,6175550105,47\n").feature_names == ["age"]


def test_a_series_without_values_says_so(tmp_path):
    with pytest.raises(InputError, match="holds no values"):
        read(tmp_path, '!Sample_taxid\t9606\t9606\n"ID_REF"\t"GSM1"\t"GSM2"\n!series_matrix_table_end\n')


@pytest.mark.parametrize(
    "content",
    [
        '"","patient","subtype"\n"1",10,"A"\n"2",11,"B"\n',
        ",patient,subtype\n0,10,A\n1,11,B\n",
        ",who,subtype\n3,10,A\n7,11,B\n",
        '"patient","subtype"\n"1",10,"A"\n"2",11,"B"\n',
        ",subtype,grade\n10,A,1\n11,B,2\n".replace("grade", "class").replace("subtype", "label"),
    ],
)
def test_row_numbers_in_a_labels_file_are_not_ids(tmp_path, content):
    table = read(tmp_path, PATIENTS, labels=save(tmp_path, content, "labels.csv"))
    assert table.labels.tolist() == [None] * 9 + ["A", "B", None]


def test_row_numbers_in_a_pairs_file_are_not_ids(tmp_path):
    path = save(tmp_path, ",a,b,kind\n1,10,11,must\n2,99,12,cannot\n3,5,6,cannot\n")
    must, cannot = read_pairs(path, [str(k) for k in range(1, 13)], [])
    assert (must.tolist(), cannot.tolist()) == ([[9, 10]], [[4, 5]])


def test_a_parquet_index_gives_the_ids(tmp_path):
    frame = pd.DataFrame({"a": [0.5, 1.5, 4], "b": [2.5, 1, 7]}, index=pd.RangeIndex(3, name="patient_id"))
    assert read(tmp_path, frame.to_parquet()).ids == ["0", "1", "2"]
    table = read(tmp_path, frame.reset_index().assign(visit=[1, 2, 1]).set_index(["patient_id", "visit"]).to_parquet())
    assert (table.ids, table.feature_names, list(table.annotations)) == (["0", "1", "2"], ["a", "b"], ["visit"])


@pytest.mark.parametrize("lines", ["# 1 0\n0 0 1", "# A B\n1 0 0", "# A B\n2 1 1"])
def test_a_cls_file_that_programs_read_differently_is_refused(tmp_path, lines):
    with pytest.raises(InputError, match="two ways.*names in its third line"):
        read(tmp_path, "id,a,b\nx,1,2\ny,3,5\nz,2,2\n", labels=save(tmp_path, f"3 2 1\n{lines}\n", "a.cls"))


def test_stars_three_columns_are_refused_alone_and_side_by_side(tmp_path):
    one = "N_unmapped,7,7,7\nN_noFeature,3,90,4\ng1,50,1,49\ng2,31,2,29\n"
    two = "gene,a0,a1,a2,b0,b1,b2\nN_unmapped,7,7,7,5,5,5\ng1,50,1,49,20,1,19\ng2,31,2,29,70,3,67\n"
    for content in (one, two):
        with pytest.raises(InputError, match="three ways.*--columns"):
            read(tmp_path, content)
    assert read(tmp_path, two, columns="a2,b2", normalise="none").X.tolist() == [[49, 19], [29, 67]]


def test_redcaps_coded_categories_must_be_named(tmp_path):
    content = "record_id,race,bmi,form_complete\n1,1,20.5,2\n2,3,31.2,2\n3,2,25.1,2\n"
    with pytest.raises(InputError, match="race.*--categorical"):
        read(tmp_path, content)
    assert read(tmp_path, content, categorical="race").feature_names == ["bmi", "race=1", "race=2", "race=3"]


def test_gct_metadata_may_be_missing(tmp_path):
    content = "#1.3\n2\t3\t1\t1\nid\tsymbol\ts1\ts2\ts3\nkind\tna\tA\t-666\tB\ng1\tALB\t1\t2\t3\ng2\t-666\t4\t5\t7\n"
    table = read(tmp_path, content, transpose=True, label_column="kind")
    assert (table.labels.tolist(), table.feature_titles) == (["A", None, "B"], {"g1": "ALB"})


def test_merged_labels_and_a_far_empty_cell_in_a_workbook(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["id", "a", "b", "kind"], ["w", 1.5, 2, "A"], ["x", 2.5, 3], ["y", 3.5, 1, "B"], ["z", 1.5, 7]]:
        book.active.append(row)
    book.active.merge_cells("D2:D3")
    book.active["XFD99999"].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    table = read_user_table(TableSettings(table=tmp_path / "a.xlsx", label_column="kind"))
    assert table.labels.tolist() == ["A", "A", "B", None]


def test_labels_can_be_taken_as_typed(tmp_path):
    content = "id,a,kind\nv,1.5,AA\nw,2.5,Aa\nx,3.5,aa\ny,1,None\nz,2,\n"
    assert "--exact-labels" in " ".join(read(tmp_path, content, label_column="kind").notes)
    table = read(tmp_path, content, label_column="kind", exact_labels=True)
    assert table.labels.tolist() == ["AA", "Aa", "aa", "None", None]


def test_a_quoted_cell_may_hold_line_ends_and_commas(tmp_path):
    table = read(tmp_path, 'id,"Glucose, fasting\n(mg/dl)",note\nx,1.5,"a, b, c\nd, e, f, g"\ny,2.5,fine\nz,3,\n')
    assert (table.ids, table.X.ravel().tolist()) == (["x", "y", "z"], [1.5, 2.5, 3])


@pytest.mark.parametrize("options", [{}, {"transpose": True}, {"missing_words": "-999"}, {"where": "c4>0"}])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_reading_in_bulk_changes_nothing(tmp_path, monkeypatch, options, end):
    rows = [[f"{k:04}", *row] for k, row in enumerate(noise(300, 8))]
    rows[250][3:6] = "NA", "", "-999"
    content = as_text([["A title"], ["id", *(f"c{k}" for k in range(8))], *rows], end=end)
    slow = read(tmp_path, content, **options)
    monkeypatch.setattr(bulk, "FEWEST_BYTES", 0)
    fast = read(tmp_path, content, **options)
    assert len(read_grid(str(tmp_path / "table.csv"), TableSettings(table="a")).numbers)
    assert (fast.ids, fast.feature_names, fast.notes) == (slow.ids, slow.feature_names, slow.notes)
    np.testing.assert_array_equal(fast.X, slow.X)
    for bad in ("inf", "<0.1"):
        with pytest.raises(InputError, match=rf"line 253 \('{bad}'"):
            read(tmp_path, content.replace("-999", bad))


@pytest.mark.parametrize(("donor", "precision"), [(1234567, np.float32), (123456789, np.float64)])
def test_a_large_table_is_in_single_precision_unless_a_name_would_lose_digits(tmp_path, monkeypatch, donor, precision):
    rows = [[f'"r,{k}"', *row[:4], str(k % 2 + donor * (k > 250)), *row[4:]] for k, row in enumerate(noise(300, 8))]
    content = as_text([["id", *"abcd", "who", *"efgh"], *rows])
    exact = read(tmp_path, content, group_column="who")
    monkeypatch.setattr(bulk, "FEWEST_BYTES", 0)
    monkeypatch.setattr("ssfcm.io.grid._MOST_IN_DOUBLE_PRECISION", 0)
    in_memory = settings_of(TableSettings, pd.read_csv(tmp_path / "table.csv"), {"group_column": "who"})
    for table in (read(tmp_path, content, group_column="who"), read_user_table(in_memory)):
        assert (table.ids, table.groups, table.X.dtype) == (exact.ids, exact.groups, precision)
        np.testing.assert_allclose(table.X, exact.X, rtol=1e-6)
