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

from ssfcm.benchmark.outcomes import read_metrics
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
pytestmark = pytest.mark.slow
PUBLISH = {"Publishing cluster", "verifying cluster"}
DRAW = {"drawing cluster", *PUBLISH}
FINISH = {"evaluating cluster", *DRAW}
REDRAW_ANALYSIS = {"Drawing groups", "Publishing groups"}


def fits(verb, dataset, *names):
    return {"/".join([f"{verb} {dataset}", each, *names, "repeats0-1"]) for each in ("fractions0.2", "fractions0.6")}


def state(folder):
    files = (path for path in folder.rglob("*") if not {".snakemake", "__pycache__"} & set(path.parts))
    return {path: path.stat().st_mtime_ns for path in files}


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
    shutil.copyfile(ROOT / "tests/benchmark/lab.py", project.folder / "mylab.py")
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


def test_an_edit_to_the_plotting_code_only_redraws_and_one_to_a_learner_refits(reinstalled):
    append(reinstalled.code / "src/ssfcm/report/study/curves.py")
    assert reinstalled.planned("figures") == DRAW | REDRAW_ANALYSIS
    append(reinstalled.code / "src/ssfcm/learners/nca.py")
    assert reinstalled.planned("cluster") > fits("learning", "iris", "nca")


def test_the_summary_lists_every_cached_file(finished):
    listed = {line.partition("\t")[0] for line in finished.run("cluster", "--summary").splitlines()}
    cached = [path for path in finished.result("_cache").rglob("*.npz") if "_result" not in path.parts]
    assert len(cached) == 19 and {str(path.relative_to(finished.folder)) for path in cached} <= listed


def test_a_dry_run_changes_nothing_and_finds_just_what_an_edited_class_touches(project):
    append(project.folder / "mylab.py")
    project.result("cluster/figures/curves.pdf").unlink()
    before = state(project.folder)
    assert (
        project.planned("all") == fits("learning", "iris", "mine") | fits("clustering", "iris", "mine+ssfcm") | FINISH
    )
    assert state(project.folder) == before


def test_an_edited_table_reruns_what_depends_on_it_whatever_its_date(project):
    table = project.folder / "cohort.csv"
    before = table.stat()
    append(table, "1,2,3,y\n")
    os.utime(table, ns=(before.st_atime_ns, before.st_mtime_ns))
    cohort = {"loading cohort"} | fits("sampling", "cohort") | fits("clustering", "cohort", "ssfcm")
    assert project.planned("all") == cohort | FINISH | {"Clustering groups", *REDRAW_ANALYSIS}


def test_a_deleted_figure_comes_back_and_other_files_stay(project):
    figure, notes = project.result("cluster/figures/curves.pdf"), project.result("cluster/notes.txt")
    before = figure.read_bytes()
    figure.unlink()
    notes.write_text("mine")
    assert jobs_in(project.run("all")) == PUBLISH
    assert figure.read_bytes() == before and notes.read_text() == "mine"


@pytest.mark.parametrize("name", ["cluster/scores.csv", "cluster/tables/settings.tex", "groups/memberships.csv"])
def test_an_edited_result_is_refused_before_any_job(project, name):
    append(project.result(name))
    project.configure(CONFIG | {"seed": 1})
    before = state(project.folder)
    assert f"results/{name} would be replaced" in project.run("all", succeeds=False)
    assert state(project.folder) == before


def test_a_first_run_refuses_to_replace_a_users_file(tmp_path):
    project = WarmProject(tmp_path, {})
    project.result("quickstart").mkdir(parents=True)
    project.result("quickstart/report.html").write_text("mine")
    assert "results/quickstart/report.html would be replaced" in project.run(succeeds=False)
    assert project.result("quickstart/report.html").read_text() == "mine" and not project.result("_logs").exists()


def test_a_users_rule_gets_one_learned_metric_by_its_path(project):
    shutil.rmtree(project.result("_cache"))
    (project.folder / "Snakefile").write_text(
        re.search(r"```python\n(.*?)```", (ROOT / "docs/workflow.md").read_text(), re.DOTALL)[1].replace(
            '"quickstart", "wine", "lmnn+ssfcm"', '"cluster", "iris", "nca+ssfcm"'
        )
    )
    output = project.run("--snakefile", "Snakefile", "stretch.csv")
    steps = ("loading iris", "sampling iris/fractions0.2/repeats0-1", "learning iris/fractions0.2/nca/repeats0-1")
    assert jobs_in(output) == set(steps)
    (path,) = project.result("_cache").rglob("metrics/*.npz")
    np.testing.assert_allclose(
        np.loadtxt(project.folder / "stretch.csv", delimiter=","), read_metrics(path)[0].components
    )
    path.unlink()
    assert project.planned(str(path.relative_to(project.folder))) == {steps[2]}


def test_other_blocks_and_cores_give_the_same_bytes_and_changing_back_refits_nothing(project):
    def contents(*names):
        return [project.result(f"cluster/{name}").read_bytes() for name in names]

    final = ("scores.csv", "comparison.csv", "entropy.csv", "provenance.yaml")
    before = contents(*final)
    config = changed(keep_metrics=False)
    config["studies"]["cluster"]["overrides"] = {"cohort": {"methods": ["ssfcm"], "block_size": 1}}
    project.configure(config)
    project.run("cluster", "--cores", "1")
    assert contents(*final[:2]) == before[:2]
    assert not [*project.result("cluster").rglob("entropy*")]

    project.configure(CONFIG)
    shutil.rmtree(project.folder / ".snakemake")
    assert jobs_in(project.run("cluster")) == PUBLISH
    assert contents(*final) == before

    results = state(project.result("cluster"))
    project.run("--dry-run", command="clean")
    assert [*project.result("_cache").rglob("*repeats0-0.npz")]
    project.run(command="clean")
    assert len([*project.result("_cache").rglob("*.npz")]) == 19 + 2 and state(project.result("cluster")) == results


def test_a_damaged_intermediate_file_is_named_then_rebuilt(project):
    damaged = next(project.result("_cache").glob("cohort-*/fractions0.2-*/clusters/*.npz"))
    before, content = project.result("cluster/scores.csv").read_bytes(), bytearray(damaged.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 100] = bytes(100)  # one byte may fall where nothing reads it
    damaged.write_bytes(content)
    project.configure(changed(title="Another"))
    assert f"{damaged.name} was damaged" in project.run("cluster", succeeds=False)
    assert jobs_in(project.run("cluster")) == {"clustering cohort/fractions0.2/ssfcm/repeats0-1"} | FINISH
    assert project.result("cluster/scores.csv").read_bytes() == before


def test_the_default_output_is_short_and_a_broken_method_fails_the_run_after_its_report(project):
    broken = {"datasets": ["iris"], "methods": ["ssfcm", "mine+ssfcm"], "fractions": [0.6], "repeats": 2}
    project.configure(CONFIG | {"studies": {"trial": broken}})
    output = project.run("trial", succeeds=False, progress=True)
    assert "Every fit of mine+ssfcm failed" in output and "This job failed: Step 5, verifying trial" in output
    assert len(output.splitlines()) < 15 and "Traceback" not in output
    assert project.result("trial/report.html").is_file()
    assert len([*project.result("_cache").rglob("clusters/*.npz")]) == 8  # it shares the other study's fits
