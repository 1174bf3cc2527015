import os
import re
from pathlib import Path

import numpy as np
import pytest

from ssfcm.analysis.contents import figures_of
from ssfcm.cli.analysis import cluster
from ssfcm.config.analysis import AnalysisSettings
from ssfcm.report.analysis import page as drawing
from tests.analysis.cohort import cohort, read_csv, ssfcm

pytestmark = pytest.mark.slow

MARKUP, TEX, FORMULA = "<script>alert(1)</script>", r"$\notacommand{$", "=1+1"


@pytest.fixture
def table(tmp_path):
    cohort()[0].to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_outputs_keep_the_order_and_users_text_stays_text(tmp_path):
    rows = cohort()[0].rename(columns={"0h": TEX}).replace({"basal": MARKUP, "luminal": FORMULA, "normal": "-2"})
    rows["cluster"] = "@home"
    rows.to_csv(tmp_path / "table.csv", index=False)
    out = tmp_path / "out"
    ssfcm("cluster", tmp_path / "table.csv", "--out", out, "--label-column", "subtype", "--clusters", 3, "--folds", 2)
    found = read_csv(out / "memberships.csv")
    assert list(found) == [
        *("id", "cluster", "membership", "-2", MARKUP, f"'{FORMULA}"),
        *("ambiguous", "outlier", "given_label", "cluster (2)"),
        *("nearest_class", "typicality", "stability", "core", "call"),
    ]
    assert found.id.tolist() == rows.id.tolist() and set(found["cluster (2)"]) == {"'@home"}
    np.testing.assert_allclose(found.iloc[:, 3:6].sum(axis=1), 1)
    assert list(read_csv(out / "centres.csv")) == ["cluster", TEX, "2h", "10h", "24h"]
    page, *scripts = re.split("<script[ >]", (out / "report.html").read_text())
    assert "&lt;script&gt;" in page and "alert(1)" not in "".join(scripts)
    assert f"'{FORMULA}" in set(read_csv(out / "figures/map.csv").cluster)
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:", "#chec", "#clus", "#sect"}
    expected = {f"{name}.{extension}" for name in figures_of(False) for extension in ("png", "pdf", "csv")}
    assert {path.name for path in (out / "figures").iterdir()} == expected


def test_a_failed_run_leaves_earlier_output_whole(table, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    out = tmp_path / "out"
    out.mkdir()
    (out / "memberships.csv").write_text("earlier")
    monkeypatch.setattr(drawing, "draw_report", full_disk)
    command = ["cluster", table, "--out", out, "--method", "fcm", "--clusters", 2]
    assert "--force" in ssfcm(*command, succeeds=False)
    assert "No space left" in ssfcm(*command, "--force", succeeds=False)
    assert {path.name: path.read_text() for path in out.iterdir()} == {"memberships.csv": "earlier"}


def test_an_input_is_never_replaced(table, tmp_path):
    named_alike = table.rename(tmp_path / "centres.csv")
    assert "would replace" in ssfcm("cluster", named_alike, "--out", tmp_path, succeeds=False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method guidde", "Did you mean 'guided'"),
        ("--method lmnn", "lmnn+ssfcm"),
        ("--method fcm --label-column subtype", "cannot use labels"),
        ("--method lmnn+fcm", "there are none"),
        ("--clusters 61", "has 60"),
        ("--clusters 1", "at least 2"),
        ("--clusters 2 --label-column subtype", "fewer than the 3 labelled classes"),
        ("--label-column 0h", "look like ids or measurements"),
        ("--labels nowhere.csv", "Cannot read nowhere.csv"),
        ("--floor nan", "Give a finite number"),
        ("--folds 1000000000", "from 0 to 10,000"),
        ("--log 3", "Choose from: 2, 10, e"),
    ],
)
def test_bad_options_get_a_message_and_leave_nothing(table, tmp_path, options, message):
    assert message in ssfcm("cluster", table, "--out", tmp_path / "out", *options.split(), succeeds=False)
    assert not (tmp_path / "out").exists()


def test_the_config_keys_are_the_options_and_each_is_in_the_manual():
    names = {parameter.name for parameter in cluster.params} - {"out"}
    assert names - {"figure_width", "formats", "force"} == set(AnalysisSettings.model_fields) - {"absent_features"}
    manual = "".join(page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    assert [name for name in names - {"table", "formats"} if f"--{name.replace('_', '-')}" not in manual] == []


@pytest.mark.skipif("SSFCM_MIRROR" not in os.environ, reason="SSFCM_MIRROR does not name the folder of data files")
@pytest.mark.parametrize(
    ("arguments", "size", "labels"),
    [
        (
            "spospread.txt|--columns|t*g/r ratio|--label-column|Temporal Class",
            "6,118 rows and 7 features",
            "477 (Early I: 61,",
        ),
        (
            "all_aml_train.gct|--transpose|--labels|all_aml_train.cls",
            "38 rows and 7,129 features",
            "(ALL: 27, AML: 11)",
        ),
        ("CTG.xls|--sheet|Data|--columns|LB:Tendency|--label-column|NSP", "2,126 rows and 21 features", "3: 176)"),
        ("norm_cellcycle_384_17.txt|--header-shift|-1|--label-column|Gp", "384 rows and 17 features", "5: 55)"),
    ],
)
def test_published_files_as_they_are(monkeypatch, arguments, size, labels):
    monkeypatch.chdir(os.environ["SSFCM_MIRROR"])
    output = ssfcm("check", *arguments.split("|"))
    assert size in output and labels in output
