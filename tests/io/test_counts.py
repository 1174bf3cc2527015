"""Counts, sample sheets, categories and gaps, and that a new table is treated as the first was."""

import anndata
import numpy as np
import pandas as pd
import pytest

from ssfcm.config.table import TableSettings
from ssfcm.io.table import read_new_table, read_user_table
from ssfcm.preprocessing.counts import CountNormaliser
from ssfcm.utils.errors import InputError
from tests.io.samples import read, save


def simulated(n_changing=0):
    """600 genes by 12 samples, of which every other one is four times as deep."""
    rng = np.random.RandomState(0)  # its stream is frozen
    means = np.outer(rng.lognormal(4.5, 1.2, 600), [1, 4] * 6)
    means[:n_changing, 6:] *= 5
    shapes = 1 / (0.03 + 2 / means.mean(axis=1, keepdims=True))
    values = rng.negative_binomial(shapes, shapes / (shapes + means))
    return pd.DataFrame(values, columns=[f"s{k}" for k in range(12)]).rename(index="g{}".format).rename_axis("gene")


def again(folder, first, content, **options):
    settings = TableSettings.parse({"table": save(folder, content, "new.csv"), **options})
    return read_new_table(settings, first.sources, first.encoding)


def test_size_factors_and_transform_agree_with_pydeseq2():
    X = simulated().to_numpy().T
    model = CountNormaliser().fit(X)
    # From DeseqDataSet.vst(use_design=False) of PyDESeq2 0.5.4.
    np.testing.assert_allclose(model.sizes_of(X)[:4], [0.501768, 2.003003, 0.501707, 2.020435], rtol=1e-5)
    np.testing.assert_allclose(model.transform(X)[0, :6], [10.279, 8.595, 8.867, 11.233, 10.506, 6.145], atol=0.1)


def test_raw_counts_are_normalised_without_being_asked(tmp_path):
    content = simulated().to_csv()
    with pytest.raises(InputError, match="unequal depth.*--normalise none"):
        read(tmp_path, content, transpose=True, log=2, log_offset=1)
    np.testing.assert_array_equal(read(tmp_path, content, transpose=True, normalise="none").X, simulated().T)
    table = read(tmp_path, content, transpose=True)
    assert not table.warnings and np.ptp(table.X.mean(axis=1)) < 0.1
    one = again(tmp_path, table, simulated()[["s3"]][::-1].to_csv(), transpose=True)
    np.testing.assert_allclose(one.X, table.X[[3]])


def test_samples_may_be_the_files_rows(tmp_path):
    turned = read(tmp_path, simulated().to_csv(), transpose=True, normalise="counts")
    np.testing.assert_allclose(read(tmp_path, simulated().T.to_csv(), normalise="counts").X, turned.X)
    genes = read(tmp_path, simulated().to_csv(), normalise="counts")
    np.testing.assert_allclose(genes.X.T, turned.X)
    np.testing.assert_allclose(again(tmp_path, genes, simulated()[:3].to_csv()).X, genes.X[:3])


def test_in_a_study_no_sample_changes_another(tmp_path):
    def values(frame):
        options = TableSettings(table=save(tmp_path, frame.to_csv()), transpose=True, normalise="counts")
        return read_user_table(options, row_wise=True).X[1:]

    np.testing.assert_array_equal(values(simulated()), values(simulated().assign(s0=7)))


def test_genes_must_change_by_more_than_their_noise(tmp_path):
    sheet = save(tmp_path, "sample,group\n" + "".join(f"s{k},{'ab'[k // 6]}\n" for k in range(12)), "sheet.csv")
    kept = read(tmp_path, simulated(40).to_csv(), normalise="counts", sample_sheet=sheet).ids
    assert len({f"g{k}" for k in range(40)} & set(kept)) >= 38 and len(kept) < 50
    with pytest.raises(InputError, match="No gene differs"):
        read(tmp_path, simulated().to_csv(), normalise="counts", sample_sheet=sheet)
    assert (
        len(read(tmp_path, simulated().to_csv(), normalise="counts", sample_sheet=sheet, gene_filter="none").ids) == 600
    )


TABLE = "gene,a,b,c,d,e\ng,1,3,4,8,16\nh,2,2,1,7,5\n"
SHEET = "sample,group,time,plate\na,ctl,0,p\nb,ctl,0,q\nc,ctl,1,p\nd,trt,0,q\ne,trt,1,p\n"


def test_a_sheet_crosses_group_and_time(tmp_path):
    sheet = save(tmp_path, SHEET, "sheet.csv")
    table = read(tmp_path, TABLE, sample_sheet=sheet)
    assert table.feature_names == ["ctl time 0", "ctl time 1", "trt time 0", "trt time 1"]
    assert table.X[0].tolist() == [2, 4, 8, 16]
    assert read(tmp_path, TABLE, sample_sheet=sheet, average_by="plate").X[0].tolist() == [7, 5.5]


def test_a_sample_without_a_time_is_refused(tmp_path):
    with pytest.raises(InputError, match="no group for c"):
        read(tmp_path, TABLE, sample_sheet=save(tmp_path, SHEET.replace("ctl,1", "ctl,n/a"), "sheet.csv"))


def test_a_sheet_gives_samples_their_labels_and_batches(tmp_path):
    options = {"label_column": "group", "batch_column": "plate", "where": "time=0"}
    table = read(tmp_path, TABLE, transpose=True, sample_sheet=save(tmp_path, SHEET, "sheet.csv"), **options)
    assert (table.ids, table.labels.tolist(), table.batches) == (list("abd"), ["ctl", "ctl", "trt"], list("pqq"))
    assert table.X.tolist() == [[1, 2], [3, 2], [8, 7]]


@pytest.mark.parametrize("options", [{"categorical": "sex"}, {"columns": "age,sex"}])
def test_categories_are_encoded_alike_in_a_new_table(tmp_path, options):
    table = read(tmp_path, "id,sex,age\nx,F,30.5\ny,M,41\nz,f,52\n", **options)
    assert table.feature_names == ["age", "sex=F", "sex=M"]
    assert table.X.tolist() == [[30.5, 1, 0], [41, 0, 1], [52, 1, 0]]
    assert again(tmp_path, table, "id,age,Sex\nv,20.5,m\nw,30,M\n").X.tolist() == [[20.5, 0, 1], [30, 0, 1]]


def test_repeated_and_absent_features_in_a_new_table(tmp_path):
    table = read(tmp_path, "id,D,a,b,D\nx,1.5,2,3,4\ny,5,6,7,9\n")
    with pytest.raises(InputError, match=r"share a name \(D\)"):
        again(tmp_path, table, "id,D,b,a,D\nx,4,3,2,1.5\ny,9,7,6,5\n")
    lacking = "id,D,a,D\nx,1.5,2,4\ny,5,6,9\n"
    with pytest.raises(InputError, match="--absent-features gaps"):
        again(tmp_path, table, lacking)
    np.testing.assert_array_equal(again(tmp_path, table, lacking, absent_features="gaps").X[0], [1.5, 2, np.nan, 4])


def test_scaling_nearly_flat_rows_names_the_filter(tmp_path):
    X = np.random.default_rng(0).normal(0, 0.05, (60, 4)) + np.outer(np.arange(60) < 30, [0, 1, 2, 3])
    content = pd.DataFrame(X, columns=list("abcd")).rename(index="g{}".format).to_csv()
    with pytest.raises(InputError, match="30 of 60 rows") as caught:
        read(tmp_path, content, scale="rows")
    assert len(read(tmp_path, content, scale="rows", min_range=0).ids) == 60
    assert (
        len(
            read(
                tmp_path,
                content,
                scale="rows",
                min_range=float(str(caught.value).split("--min-range ")[1].split(",")[0]),
            ).ids
        )
        == 30
    )


@pytest.mark.parametrize("is_bulk", [True, False])
def test_the_inverse_gives_counts_at_a_common_depth(is_bulk):
    X = simulated().to_numpy().T.astype(float)
    step = CountNormaliser(by_totals=not is_bulk).fit(X)
    np.testing.assert_allclose(step.inverse(step.transform(X)), X / step.sizes_of(X)[:, None], atol=1e-6)


def test_estimated_counts_are_treated_as_whole_ones(tmp_path):
    estimated = simulated() + np.arange(600)[:, None] % 2 / 4
    fractions = (simulated() * np.random.default_rng(0).uniform(0.9, 1, (600, 12))).rename(
        lambda g: f"ENSG{g[1:]:0>11}"
    )
    for values in (estimated, fractions):
        assert np.ptp(read(tmp_path, values.to_csv(), transpose=True).X.mean(axis=1)) < 0.1
    about = {"Chr": "chr1", "Start": 1, "End": 90, "Strand": "+", "Length": 90}
    for values, is_normalised in [(simulated() + 0.5, True), (np.log2(estimated + 1), False)]:
        table = read(tmp_path, values.assign(**about).rename_axis("Geneid").to_csv(), transpose=True)
        assert (np.ptp(table.X.mean(axis=1)) < 0.1) == is_normalised == bool(table.sentences)


def test_a_layer_of_estimated_counts_is_normalised(tmp_path):
    X = 0.9 * np.random.default_rng(0).poisson(1, (40, 20))
    anndata.AnnData(X, layers={"counts": X}).write_h5ad(tmp_path / "a.h5ad")
    table = read_user_table(TableSettings(table=tmp_path / "a.h5ad", layer="counts"))
    np.testing.assert_allclose(np.ptp((2**table.X - 1).sum(axis=1)), 0, atol=1e-4)


@pytest.mark.parametrize("kind", ["ratings", "pixels", "intensities", "per million", "events", "own units"])
def test_what_is_no_count_is_left_as_it_is(tmp_path, kind):
    rng = np.random.default_rng(0)
    size = rng.uniform(0.5, 2, (40, 1))
    values = {
        "ratings": rng.binomial(10, size / 2.2, (40, 150)),
        "pixels": np.clip(size * rng.normal(100, 150, (40, 150)), 0, 255).round(),
        "intensities": (size * rng.lognormal(12, 1, (40, 150))).round(),
        "per million": (1e6 * simulated() / simulated().sum()).T.to_numpy(),
        "events": rng.lognormal(5, 1, (2500, 5)).round(),
        "own units": np.hstack([size * rng.gamma(9, 30, (40, 40)), rng.random((40, 110))]),
    }[kind]
    np.testing.assert_allclose(read(tmp_path, pd.DataFrame(values).add_prefix("x").to_csv()).X, values)


def test_cells_that_outnumber_their_genes_are_still_the_samples(tmp_path):
    rng = np.random.default_rng(0)
    cells = pd.DataFrame(rng.poisson(np.outer([1, 5] * 100, rng.lognormal(0, 1.5, 120)))).add_prefix("g")
    table = read(tmp_path, cells.to_csv())
    assert table.encoding.values.find(CountNormaliser).samples_are_rows and len(table.ids) == 200


def test_only_genes_are_normalised_with_genes(tmp_path):
    genes = simulated().T
    alone = read(tmp_path, genes.to_csv())
    beside = read(tmp_path, genes.assign(**{"age": np.arange(12) * 3 + 40, "ERCC-00002": 7**5}).to_csv())
    np.testing.assert_array_equal(beside.X, alone.X)
    assert list(beside.annotations) == ["age", "ERCC-00002"]

    cells = anndata.AnnData(genes.assign(tag=np.arange(12) % 2 * 10**6).astype(float))
    cells.var["feature_types"] = ["Gene Expression"] * 600 + ["Antibody Capture"]
    cells.write_h5ad(tmp_path / "a.h5ad")
    np.testing.assert_allclose(read_user_table(TableSettings(table=tmp_path / "a.h5ad")).X, alone.X)
    with pytest.raises(InputError, match="Antibody Capture, Gene Expression"):
        read_user_table(TableSettings(table=tmp_path / "a.h5ad", columns=["*"]))


def test_a_model_of_counts_refuses_logarithms(tmp_path):
    first = read(tmp_path, simulated().T.to_csv())
    with pytest.raises(InputError, match="look like logarithms"):
        again(tmp_path, first, np.log2(simulated().T + 1).to_csv())


def test_a_new_table_with_other_names_shows_both_kinds(tmp_path):
    first = read(tmp_path, "id,CD3,CD4\na,1.5,2\nb,3,1.5\n")
    with pytest.raises(InputError, match="CD3, CD4.*ENSG1, ENSG2") as caught:
        again(tmp_path, first, "id,ENSG1,ENSG2\na,1.5,2\nb,3,1.5\n")
    assert "transpose" not in str(caught.value)
    with pytest.raises(InputError, match="--transpose"):
        again(tmp_path, first, "id,a,b\nCD3,1.5,2\nCD4,3,1.5\n")
    with pytest.raises(InputError, match="Unknown column 'donor'"):
        again(tmp_path, first, "id,CD3,CD4\na,1.5,2\nb,3,1.5\n", group_column="donor")
