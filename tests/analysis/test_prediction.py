import numpy as np
import pytest

from ssfcm.methods.model_file import FORMAT_VERSION
from ssfcm.persistence.files import read_archive, write_archive
from tests.analysis.cohort import analyse, cohort, read_csv, ssfcm

pytestmark = pytest.mark.slow


def fitted(folder, **options):
    cohort()[0].to_csv(folder / "old.csv", index=False)
    analyse(folder, table=folder / "old.csv", clusters=3, folds=0, **options)
    return folder / "model.npz"


def predict(model, table, folder, *options, succeeds=True):
    table.to_csv(folder / "new.csv", index=False)
    return ssfcm("predict", model, folder / "new.csv", "--out", folder / "new-out.csv", *options, succeeds=succeeds)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("model"), label_column="subtype", log=2)


@pytest.mark.parametrize("method", ["fcm", "kmeans", "gdml+fcm", "lmnn+kmeans"])
def test_the_stored_model_repeats_the_fit(tmp_path, method):
    (tmp_path / "sheet.csv").write_text("0h,a\n2h,b\n10h,c\n24h,c\n")
    options = {"sample_sheet": tmp_path / "sheet.csv", "log": 2, "floor": 170, "scale": "columns", "top_features": 2}
    model = fitted(tmp_path, method=method, label_column="subtype" if "+" in method else None, **options)
    predict(model, cohort()[0].iloc[:10, ::-1], tmp_path)
    old, new = read_csv(tmp_path / "memberships.csv")[:10], read_csv(tmp_path / "new-out.csv")
    assert new.id.tolist() == old.id.tolist()
    np.testing.assert_allclose(new.iloc[:, 3:6], old.iloc[:, 3:6], atol=1e-4)


def test_scores_and_confusion_table(model, tmp_path):
    table, truth = cohort(30, seed=1)
    table["subtype"] = ["normal", *truth[1:]]
    output = predict(model, table.assign(extra=1.5), tmp_path, "--label-column", "subtype")
    assert "Accuracy 0.967 (29 of 30)" in output
    assert ["normal", "1", "0", "10"] in [line.split() for line in output.splitlines()]


def test_missing_columns_are_named(model, tmp_path):
    output = predict(model, cohort()[0].drop(columns=["2h", "24h"]), tmp_path, succeeds=False)
    assert "lacks 2 of the 4 columns that the model needs: 2h, 24h." in output and "--absent-features gaps" in output
    assert not (tmp_path / "new-out.csv").exists()


@pytest.mark.parametrize("fault", ["cut", "flipped", "newer", "part missing", "other class", "other part", "nan"])
def test_a_bad_model_gets_a_clear_error(model, tmp_path, fault):
    bad, data = tmp_path / "bad.npz", bytearray(model.read_bytes())
    facts, arrays = read_archive(model, "model", FORMAT_VERSION)
    if fault in ("cut", "flipped"):
        data[300] ^= 1
        bad.write_bytes(data[: len(data) // 2] if fault == "cut" else data)
    else:
        facts |= {"clusterer": "collections.Counter"} if fault == "other class" else {}
        if fault == "other part":
            facts["model"]["dict"]["typicality"] = {"class": "collections.Counter", "fields": {}}
        if fault == "part missing":
            del arrays[next(name for name in arrays if name.startswith("clusterer.model_"))]
        if fault == "nan":
            arrays["clusterer.model_.terms.0.network.centres"][0, 0] = np.nan
        write_archive(bad, "model", FORMAT_VERSION + (fault == "newer"), facts, arrays)
    assert ("Upgrade" if fault == "newer" else "damaged") in predict(bad, cohort()[0], tmp_path, succeeds=False)


def test_only_an_earlier_prediction_is_replaced_unasked(model, tmp_path):
    for precious in ("old.csv", "memberships.csv"):
        text = (model.parent / precious).read_text()
        (tmp_path / "new-out.csv").write_text(text)
        assert "--force" in predict(model, cohort()[0], tmp_path, succeeds=False)
        assert (tmp_path / "new-out.csv").read_text() == text
    predict(model, cohort()[0], tmp_path, "--force")
    predict(model, cohort()[0][:5], tmp_path)
    assert len(read_csv(tmp_path / "new-out.csv")) == 5
