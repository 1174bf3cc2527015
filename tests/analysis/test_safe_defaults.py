"""No file is lost, no column leaks, and a row or a patient counts once."""

import gzip
import re
import shutil
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ssfcm
from ssfcm.utils.errors import InputError
from tests.analysis import cohort

QUICK = {"folds": 0, "resamples": 0}
FLAGS = ["--folds", 0, "--resamples", 0]
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, truth = cohort.blobs(60, 3)
    table = cohort.as_table(X, type=np.where(np.arange(60) < 18, np.array(["+/+", "+/-", "-/-"])[truth], ""))
    table.to_csv("table.csv", index=False)
    return table


def cluster(*more, **how):
    return cohort.ssfcm("cluster", "table.csv", "--label-column", "type", *FLAGS, "--out", "out", *more, **how)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_an_edited_file_stops_the_run_and_an_added_one_stays(table, undrawn):
    cluster()
    Path("out/figures").mkdir()
    Path("out/figures/map.svg").write_text("mine")
    cluster()
    Path("out/memberships.csv").write_text(edited := Path("out/memberships.csv").read_text() + "remark\n")
    before = contents("out")
    assert "Reading" not in cluster(succeeds=False) and contents("out") == before
    with pytest.raises(InputError, match="memberships.csv"):
        ssfcm.analyse(table, label_column="type", **QUICK).write("out")
    cluster("--force")
    assert (
        Path("out/kept/1/memberships.csv").read_text() == edited and Path("out/figures/map.svg").read_text() == "mine"
    )


@pytest.mark.parametrize("release", ["0.1", "0.2", "0.3"])
def test_a_folder_without_checksums_is_rerun_and_loses_nothing(table, undrawn, release):
    shutil.copytree(Path(__file__).parents[1] / "compatibility" / release / "results/subtypes", "out")
    before = contents("out")
    cluster()
    after = contents("out")
    assert all(content in (after.get(name), after.get("kept/1" / name)) for name, content in before.items())
    cluster()
    assert not Path("out/kept/2").exists()


def test_only_an_unchanged_prediction_is_replaced(table, undrawn):
    cluster()
    command = ["predict", "out/model.npz", "table.csv", "--out", "new.csv"]
    cohort.ssfcm(*command)
    cohort.ssfcm(*command)
    Path("new.csv").write_text(edited := Path("new.csv").read_text().replace("r7,", "seven,"))
    assert "--force" in cohort.ssfcm(*command, succeeds=False) and Path("new.csv").read_text() == edited
    cohort.ssfcm(*command, "--force")
    assert Path("new.csv").read_text() != edited


def test_the_page_and_the_findings_hold_no_column_that_nobody_asked_for(table):
    table["email"], table["name"] = (
        [f"secret{k}@example.invalid" for k in range(60)],
        [f"secret{k % 21}" for k in range(60)],
    )
    table["gene"], table["site"] = [f"asked{k}" for k in range(60)], ["north", "south"] * 30
    ssfcm.analyse(table, label_column="type", annotation_columns="gene", **QUICK).write("out", formats=["png"], dpi=30)
    page = Path("out/report.html").read_text()
    page += gzip.decompress(b64decode(re.search(r'application/gzip">(.*?)<', page)[1])).decode()
    assert "secret" not in page and "asked59" in page and "north" in page
    with np.load("out/findings.npz") as archive:
        stored = archive["header"].tobytes().decode() + "".join(str(each.tolist()) for each in archive.values())
    assert "secret" not in stored and "secret59" in Path("out/memberships.csv").read_text()


def test_labels_with_signs_come_back_as_they_were_written(table, undrawn):
    cluster()
    shutil.copy("out/memberships.csv", "earlier.csv")
    options = {"labels": "earlier.csv", "label_column": "given_label", "previous": "out"}
    again = ssfcm.analyse("table.csv", **options, **QUICK)
    assert set(again.classes["class"]) == {"+/+", "+/-", "-/-"} and again.summary["n_moved"] == 0


def test_a_later_source_of_labels_adds_to_the_earlier_and_corrects_it(table):
    pd.DataFrame({"id": ["r0", "r30"], "class": ["+/-", "+/+"]}).to_csv("more.csv", index=False)
    found = ssfcm.analyse("table.csv", label_column="type", labels=["more.csv", {"r31": "+/-"}], **QUICK)
    given = found.memberships.given_label
    assert given.count() == 20 and given[["r0", "r30", "r31"]].tolist() == ["+/-", "+/+", "+/-"]


@pytest.fixture
def patients():
    X, truth = cohort.blobs(80, 2)
    rng = np.random.default_rng(0)
    times, events = rng.exponential(100 + 200 * truth).round() + 1, (rng.random(80) < 0.6).astype(int)
    return cohort.as_table(X, [f"TCGA-AA-{k:04}-01A" for k in range(80)], time=times, event=events)


def survival(table, time="time", **options):
    options = {"columns": "f*", "clusters": 2, "survival_time": time, "survival_event": "event", **options}
    return ssfcm.analyse(table, **options, **QUICK)


def test_the_living_are_censored_and_not_dropped(patients):
    split = patients.assign(
        time=patients.time.where(patients.event == 1), seen=patients.time.where(patients.event == 0)
    )
    with pytest.raises(InputError, match="--survival-time"):
        survival(split)
    pd.testing.assert_frame_equal(survival(split, "time,seen").survival, survival(patients).survival)


@pytest.mark.parametrize("column", ["patient", "person_code", None])
def test_a_patient_with_two_samples_counts_once(patients, column):
    twice = pd.concat([patients, patients.assign(id=patients.id.str[:-1] + "B", f5=patients.f5 + 0.1)])
    if column:
        twice = twice.assign(**{column: twice.id.str[:12]}, id=[f"s{k}" for k in range(160)])
    found = survival(twice.reset_index(drop=True))
    assert found.survival.n.sum() == 80
    assert found.summary["p_logrank"] == pytest.approx(survival(patients).summary["p_logrank"])
    assert survival(twice.reset_index(drop=True), group_column="none").survival.n.sum() == 160


def test_batches_are_corrected_or_refused_and_never_hide_the_classes_in_silence():
    X, truth = cohort.blobs(150, 3)
    table = cohort.as_table(X, plate=cohort.named(truth, True))
    with pytest.raises(InputError, match="--batch-column"):
        ssfcm.analyse(table, batch_column="plate", method="fcm", **QUICK)
    assert ssfcm.analyse(table, batch_column="plate", **QUICK).summary["concerns"][0] == "batch_is_class"


@pytest.fixture
def adata():
    """Two samples that share their barcodes, with oddities in `obs` and `obsm`."""
    X, truth = cohort.blobs(90, 3)
    obs = pd.DataFrame(
        {"note": pd.array(["x", None, "y"] * 30, "string")}, [f"c{row % 45 // 2}-{row % 45 % 2}" for row in range(90)]
    )
    gappy = pd.DataFrame(X.round(), obs.index, list("abcdef")).astype("Int64")
    gappy.iloc[0, 0] = pd.NA
    obsm = {"X_umap": np.arange(180.0).reshape(90, 2), "cube": np.zeros((90, 2, 2)), "gappy": gappy}
    return pytest.importorskip("anndata").AnnData(X, obs, obsm=obsm), list(cohort.named(truth, np.arange(90) < 24))


def test_cells_that_share_a_barcode_are_matched_by_position(adata, tmp_path):
    adata, labels = adata
    adata.X[50] = np.nan  # a row that is dropped
    found = ssfcm.analyse(adata, labels=labels, write_h5ad=tmp_path / "copy.h5ad", **QUICK)
    assert found.memberships.given_label.fillna("").tolist() == labels[:50] + labels[51:]
    assert sorted(found.details["maps"].own_1) == [2 * row for row in range(90) if row != 50]
    calls = pytest.importorskip("anndata").read_h5ad(tmp_path / "copy.h5ad").obs.ssfcm
    assert calls.dropna().tolist() == found.memberships.call.tolist() and calls.isna().to_numpy()[50]
    with pytest.raises(InputError, match="several rows"):
        ssfcm.analyse(adata, labels={"c0-0": "a", "c0-1": "b"})


def test_odd_entries_of_an_anndata_give_a_result_or_a_message(adata, tmp_path):
    adata, labels = adata
    found = ssfcm.analyse(adata, labels=labels, layer="gappy", embedding="gappy", **QUICK)
    assert found.changes.id.tolist() == ["c0-0"] and found.details["maps"].own_1.isna().sum() == 1
    for options in ({"layer": "cube"}, {"embedding": "cube"}):
        with pytest.raises(InputError, match="cube"):
            ssfcm.analyse(adata, **options)
    anndata = pytest.importorskip("anndata")
    anndata.AnnData(adata.X, adata.obs[[]]).write_h5ad(tmp_path / "cells.h5ad")
    with pytest.raises(InputError, match="to_memory"):
        found.annotate(anndata.read_h5ad(tmp_path / "cells.h5ad", backed="r")[:10])
