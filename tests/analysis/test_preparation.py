"""What preparation does to a whole analysis."""

import numpy as np
import pandas as pd
import pytest

from ssfcm import ClusterClassifier, GuidedFCM
from tests.analysis.cohort import Analysis, as_table
from tests.io.samples import read, save

pytestmark = pytest.mark.slow


def proteins(logs, heading):
    """MaxQuant's table of these log2 intensities, samples by proteins, with 0 for a gap."""
    table = pd.DataFrame(np.nan_to_num(2**logs).T.round()).add_prefix(heading)
    return table.assign(**{"Protein IDs": [f"P{k}" for k in range(len(table))], "Peptides": 5})


def two_groups(n_samples, rng):
    logs = rng.normal(21, 1.5, 150) + rng.normal(0, 0.3, (n_samples, 150))
    logs[::2, 10:30] += 2
    return logs


def test_what_a_plex_did_not_sample_is_a_gap(tmp_path):
    rng = np.random.default_rng(0)
    logs = two_groups(40, rng)
    logs[np.repeat(rng.random((4, 150)) < 0.15, 10, axis=0)] = np.nan
    table = proteins(logs, "Reporter intensity corrected ")
    found = Analysis(tmp_path, table, transpose=True, log=2)["memberships"].cluster
    assert found.nunique() == 2 and found[::2].nunique() == found[1::2].nunique() == 1


@pytest.fixture(scope="module")
def on_off():
    """Ten proteins that no control has, and scattered gaps."""
    rng = np.random.default_rng(0)
    logs = two_groups(12, rng)
    logs[:, 30:][rng.random((12, 120)) < 0.03] = np.nan
    logs[::2, :10] = np.nan
    return proteins(logs, "LFQ intensity s")


def test_proteins_that_no_control_has_are_markers(tmp_path, on_off):
    sheet = "sample,kind\n" + "".join(f"s{k},{['control', 'bait'][k % 2]}\n" for k in range(12))
    options = {"sample_sheet": save(tmp_path, sheet, "sheet.csv"), "label_column": "kind", "folds": 0}
    markers = Analysis(tmp_path, on_off, transpose=True, log=2, **options)["markers"]
    assert {f"P{k}" for k in range(10)} == set(markers.query("cluster == 'bait' and direction == 'up'").feature)


@pytest.mark.parametrize("transpose", [True, False])
def test_the_order_of_samples_decides_no_gap(tmp_path, on_off, transpose):
    def values(table):
        found = read(tmp_path, table.to_csv(index=False), transpose=transpose, log=2)
        frame = pd.DataFrame(found.X, found.ids, found.feature_names)
        return (frame if transpose else frame.T).sort_index()

    mixed = values(on_off)
    pd.testing.assert_frame_equal(values(on_off.iloc[:, [*range(0, 12, 2), *range(1, 12, 2), 12, 13]]), mixed)
    assert not mixed.iloc[:, :10].isna().any(axis=None) and mixed.iloc[:, 30:].isna().any(axis=None)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"normalise": "counts"},
        {"log": 2, "log_offset": 1, "scale": "both", "top_features": 150},
        {"normalise": "counts", "method": "ssfcm"},
    ],
)
def test_blends_are_unmixed_as_amounts(tmp_path, options):
    rng = np.random.default_rng(0)
    pure = rng.lognormal(4.5, 1, 300) * np.where(np.arange(300) // 30 == np.arange(3)[:, None], 20, 1)
    shares = np.vstack([np.repeat(np.eye(3), 8, axis=0), [[0.9, 0.1, 0], [0, 0.5, 0.5], [0.1, 0.2, 0.7]]])
    X = rng.poisson(shares @ pure * rng.lognormal(0, 0.1, (27, 300)))
    table = as_table(X, label=[*np.repeat(list("abc"), 8), "", "", ""])
    mixtures = Analysis(tmp_path, table, label_column="label", clusters=3, folds=0, **options)["mixtures"]
    np.testing.assert_allclose(mixtures[list("abc")], shares, atol=0.05)


def test_the_classifier_takes_batches():
    y, batch = np.arange(120) % 2, np.arange(120) // 60
    X = np.random.default_rng(0).normal(size=(120, 4)) + 5 * (y + batch)[:, None]
    classifier = ClusterClassifier(GuidedFCM(random_state=0)).fit(X, y, batch=batch)
    assert (classifier.predict(X, batch=batch) == y).all() and (classifier.predict(X) != y).any()


def test_the_methods_paragraph_says_just_what_was_done(tmp_path):
    y = np.arange(30) % 2
    X = 2 ** (np.random.default_rng(0).normal(size=(30, 6)) + 4 * y[:, None])

    def paragraph(**options):
        table = as_table(X, label=np.array(["a", "b"])[y])
        return Analysis(tmp_path, table, label_column="label", method="ssfcm", folds=2, **options).result.details[
            "methods_paragraph"
        ]

    plain = paragraph(floor=-1, top_features=6)
    assert [word for word in ("floor", "variable", "filled", "scaled", "Logarithms", "All rows") if word in plain] == []
    X[0, :5] = X[1] = np.nan
    X[2, 0] = np.nan
    said = paragraph(log=2, top_features=5, scale="columns", missing="low")
    steps = ["Logarithms", "too low to detect", "(1) were excluded", "5 most variable of 6", "mean 0", "The clusterer"]
    assert sorted(steps, key=said.index) == steps
    assert "out of the method's whole fit, the choice of features and the scaling of features." in said
    assert "All rows, but no labels, went into the treatment of undetected values." in said
    assert "filled by probabilistic principal" in paragraph()
