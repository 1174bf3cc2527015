"""What reading learned goes through the model file, so that the fitted table is placed as it was."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from ssfcm.analysis import inputs
from ssfcm.api import read_result
from ssfcm.api.pipeline import run_analysis
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.config.root import Config
from ssfcm.methods.resolving import MethodNames

TRUTH = np.arange(60) % 2


def assert_is_placed_again(path, **given):
    options = AnalysisSettings(table=path, clusters=2, folds=0, resamples=0, **given)
    run_analysis(options, MethodNames(Config()).one(options.method)).write_tables(path.parent)
    stored = read_result(path.parent)
    first, again = stored.memberships, stored.predict(path).memberships
    assert pd.crosstab(first["cluster"], TRUTH).to_numpy().max(axis=1).tolist() == [30, 30]
    np.testing.assert_allclose(again[["1", "2"]], first[["1", "2"]], atol=1e-3)


@pytest.mark.parametrize("method", ["guided", "fcm"])
def test_categories_and_gaps(tmp_path, method):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)) + 6 * TRUTH[:, None], columns=list("abc"))
    rows.loc[::5, "a"] = np.nan
    rows.assign(smoker=np.array(["no", "yes"])[TRUTH]).rename(index="p{}".format).to_csv(tmp_path / "a.csv")
    assert_is_placed_again(tmp_path / "a.csv", categorical="smoker", method=method)


def test_sparse_counts_of_unequal_depth(tmp_path):
    rng = np.random.default_rng(0)
    means = np.where(np.arange(200) % 2 == TRUTH[:, None], 2, 0.2) * rng.choice([1, 4], (60, 1))
    pytest.importorskip("anndata").AnnData(sparse.csr_matrix(rng.poisson(means))).write_h5ad(tmp_path / "a.h5ad")
    assert_is_placed_again(tmp_path / "a.h5ad", normalise="counts")


def test_very_many_pairs_are_sampled(tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "MOST_PAIRS", 1200)
    (tmp_path / "a.csv").write_text("id,a\n" + "".join(f"p{k},{k}.5\n" for k in range(60)))
    pairs = [f"p{i},p{j},{'must' if j < 3 else 'cannot'}\n" for j in range(60) for i in range(j)]
    (tmp_path / "pairs.csv").write_text("".join(pairs))
    table, side, *_ = inputs.read_table(AnalysisSettings(table=tmp_path / "a.csv", pairs=tmp_path / "pairs.csv"))
    assert (len(side.must_link), len(side.cannot_link)) == (3, 1198)
    assert "a random 3 must-links" in table.notes[-1]
