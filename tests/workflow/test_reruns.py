"""How many fits each kind of change to the config costs, counted by a learner that leaves a mark for each."""

import shutil

import pandas as pd
import pytest

from tests.workflow.project import ROOT, WarmProject, jobs_in

FOLDS = 2
MINE = {"class": "mylab.Counted"}
STUDY = {"datasets": ["iris"], "methods": ["mine+kmeans"], "fractions": [0.2, 0.4], "repeats": 2, "folds": FOLDS}


def config(learner=MINE, **keys):
    return {
        "learners": {"mine": learner},
        "studies": {"trial": STUDY | keys},
        "figures": {"formats": ["png"], "dpi": 30},
    }


def fits_of_a_run(project, *arguments):
    (project.folder / "fits.txt").write_text("")
    project.output = project.run("trial", "--until", "_evaluate_trial", *arguments)
    return len((project.folder / "fits.txt").read_text())


def score_lines(project):
    return set(project.result("trial/scores.csv").read_text().splitlines())


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = WarmProject(tmp_path_factory.mktemp("finished"), config())
    shutil.copyfile(ROOT / "tests/pipeline/lab.py", project.folder / "mylab.py")
    assert fits_of_a_run(project) == 2 * 2 * FOLDS
    return project


@pytest.fixture
def project(finished, tmp_path):
    return WarmProject(shutil.copytree(finished.folder, tmp_path / "copy"))


@pytest.mark.parametrize(
    ("changed", "n_fits"),
    [
        pytest.param(config(fractions=[0.2, 0.3, 0.4]), 2 * FOLDS, id="another fraction"),
        pytest.param(config(repeats=3), 2 * FOLDS, id="another repeat"),
        pytest.param(config(methods=["mine+kmeans", "mine+fcm"]), 0, id="another clusterer"),
    ],
)
def test_an_addition_fits_only_what_is_new(project, changed, n_fits):
    before = score_lines(project)
    project.configure(changed)
    assert fits_of_a_run(project) == n_fits
    assert score_lines(project) > before


@pytest.mark.parametrize(
    "changed",
    [
        pytest.param(config(fractions=[0.4], repeats=1), id="a fraction and a repeat less"),
        pytest.param(config(MINE | {"title": "Mine"}, block_size=1), id="a title and smaller jobs"),
    ],
)
def test_a_removal_or_a_title_runs_no_job_but_the_evaluation(project, changed):
    before = score_lines(project)
    project.configure(changed)
    assert fits_of_a_run(project) == 0
    assert jobs_in(project.output) == {"evaluating trial"}
    assert score_lines(project) <= before


def test_a_longer_grid_fits_only_its_new_value(project):
    project.configure(config(MINE | {"grid": {"power": [1]}}))
    fits_of_a_run(project)
    project.configure(config(MINE | {"grid": {"power": [1, 2]}}))
    assert fits_of_a_run(project) == 2 * 2 * FOLDS
    details = pd.read_csv(project.result("trial/details.csv"))
    assert set(details.method) == {"mine[power=1]+kmeans", "mine[power=2]+kmeans"} and (details.fit_seconds > 0).all()


def test_forcing_fits_everything_again(project):
    assert fits_of_a_run(project, "--forceall") == 2 * 2 * FOLDS


def test_clean_removes_just_what_the_config_no_longer_needs(project):
    def files(folder):
        return {path for path in project.result(folder).rglob("*") if path.is_file()}

    project.configure(config(fractions=[0.4], repeats=3))
    cached, results = files("_cache"), files("trial")
    assert "Would remove" in project.run("--dry-run", command="clean")
    assert files("_cache") == cached
    assert "results/_cache/metrics/iris/Counted-" in project.run(command="clean")
    kept = {path.name for path in files("_cache") if "amount" in path.name}
    assert kept == {"repeat0-amount0.4.npz", "repeat1-amount0.4.npz"} and files("trial") == results
    assert fits_of_a_run(project) == FOLDS


def test_the_default_output_is_short_and_a_broken_method_fails_the_run_after_its_report(project):
    project.configure(config(MINE | {"params": {"power": "high"}}, methods=["kmeans", "mine+kmeans"], hide_class=None))
    output = project.run("trial", succeeds=False, progress=True)
    assert "Every fit of mine+kmeans failed" in output
    assert "This job failed: Step 5, verifying trial" in output and "results/_logs/trial/verify.log" in output
    assert len(output.splitlines()) < 15 and "Traceback" not in output
    assert project.result("trial/report.html").is_file()
