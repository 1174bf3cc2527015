"""A reference from another platform names the table's own rows."""

import numpy as np
import pandas as pd
import pytest

import ssfcm
from ssfcm.utils.errors import InputError

QUICK = {"folds": 0, "resamples": 0, "reference_labels": "type"}
GENES = [f"GENE{k}" for k in range(40)]
MEANS = 4.0 * (np.arange(40) // 5 == np.arange(4)[:, None])


def study(sizes, seed, platform=0):
    rng, codes = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    values = (MEANS[codes] + rng.normal(size=(len(codes), 40))) * (1 + platform * rng.uniform(size=40))
    table = pd.DataFrame(values + platform * 3 * rng.normal(size=40), columns=GENES)
    return table, np.array(list("abcd"))[codes]


def reference():
    table, types = study([60, 60, 60], 0)
    return table.assign(type=types)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 4))
def test_other_shares_and_another_platform_give_right_calls_and_an_unknown_class_none(seed):
    X, truth = study([0, 120, 30, 40], seed, platform=1)
    result = ssfcm.analyse(X.rename(columns=str.title).iloc[:, ::-1], reference=reference(), **QUICK)
    calls = result.memberships["call"].to_numpy()
    assert (calls == truth)[truth != "d"].mean() > 0.8
    assert np.isin(calls[truth == "d"], list("abc")).mean() < 0.1
    assert result.summary["absent_classes"] == ["a"]


@pytest.mark.slow
def test_a_far_table_of_one_kind_gets_no_name():
    result = ssfcm.analyse(study([0, 0, 0, 80], 1, platform=1)[0], reference=reference(), **QUICK)
    assert result.summary["concerns"][0] == "unaligned_reference"
    assert (result.memberships["call"] == "unassigned").all()


@pytest.mark.slow
def test_an_anndata_reference_combines_with_markers_of_a_class_that_it_lacks():
    known, (X, truth) = reference(), study([50, 50, 50, 50], 1, platform=1)
    cells = pytest.importorskip("anndata").AnnData(known[GENES].rename(str), known[["type"]].rename(str))
    result = ssfcm.analyse(X, reference=cells, markers={"d": GENES[15:20]}, **QUICK)
    assert (result.memberships["cluster"] == truth).mean() > 0.97


def test_a_reference_that_cannot_be_matched_is_refused():
    X = study([20, 20, 20], 1)[0]
    with pytest.raises(InputError, match="shares only 5 of its 40"):
        ssfcm.analyse(X.rename(columns={name: f"x{name}" for name in GENES[5:]}), reference=reference(), **QUICK)
    with pytest.raises(InputError, match="--reference-labels"):
        ssfcm.analyse(X, reference=reference())
    components = np.linalg.svd(X - X.mean(), full_matrices=False)[0]
    with pytest.raises(InputError, match="principal components"):
        ssfcm.analyse(pd.DataFrame(components, columns=GENES), reference=reference(), **QUICK)
