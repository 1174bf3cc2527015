"""Single-cell files."""

import gzip
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite

from ssfcm.config.table import TableSettings
from ssfcm.io.table import read_new_table, read_user_table
from ssfcm.preprocessing.columns import column_steps
from ssfcm.utils import moments
from ssfcm.utils.errors import InputError

COUNTS = np.array([[10, 0, 10], [0, 30, 10], [5, 5, 0], [0, 0, 20]])
CELLS, GENES = ["c1", "c2", "c3", "c4"], ["E1", "E2", "E3"]


def read(path, **options):
    return read_user_table(TableSettings.parse({"table": path, **options}))


def assert_is_normalised(table):
    assert (table.ids, table.feature_names, table.title("E2")) == (CELLS, GENES, "CD4")
    np.testing.assert_allclose(table.X.toarray(), np.log2(1 + 10 * COUNTS / COUNTS.sum(1, keepdims=True)), rtol=1e-6)


def test_cell_rangers_folder(tmp_path):
    mmwrite(tmp_path / "matrix.mtx", sparse.coo_array(np.vstack([COUNTS.T, [9, 9, 9, 9]])))
    (tmp_path / "barcodes.tsv").write_text("\n".join(CELLS))
    with pytest.raises(InputError, match="needs features.tsv"):
        read(tmp_path)
    genes = "E1\tALB\tGene Expression\nE2\tCD4\tGene Expression\nE3\tTTN\tGene Expression\nA\tA\tAntibody Capture\n"
    (tmp_path / "features.tsv.gz").write_bytes(gzip.compress(genes.encode()))
    assert_is_normalised(read(tmp_path))
    assert_is_normalised(read(tmp_path / "matrix.mtx"))
    assert len(TableSettings(table=tmp_path).input_files) == 3


def test_cell_rangers_h5(tmp_path):
    pytest.importorskip("anndata")
    X = sparse.csr_array(COUNTS)
    members = {"data": X.data, "indices": X.indices, "indptr": X.indptr, "shape": [3, 4], "barcodes": CELLS}
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        for name, values in (members | {"features/id": GENES, "features/name": ["ALB", "CD4", "TTN"]}).items():
            file[f"matrix/{name}"] = values
    assert_is_normalised(read(tmp_path / "a.h5"))


def test_layers_of_an_h5ad_file(tmp_path):
    obs = pd.DataFrame({"depth": [1, 2, 3, 4]}, index=pd.Index(CELLS, dtype=object))
    var = pd.DataFrame({"symbol": pd.Series(["ALB", "CD4", "TTN"], dtype=object)}).set_axis(
        pd.Index(GENES, dtype=object)
    )
    layers = {"counts": sparse.csc_matrix(COUNTS), "seen": COUNTS > 0}
    path = tmp_path / "a.h5ad"
    pytest.importorskip("anndata").AnnData(obs=obs, var=var, layers=layers, obsm={"X_pca": np.eye(4)}).write_h5ad(path)
    with pytest.raises(InputError, match="no matrix X.*--layer: X_pca, counts, seen"):
        read(path)
    assert_is_normalised(read(path, layer="counts"))
    np.testing.assert_array_equal(read(path, layer="seen").X, COUNTS > 0)
    np.testing.assert_array_equal(read(path, layer="X_pca").X, np.eye(4))
    part = read(path, layer="counts", normalise="none", where=["depth>1", "E3>0"], columns="E2:E3", log=2, log_offset=1)
    np.testing.assert_allclose(part.X.toarray(), np.log2(1 + COUNTS[[1, 3], 1:]), rtol=1e-6)


def test_a_large_sparse_table_is_not_made_dense(monkeypatch):
    monkeypatch.setattr(moments, "MAX_CELLS", 10)
    X = sparse.csr_array(COUNTS)
    with pytest.raises(InputError, match="--top-features"):
        column_steps().fit(X).transform(X)
    assert column_steps(top_features=2).fit(X).transform(X).shape == (4, 2)


def write_cell_ranger(path, groups):
    X = sparse.csr_array(COUNTS)
    members = {"data": X.data, "indices": X.indices, "indptr": X.indptr, "shape": [3, 4], "barcodes": CELLS}
    with pytest.importorskip("h5py").File(path, "w") as file:
        file["droplet_latents/cell_probability"] = np.ones(4)  # as CellBender adds
        for group, genes in groups.items():
            for name, values in (members | {"genes": genes, "gene_names": ["ALB", "CD4", "TTN"]}).items():
                file[f"{group}/{name}"] = values
    return path


def test_a_file_with_several_genomes_names_them(tmp_path):
    pytest.importorskip("anndata")
    path = write_cell_ranger(tmp_path / "a.h5", {"hg19": ["H1", "H2", "H3"], "mm10": GENES})
    with pytest.raises(InputError, match="hg19, mm10.*--layer"):
        read(path)
    assert_is_normalised(read(path, layer="mm10"))
    assert not read(write_cell_ranger(tmp_path / "b.h5", {"matrix": GENES})).warnings


def test_an_early_h5ad_layout_and_a_layer_of_text(tmp_path):
    anndata = pytest.importorskip("anndata")
    with pytest.importorskip("h5py").File(tmp_path / "old.h5ad", "w") as file:
        file["X"] = COUNTS / 2
        file["obs"], file["var"] = (
            np.array([(name,) for name in names], [("index", "S2")]) for names in (CELLS, GENES)
        )
    table = read(tmp_path / "old.h5ad")
    assert (table.ids, table.feature_names, table.X.tolist()) == (CELLS, GENES, (COUNTS / 2).tolist())

    meta = pd.DataFrame({"site": pd.Categorical([1, 1, 2, 2])}, index=pd.Index(CELLS, dtype=object))
    var = pd.DataFrame(index=pd.Index(GENES, dtype=object))
    anndata.AnnData(COUNTS / 2, meta[[]], var, obsm={"meta": meta}).write_h5ad(tmp_path / "new.h5ad")
    with pytest.raises(InputError, match="'meta' of .* holds text, in site"):
        read(tmp_path / "new.h5ad", layer="meta")


def test_a_zarr_store_is_read(tmp_path):
    anndata = pytest.importorskip("anndata")
    pytest.importorskip("zarr")
    with warnings.catch_warnings(action="ignore"):
        anndata.AnnData(pd.DataFrame(COUNTS / 2, CELLS, GENES)).write_zarr(tmp_path / "a.zarr")
    table = read(tmp_path / "a.zarr")
    assert (table.ids, table.feature_names, table.X.tolist()) == (CELLS, GENES, (COUNTS / 2).tolist())


def test_a_file_of_r_objects_is_named_for_what_it_is(tmp_path):
    (tmp_path / "a.rda").write_bytes(gzip.compress(b"RDX3\nX\n\0\0\0\3"))
    with pytest.raises(InputError, match="saved by R.*write.csv"):
        read(tmp_path / "a.rda")


def test_a_model_of_symbols_finds_them_in_cell_rangers_output(tmp_path):
    pytest.importorskip("anndata")
    path = write_cell_ranger(tmp_path / "a.h5", {"matrix": GENES})
    first = read(path)
    symbols = list(first.descriptions["symbol"].values())
    new = read_new_table(TableSettings(table=path), {name: name for name in symbols}, first.encoding)
    assert new.feature_names == symbols != first.feature_names and (new.X != first.X).nnz == 0


def test_a_sparse_table_too_large_for_gaps_may_lack_no_feature(tmp_path, monkeypatch):
    pytest.importorskip("anndata")
    path = write_cell_ranger(tmp_path / "a.h5", {"matrix": GENES})
    first = read(path, normalise="none")
    monkeypatch.setattr("ssfcm.io.table.MAX_CELLS", 10)
    with pytest.raises(InputError, match="lacks other.*rows at a time"):
        read_new_table(
            TableSettings(table=path, absent_features="gaps"), first.sources | {"other": "other"}, first.encoding
        )
