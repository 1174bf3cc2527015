"""`analyse` and `Result`, beside the command."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from threadpoolctl import threadpool_limits

import ssfcm
from ssfcm.persistence.tables import read_csv, typed, write_csv
from ssfcm.utils.errors import InputError
from ssfcm.utils.parallel import in_parallel
from tests.analysis import cohort

pytestmark = pytest.mark.slow

QUICK = {"folds": 0, "resamples": 0}
STORED = Path(__file__).parents[1] / "compatibility"


@pytest.fixture(scope="module")
def frame():
    X, truth = cohort.blobs(90, 3, gap=3.5)
    labels = np.array(["=a", "b/c", "7"], dtype=object)[truth]
    table = cohort.as_table(X, type=np.where(np.arange(90) < 30, labels, None), ward=["007", "12"] * 45)
    return table.set_index("id")


@pytest.fixture(scope="module")
def result(frame):
    return ssfcm.analyse(frame, label_column="type", annotation_columns="ward", resamples=5)


@pytest.fixture
def adata():
    X, truth = cohort.blobs(90, 3, d=80, gap=3)
    obs = pd.DataFrame({"type": pd.Categorical(np.where(np.arange(90) < 30, cohort.CLASSES[truth], "unknown"))})
    counts = np.random.default_rng(0).poisson(4 * np.exp(X / 3 + 2 * (np.arange(80) // 8 == truth[:, None])))
    return pytest.importorskip("anndata").AnnData(
        sparse.csr_matrix(counts, dtype=np.float32), obs.rename(index="c{}".format), obsm={"X_pca": 2 * X[:, :5]}
    )


def assert_same_tables(first, second):
    assert first.tables.keys() == second.tables.keys()
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(table, second.tables[name], check_dtype=False, obj=name)


def test_analyse_and_the_command_give_the_same_tables(frame, result, tmp_path, undrawn):
    frame.to_csv(tmp_path / "table.csv")
    options = ["--label-column", "type", "--annotation-columns", "ward", "--resamples", 5]
    said = cohort.ssfcm("cluster", tmp_path / "table.csv", "--out", tmp_path / "out", *options)
    assert_same_tables(result, ssfcm.read_result(tmp_path / "out"))
    assert result.summary == json.loads((tmp_path / "out/summary.json").read_text())
    assert said.index("\n".join(result.answer)) < said.index("Drawing the report")
    assert result.memberships.ward[:2].tolist() == ["007", "12"] and set(result.classes["class"]) == {"=a", "b/c", "7"}
    result.write(tmp_path / "again")
    assert (tmp_path / "again/memberships.csv").read_text() == (tmp_path / "out/memberships.csv").read_text()


def test_analyse_prints_and_writes_nothing_and_leaves_its_input(frame, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = frame.drop(columns=["type", "ward"])
    before = table.copy()
    ssfcm.analyse(table, labels=frame.type.dropna(), **QUICK)
    assert table.equals(before) and not any(tmp_path.iterdir()) and capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    "index",
    [
        lambda table: table,
        lambda table: table.reset_index(),
        lambda table: table.reset_index(drop=True),
        lambda table: table.set_axis(np.arange(90)[::-1] * 2),
        lambda table: table.set_axis(pd.date_range("2020-01-01", periods=90)),
        lambda table: table.set_index("ward", append=True),
    ],
)
def test_rows_keep_the_index_of_the_input_when_some_are_dropped(frame, index):
    table = index(frame.copy()).drop(columns="ward", errors="ignore")
    labels = table.pop("type").dropna()[::-1]
    table.iloc[40, -6:-1] = table.iloc[50, -6:] = np.nan
    found = ssfcm.analyse(table, labels=labels, method="ssfcm", **QUICK)
    assert found.memberships.index.equals(table.index.delete([40, 50]))
    assert list(found.memberships.given_label.dropna().items()) == list(labels[::-1].items())
    assert not found.label_next.index.isin(labels.index).any() and found.label_next.index.isin(table.index).all()


@pytest.mark.parametrize(
    "index",
    [
        pd.MultiIndex.from_product([list("abc"), range(30)]),
        pd.Index(np.arange(90) / 7),
        pd.Index(np.arange(90) // 2),
        pd.Index([f" r{row} " for row in range(90)]),
    ],
)
def test_each_line_has_the_index_of_its_own_row_whatever_the_ids(frame, index):
    table = frame.assign(row=np.arange(90)).set_axis(index)
    table.iloc[40, :5] = np.nan
    options = {"label_column": "type", "annotation_columns": "ward,row", "where": "row!=50", **QUICK}
    found = ssfcm.analyse(table, **options)
    again = ssfcm.analyse(table, previous=found, error_rate=0.001, **options)
    for lines in (found.memberships, found.label_next, found.predict(table, annotation_columns="row").memberships):
        assert 0 < len(lines) < 90 and lines.index.equals(index[lines.row.to_numpy()])
    changed = found.memberships.index[found.memberships.call.to_numpy() != again.memberships.call.to_numpy()]
    assert len(changed) and again.moved.index.sort_values().equals(changed.sort_values())


def test_a_default_index_names_the_rows_from_zero(frame):
    table = frame.drop(columns="ward").reset_index(drop=True)
    labels = table.pop("type").dropna()
    table.iloc[35] = np.nan
    first = ssfcm.analyse(table, labels=labels.rename_axis("id").reset_index(), **QUICK)
    assert first.memberships.given_label.dropna().to_dict() == labels.to_dict()
    assert list(first.memberships.id) == [str(row) for row in range(90) if row != 35]
    shuffled = ssfcm.analyse(table.sample(frac=1, random_state=0), labels=labels, previous=first, **QUICK)
    assert shuffled.summary["n_moved"] == 0
    cells = pytest.importorskip("anndata").AnnData(table.rename(index=str))
    shuffled.annotate(cells)
    assert cells.obs.ssfcm.dropna().tolist() == first.memberships.call.tolist()


def test_a_categorical_column_of_numbers_is_carried_along(frame):
    found = ssfcm.analyse(frame.assign(ward=pd.Categorical(np.arange(90) % 4)), label_column="type", **QUICK)
    assert "ward" in found.memberships and "ward" not in found.centres


def test_our_columns_keep_their_names(frame):
    found = ssfcm.analyse(frame.assign(call="x", obs="y").replace("7", "core"), label_column="type", **QUICK)
    rows = found.memberships
    assert set(rows["call (2)"]) == {"x"} and {"=a", "core"} <= set(rows.call) and set(rows.obs) == {"y"}
    assert rows.core.dtype == bool and rows["core (2)"].max() > 0.9


def test_rows_without_ids_are_not_compared_once_their_number_changes(frame, tmp_path):
    for name, table in (("all.csv", frame), ("fewer.csv", frame[1:])):
        table.drop(columns="ward").to_csv(tmp_path / name, index=False)
    first = ssfcm.analyse(tmp_path / "all.csv", label_column="type", **QUICK)
    assert ssfcm.analyse(tmp_path / "all.csv", label_column="type", previous=first, **QUICK).summary["n_moved"] == 0
    with pytest.warns(UserWarning, match="no calls were compared"):
        assert ssfcm.analyse(tmp_path / "fewer.csv", label_column="type", previous=first, **QUICK).moved.empty


def test_a_repeated_id_is_not_compared_once_it_loses_a_row(frame):
    ids, labels = frame.index.astype(str).to_numpy(), frame["type"].dropna()
    twins = [frame.index.get_loc(row) for row in labels.drop_duplicates().index[:2]]
    ids[twins] = "twin"
    table = frame.set_axis(ids)
    with warnings.catch_warnings(action="ignore"):
        first = ssfcm.analyse(table, label_column="type", **QUICK)
        fewer = table.iloc[np.arange(len(table)) != twins[0]]
        assert "twin" not in ssfcm.analyse(fewer, label_column="type", previous=first, **QUICK).moved.index


def test_new_rows_at_another_error_rate_are_not_set_beside_the_first_in_silence(frame, result):
    with pytest.warns(UserWarning, match="error rate of 0.05, and these rows at 0.001"):
        result.predict(frame, error_rate=0.001)


def test_an_array_takes_the_labels_that_estimators_do():
    X, truth = cohort.blobs(60, 2)
    found = ssfcm.analyse(X, labels=np.where(np.arange(60) < 10, truth, -1), **QUICK)
    assert found.memberships.cluster.tolist() == truth.astype(str).tolist() and found.memberships.index[0] == 0
    assert pickle.loads(pickle.dumps(found)).memberships.equals(found.memberships)
    with pytest.raises(InputError, match="index lacks: 60"):
        ssfcm.analyse(pd.DataFrame(X), labels={1: "a", 2: "b", 60: "a"})
    in_a_column = pd.DataFrame(X).assign(y=np.where(np.arange(60) < 10, truth, -1))
    assert ssfcm.analyse(in_a_column, label_column="y", **QUICK).memberships.cluster.equals(found.memberships.cluster)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_colum": "type"}, "Did you mean 'label_column'"),
        ({"error_rate": 5}, "from 0 to 0.5"),
        ({"labels": [0, 1]}, "one entry for each row"),
        ({"labels": {"nobody": "a"}}, "names nothing that is in the table"),
        ({"pairs": [("r0", "r1", "perhaps")]}, "must"),
        ({"previous": "nowhere"}, "nowhere is no result"),
        ({"write_h5ad": "copy.h5ad"}, "copies an h5ad file"),
    ],
)
def test_bad_options_name_their_fix(frame, options, message):
    with pytest.raises(InputError, match=message):
        ssfcm.analyse(frame, **options)


def test_a_result_shows_itself_with_users_text_as_text(frame):
    found = ssfcm.analyse(frame.replace("7", "<b>"), label_column="type", method="ssfcm", columns="f*", **QUICK)
    page = found._repr_html_()
    assert "&lt;b&gt; (" in page and "<b>" not in page and "data:image/png" in page
    assert repr(found).startswith(found.answer[0]) and found.figure("markers")._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="Did you mean 'map'"):
        found.figure("mapp")


def test_a_round_lists_the_calls_that_changed(frame, result, tmp_path, undrawn):
    strict = {"label_column": "type", "annotation_columns": "ward", "error_rate": 0.001, **QUICK}
    second = ssfcm.analyse(frame[::-1], previous=result, **strict)
    before, after = result.memberships.call, second.memberships.call
    changed = after.index[after != before[after.index]]
    assert len(changed) and sorted(second.moved.index) == sorted(changed) and result.moved.empty
    assert second.moved.probability.is_monotonic_decreasing and second.moved.probability.max() < 0.5
    changed = second.moved.index
    assert second.moved.before.equals(before[changed]) and second.moved.after.equals(after[changed])
    assert f"since the previous result: {len(changed)} of 90" in repr(second)

    result.write(tmp_path / "out")
    edited = cohort.read_csv(tmp_path / "out/memberships.csv").assign(remark="seen")  # as a spreadsheet saves it
    (tmp_path / "out/memberships.csv").write_text(
        edited.to_csv(index=False, lineterminator="\r\n") + "\r\n", "utf-8-sig"
    )
    frame[::-1].to_csv(tmp_path / "table.csv")
    flags = [part for name, value in strict.items() for part in (f"--{name.replace('_', '-')}", value)]
    command = ["cluster", tmp_path / "table.csv", *flags, "--out"]
    cohort.ssfcm(*command, tmp_path / "apart", "--previous", tmp_path / "out")
    cohort.ssfcm(*command, tmp_path / "out", "--force")
    for folder in ("apart", "out"):
        pd.testing.assert_frame_equal(ssfcm.read_result(tmp_path / folder).moved, second.moved)
    assert "none of the 90 calls has changed" in cohort.ssfcm(
        *command, tmp_path / "out", "--previous", tmp_path / "out"
    )


@pytest.mark.parametrize("n_classes", [0, 1])
def test_a_clusters_new_number_is_no_change_but_another_class_is(n_classes, tmp_path):
    X, truth = cohort.blobs(90, 3, gap=8)
    options = {"labels": dict.fromkeys(np.flatnonzero(truth == 0)[:5].tolist(), "a")} if n_classes else {}
    options |= {"clusters": 3, **QUICK}
    rows = ssfcm.analyse(X, **options).memberships
    first, second = sorted(set(rows.cluster) - {"a"})[:2]
    rows[["cluster", "call"]] = rows[["cluster", "call"]].replace({first: second, second: first})
    odd = rows.index[rows.call == first][0]
    rows.loc[odd, ["cluster", "call"]] = second
    rows.to_csv(tmp_path / "memberships.csv", index=False)
    found = ssfcm.analyse(X, previous=tmp_path, **options)
    assert found.moved.iloc[:, :3].to_numpy().tolist() == [[str(odd), second, second]]
    assert f"{first} is now {second}" in repr(found)
    rows.replace("a", "b").to_csv(tmp_path / "memberships.csv", index=False)
    assert len(ssfcm.analyse(X, previous=tmp_path, **options).moved) == 1 + (rows.call == "a").sum()


@pytest.mark.parametrize("release", ["0.1", "0.2"])
def test_folders_of_both_releases_open_predict_and_are_written_again(release, tmp_path, undrawn):
    folder = shutil.copytree(STORED / release / "results/subtypes", tmp_path / "old")
    old, rows = ssfcm.read_result(folder), cohort.read_csv(folder / "memberships.csv")
    assert old.memberships.index.tolist() == rows.id.tolist() and old.memberships.membership.equals(
        rows.membership.set_axis(rows.id.tolist()).astype(float)
    )
    assert old.summary["n_rows"] == 60 and old.summary["n_assigned"] is None and old.classes.empty
    new = old.predict(STORED / release / "cohort.csv")
    assert (new.memberships.call == old.memberships.cluster).mean() > 0.9 and new.cohorts.n_first.isna().all()
    old.write(tmp_path / "again")
    assert_same_tables(old, ssfcm.read_result(tmp_path / "again"))
    assert (tmp_path / "again/model.npz").read_bytes() == (folder / "model.npz").read_bytes()


def test_a_second_cohort_is_set_beside_the_first(result, tmp_path):
    X, truth = cohort.blobs(90, 3, gap=3.5, seed=1)
    new = cohort.as_table(X[truth < 2], age=np.arange(60) + 20.5).set_index("id")
    found = result.predict(new)
    assert found.memberships.index.equals(new.index) and found.memberships.age.equals(new.age)
    cohorts = found.cohorts.set_index("call")
    for column, each in (("n_first", result), ("n_new", found)):
        assert cohorts[column][cohorts[column] > 0].to_dict() == each.memberships.call.value_counts().to_dict()
    shared = found.shared_markers.set_index(["cluster", "feature"])
    assert shared.loc["=a", "f0"][["effect_first", "effect_new"]].between(2.5, 5).all()

    result.write_tables(tmp_path)
    new.to_csv(tmp_path / "new.csv")
    command = ["predict", tmp_path / "model.npz", tmp_path / "new.csv", "--report"]
    assert "would be replaced" in cohort.ssfcm(*command, tmp_path, succeeds=False)
    cohort.ssfcm(*command, tmp_path / "second")
    assert_same_tables(found, ssfcm.read_result(tmp_path / "second"))
    assert f"Assigned: {found.summary['n_assigned']} of the 60" in (tmp_path / "second/report.html").read_text()


def test_an_anndata_is_analysed_unchanged_and_annotated(adata, tmp_path, undrawn):
    before = adata.copy()
    found = ssfcm.analyse(adata, label_column="type", normalise="counts", **QUICK)
    assert (adata.X != before.X).nnz == 0 and adata.obs.equals(before.obs)
    assert found.memberships.index.equals(adata.obs_names)
    shuffled = adata[::-1].copy()
    shuffled.obs_names = ["another", *shuffled.obs_names[1:]]
    found.annotate(shuffled)
    assert (
        shuffled.obs.ssfcm[1:].tolist() == found.memberships.call[-2::-1].tolist() and shuffled.obs.ssfcm.isna().iloc[0]
    )
    np.testing.assert_allclose(shuffled.obsm["ssfcm_memberships"][:0:-1], found.memberships[cohort.CLASSES][:-1])

    found.annotate(adata)
    points, model = adata.obsm["X_ssfcm"], found.model.clusters.estimator
    assert points.shape[0] == 90 and points.shape[1] <= 50 and adata.uns["ssfcm"]["n_rows"] == 90
    assert np.linalg.matrix_rank(points - points.mean(axis=0), tol=1e-6) <= len(model.model_.axes)
    found.write(tmp_path)
    ssfcm.read_result(tmp_path).annotate(before)
    np.testing.assert_allclose(before.obsm["X_ssfcm"][:, :2], points[:, :2], atol=1e-3)
    again = ssfcm.analyse(adata, label_column="type", layer="X_pca", **QUICK)
    assert again.summary["n_features"] == 5 and "ssfcm" not in again.memberships


def test_the_command_writes_an_annotated_copy_and_replaces_no_other_file(adata, tmp_path, undrawn):
    for name in ("cells.h5ad", "other.h5ad"):
        adata.write_h5ad(tmp_path / name)
    command = ["cluster", tmp_path / "cells.h5ad", "--label-column", "type", "--layer", "X_pca", "--folds", 0]
    command += ["--resamples", 0, "--out", tmp_path / "out", "--write-h5ad"]
    assert "input files" in cohort.ssfcm(*command, tmp_path / "cells.h5ad", succeeds=False)
    assert "did not write" in cohort.ssfcm(*command, tmp_path / "other.h5ad", succeeds=False)
    for _ in range(2):
        cohort.ssfcm(*command, tmp_path / "copy.h5ad")
    copy = pytest.importorskip("anndata").read_h5ad(tmp_path / "copy.h5ad")
    copy[:40].write_h5ad(tmp_path / "fewer.h5ad")
    copy.obs["curated"] = "yes"
    copy.write_h5ad(tmp_path / "curated.h5ad")
    for name in ("fewer.h5ad", "curated.h5ad"):
        assert "did not write" in cohort.ssfcm(*command, tmp_path / name, succeeds=False)
    assert copy.obs.ssfcm.tolist() == cohort.read_csv(tmp_path / "out/memberships.csv").call.tolist()
    assert (copy.X != adata.X).nnz == 0 and copy.obsm["X_ssfcm"].shape == (90, 5)


@pytest.mark.parametrize("name", [name for name in ssfcm.__all__ if name[0].isupper() and name != "Result"])
def test_estimators_refuse_an_anndata_at_once(adata, name):
    estimator = getattr(ssfcm, name)(*([ssfcm.GuidedFCM()] if name == "ClusterClassifier" else []))
    with pytest.raises(ValueError, match="ssfcm.analyse"):
        estimator.fit(adata, np.arange(90) % 2)


@pytest.mark.parametrize("word", ["unknown", "Unassigned", "NA"])
def test_a_word_for_no_label_is_no_class_in_the_library(word):
    assert list(ssfcm.SemiSupervisedFCM().fit(cohort.blobs(30, 3)[0], ["a", "b", word] * 10).classes_) == ["a", "b"]


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r'"), min_size=1), min_size=1))
def test_names_come_back_from_a_file_as_they_were(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("names") / "table.csv"
    write_csv(path, pd.DataFrame({"id": names, "n": range(len(names))}))
    assert typed(read_csv(path)).to_dict("list") == {"id": names, "n": list(range(len(names)))}


def test_the_result_is_the_same_on_one_core_and_on_two(frame, result):
    for n_cores in (1, 2):
        with threadpool_limits(n_cores):
            found = ssfcm.analyse(frame, label_column="type", annotation_columns="ward", resamples=5)
        assert found.summary == result.summary and found.memberships.equals(result.memberships)


def test_work_on_several_cores_keeps_its_order_and_its_errors():
    def inverse(number):
        return 1 / number

    with threadpool_limits(2), warnings.catch_warnings(action="error"):
        assert list(in_parallel(inverse, [1, 2, 4, 5])) == [1, 0.5, 0.25, 0.2]
        with pytest.raises(ZeroDivisionError):
            list(in_parallel(inverse, [1, 0]))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_workers_end_when_their_parent_is_killed():
    script = "import os, numpy; from ssfcm.utils.parallel import in_parallel; me = os.getpid()\n"
    script += "list(in_parallel(lambda _: os.kill(me, 9), [0, 1]))"
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "2")
    # The output's pipe stays open for as long as any worker lives.
    ended = subprocess.run([sys.executable, "-c", script], env=os.environ | threads, capture_output=True, timeout=60)
    assert ended.returncode == -9
