"""One small study is run once. Each test then changes a copy of its folder and asks what runs."""

import copy
import hashlib
import os
import re
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import mannwhitneyu

from ssfcm.benchmark.datasets import read_dataset, write_dataset
from ssfcm.persistence.records import read_records
from tests.workflow.project import ROOT, WarmProject, jobs_in

CONFIG = {
    "datasets": {"cohort": {"table": "cohort.csv", "label_column": "subtype"}},
    "learners": {"mine": {"class": "mylab.FailsOnManyLabels", "params": {"power": 1}}},
    "studies": {
        # Also the name of a step, with which it must not collide.
        "cluster": {
            "datasets": ["iris", "cohort"],
            "methods": ["ssfcm", "nca+ssfcm", "mine+ssfcm"],
            "fractions": [0.2, 0.6],
            "repeats": 2,
            "folds": 3,
            "block_size": 2,
            "overrides": {
                "cohort": {
                    "methods": ["ssfcm"],
                    "show": ["datasets", "distances", "memberships", "entropy", "overall", "projections"],
                },
                "iris": {"show": ["sums_of_squares", "projections_3d", "lai2014", "ceccarelli2008", "best_published"]},
            },
        }
    },
    "analyses": {"groups": {"table": "cohort.csv", "label_column": "subtype", "method": "ssfcm", "folds": 0}},
    "figures": {"dpi": 40, "formats": ["pdf"]},
}
DRAW = {"drawing cluster"}
FINISH = {"evaluating cluster", *DRAW, "verifying cluster"}
IRIS = {"clustering iris/ssfcm,nca+ssfcm,mine+ssfcm/repeats0-1"}  # small work shares one job for steps 2 to 4
COHORT = {"reading cohort", "clustering cohort/ssfcm/repeats0-1"}
ANALYSIS = {"Clustering groups", "Copying the results of groups", "Drawing groups"}


def iris(span):
    return {job.replace("repeats0-1", span) for job in IRIS}


def changed(**study_keys):
    config = copy.deepcopy(CONFIG)
    config["studies"]["cluster"] |= study_keys
    return config


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = WarmProject(tmp_path_factory.mktemp("finished"), CONFIG)
    classes = np.repeat([0, 1, 2], [20, 20, 2])
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(42, 3)) + 4 * np.eye(3)[classes], columns=list("abc"))
    table.assign(subtype=np.array(["$x^", "y", "<b>rare"])[classes]).to_csv(project.folder / "cohort.csv", index=False)
    shutil.copyfile(ROOT / "tests/pipeline/lab.py", project.folder / "mylab.py")
    project.output = project.run("all", "--cores", "2")
    return project


@pytest.fixture
def project(finished, tmp_path):
    return WarmProject(shutil.copytree(finished.folder, tmp_path / "copy"))


@pytest.fixture
def reinstalled(project, tmp_path):
    """The same code in another place, with new modification times."""
    code, skipped = tmp_path / "code", shutil.ignore_patterns("__pycache__")
    for folder in ("src", "scripts", "workflow", "profiles", "envs", "data/published"):
        shutil.copytree(ROOT / folder, code / folder, ignore=skipped, copy_function=shutil.copyfile)
    shutil.copyfile(ROOT / "Snakefile", code / "Snakefile")
    return WarmProject(project.folder, code=code)


def append(path, text="\n# edited\n"):
    path.write_text(path.read_text() + text)


def test_the_tables_have_their_columns_and_agree(finished):
    scores, comparison = (pd.read_csv(finished.result(f"cluster/{name}.csv")) for name in ("scores", "comparison"))
    assert " ".join(scores) == (
        "dataset method fraction repeat fold accuracy balanced_accuracy f_measure ari status nmi noise"
    )
    assert " ".join(comparison).startswith("dataset method baseline fraction mean sd p_mann_whitney")
    assert len(scores) == 4 * 2 * 2 * 3
    cell = scores.query("dataset == 'iris' and fraction == 0.6").set_index("method")["accuracy"]
    row = comparison.query("method == 'nca+ssfcm' and fraction == 0.6").iloc[0]
    assert row["mean"] == pytest.approx(cell["nca+ssfcm"].mean()) and row["mean"] > 0.85
    assert row["p_mann_whitney"] == pytest.approx(
        mannwhitneyu(cell["nca+ssfcm"], cell["ssfcm"], alternative="greater")[1]
    )


def test_the_run_says_where_the_self_contained_report_is(finished):
    assert "The report is in results/cluster/report.html" in finished.output
    page = finished.result("cluster/report.html").read_text()
    assert all(link.startswith(("data:", "#", "failures.log")) for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert finished.result("cluster/figures/curves.pdf").read_bytes().startswith(b"%PDF")
    assert len(pd.read_csv(finished.result("groups/memberships.csv"))) == 42


def test_a_small_class_gets_a_warning_and_stays_text(finished):
    assert "fewer rows than the 3 folds" in finished.output
    page = finished.result("cluster/report.html").read_text()
    assert "&lt;b&gt;rare" in page and "<b>rare" not in page


def test_failed_fits_are_counted_and_never_averaged(finished):
    mine = pd.read_csv(finished.result("cluster/scores.csv")).query("method == 'mine+ssfcm'")
    assert list(mine["status"]) == ["ok"] * 6 + ["failed"] * 6
    assert list(mine["accuracy"].isna()) == [False] * 6 + [True] * 6
    assert "6 of 48 fits failed" in finished.output
    page = finished.result("cluster/report.html").read_text()
    assert "6 of 48 fits failed" in page and "FloatingPointError: &lt;too many&gt; labels" in page
    assert 'href="failures.log"' in page
    assert 'mylab.py", line' in finished.result("cluster/failures.log").read_text()


def test_provenance_has_settings_versions_and_checksums(finished):
    saved = yaml.safe_load(finished.result("cluster/provenance.yaml").read_text())
    assert saved["sha256"] == {"cohort.csv": hashlib.sha256((finished.folder / "cohort.csv").read_bytes()).hexdigest()}
    assert saved["versions"]["numpy"] == np.__version__
    assert saved["config"]["datasets"]["iris"]["methods"]["mine+ssfcm"]["learner"]["params"] == {"power": 1}
    assert saved["defaults"]["ssfcm.learners.nca.NCA"]["max_iter"] == 1000
    source = (finished.folder / "mylab.py").read_bytes()
    assert saved["plugins"] == {"mylab.FailsOnManyLabels": {"plugins/mylab.py": hashlib.sha256(source).hexdigest()}}
    assert finished.result("cluster/plugins/mylab.py").read_bytes() == source


def test_a_bad_config_gets_one_message_before_any_job(tmp_path):
    project = WarmProject(tmp_path, {"studies": {"trial": {"datasets": ["iris"], "methods": ["lmn+ssfcm"]}}})
    output = project.run("trial", succeeds=False)
    assert output.count("Did you mean 'lmnn'?") == 1
    assert "Traceback" not in output and "SystemExit" not in output and not project.result("").exists()


def test_nothing_runs_after_touching_and_reinstalling(reinstalled):
    for name in ("cohort.csv", "mylab.py", "config.yaml"):
        os.utime(reinstalled.folder / name)
    assert reinstalled.planned("all") == set()
    assert reinstalled.run("all", "--cores", "2").startswith("Nothing to be done")  # without starting Snakemake


def test_a_deleted_figure_is_redrawn_with_no_fit(project):
    figure = project.result("cluster/figures/curves.pdf")
    before = figure.read_bytes()
    figure.unlink()
    assert jobs_in(project.run("all")) == DRAW
    assert figure.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "expected"), [("scores.csv", FINISH), ("report.html", DRAW), ("tables/settings.tex", DRAW)]
)
def test_a_result_that_was_cut_short_or_deleted_is_made_again(project, name, expected):
    path = project.result(f"cluster/{name}")
    path.unlink() if path.suffix == ".tex" else os.truncate(path, 100)
    assert jobs_in(project.run("all", "--dry-run") if path.suffix != ".tex" else project.run("all")) == expected
    assert path.is_file()


def test_figure_settings_and_the_figures_target_redraw(project):
    assert project.planned("figures") == DRAW | {"Drawing groups"}
    project.configure(CONFIG | {"figures": {"formats": ["svg"]}})
    assert project.planned("all") == DRAW | {"Drawing groups"}


@pytest.mark.parametrize(
    ("edited", "expected"),
    [
        ("report/study/curves.py", DRAW),
        ("report/study/study.html", DRAW),
        ("report/analysis/figures/maps.py", {"Drawing groups"}),
        ("evaluation/comparison.py", FINISH),
        ("learners/nca.py", IRIS | FINISH),
        ("learners/lmnn.py", set()),
    ],
)
def test_an_edit_reruns_only_what_uses_the_code(reinstalled, edited, expected):
    append(reinstalled.code / "src/ssfcm" / edited)
    assert reinstalled.planned("all") == expected


def test_a_users_learner_reruns_when_its_code_or_parameters_change(project):
    project.configure(CONFIG | {"learners": {"mine": CONFIG["learners"]["mine"] | {"params": {"power": 2}}}})
    assert project.planned("all") == IRIS | FINISH
    project.configure(CONFIG)
    append(project.folder / "mylab.py")
    assert project.planned("all") == IRIS | FINISH


def test_a_larger_study_runs_only_its_new_blocks(project):
    project.configure(changed(repeats=4))
    cohort = {"clustering cohort/ssfcm/repeats2-3"}
    assert project.planned("all") == iris("repeats2-3") | cohort | FINISH
    config = changed(datasets=["iris", "cohort", "wine"], methods=["ssfcm", "nca+ssfcm", "mine+ssfcm", "nca+fcm"])
    config["studies"]["cluster"]["overrides"]["wine"] = {"methods": ["fcm"]}
    project.configure(config)
    wine = {"loading wine", "clustering wine/fcm/repeats0-1"}
    assert project.planned("all") == {"clustering iris/ssfcm,nca+ssfcm,nca+fcm,mine+ssfcm/repeats0-1"} | wine | FINISH


def test_a_table_or_the_seed_reruns_all_that_depends_on_it(project):
    project.configure(CONFIG | {"seed": 1})
    assert project.planned("all") == iris("repeats0-1") | (COHORT - {"reading cohort"}) | ANALYSIS | FINISH
    project.configure(CONFIG)
    table = project.folder / "cohort.csv"
    before = table.stat()
    append(table, "1,2,3,y\n")
    os.utime(table, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.planned("all") == COHORT | ANALYSIS | FINISH


def test_an_overlapping_study_runs_only_what_it_does_not_share(project):
    second = {"extends": "cluster", "datasets": ["iris"], "methods": ["nca+ssfcm", "fcm"]}
    project.configure(CONFIG | {"studies": CONFIG["studies"] | {"second": second}})
    assert project.planned("second") == {"clustering iris/nca+ssfcm,fcm/repeats0-1"} | {
        job.replace("cluster", "second") for job in FINISH
    }


def test_other_blocks_and_cores_give_the_same_bytes_and_changing_back_refits_nothing(project):
    def contents(*names):
        return [project.result(f"cluster/{name}").read_bytes() for name in names]

    final = ("scores.csv", "comparison.csv", "entropy.csv", "provenance.yaml")
    before = contents(*final)
    config = changed(block_size=1, keep_metrics=False)
    config["studies"]["cluster"]["overrides"]["cohort"] = {"methods": ["ssfcm"], "block_size": 2}
    project.configure(config)
    for step in ("draws", "metrics", "clusters"):
        shutil.rmtree(project.result(f"_cache/{step}/iris"))
    jobs = iris("repeats0-0") | iris("repeats1-1")
    assert jobs_in(project.run("cluster", "--cores", "1")) == jobs | FINISH
    assert contents(*final[:2]) == before[:2]
    assert not [*project.result("cluster").rglob("entropy*")]

    project.configure(CONFIG)
    shutil.rmtree(project.folder / ".snakemake")
    assert jobs_in(project.run("cluster")) == FINISH
    assert contents(*final) == before


def test_changing_the_hidden_labels_changes_nothing_fitted(project):
    def fitted():
        records = [record for path in files for record in read_records(path, path.parts[-4])]
        return [
            {key: value for key, value in record.items() if key not in ("sums", "n_wrong", "fit_seconds")}
            for record in records
        ]

    stored = next(project.result("_cache/datasets").glob("iris-*"))
    data = read_dataset(stored)
    write_dataset(stored, "iris", data.X, np.random.default_rng(0).permutation(data.truth))
    files = [*project.result("_cache").glob("metrics/iris/NCA*/*"), *project.result("_cache").glob("clusters/iris/*/*")]
    before = fitted()
    for path in files:
        path.unlink()
    project.run("cluster", "--forcerun", "_evaluate_cluster", "--until", "_cluster")
    assert len(before) == 4 * 2 * 2 * 3
    np.testing.assert_equal(fitted(), before)


def test_a_damaged_intermediate_file_is_named_then_rebuilt(project):
    scores, damaged = (
        project.result("cluster/scores.csv"),
        next(project.result("_cache/clusters/cohort").rglob("*.npz")),
    )
    before, content = scores.read_bytes(), bytearray(damaged.read_bytes())
    content[len(content) // 2] ^= 1
    damaged.write_bytes(content)
    scores.unlink()
    assert f"{damaged.name} was damaged" in project.run("cluster", succeeds=False)
    assert damaged.name in project.result("_logs/cluster/evaluate.log").read_text()
    assert jobs_in(project.run("cluster")) == {"clustering cohort/ssfcm/repeats0-1"} | FINISH
    assert scores.read_bytes() == before


def test_snakemakes_own_report_has_the_captions(project):
    project.run("all", "--report", "archive.html")
    assert "as proportions" in (project.folder / "archive.html").read_text()
