"""Each way to install, in a new environment. Between them they install the lock on Python 3.11, 3.12 and 3.13."""

import os
import sys

import pandas as pd
import pytest
import yaml

from ssfcm.config.root import built_in_config
from tests.system.tools import CONFIG, STUDY, call, fresh_clone, required, write_iris
from tests.workflow.project import ROOT, Project

LOCK = ROOT / "envs/requirements.txt"
SMALL_QUICKSTART = {"studies": {"quickstart": STUDY}}
IMPORT_EVERYTHING = """
import importlib, pkgutil, anndata, h5py, ssfcm
for module in pkgutil.walk_packages(ssfcm.__path__, "ssfcm."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
"""


def new_environment(python, folder):
    call(required(python), "-m", "venv", folder)
    return folder / "bin"


def pip(programs, *arguments):
    return call(programs / "python", "-m", "pip", *arguments)


def assert_scored(folder, study, n_rows):
    assert list(pd.read_csv(folder / f"results/{study}/scores.csv").status) == ["ok"] * n_rows
    assert (folder / f"results/{study}/report.html").is_file()


def assert_clusters_a_table(programs, folder):
    write_iris(folder / "iris.csv")
    call(programs / "ssfcm", "cluster", "iris.csv", "--label-column", "species", "--out", "out", cwd=folder)
    clusters = pd.read_csv(folder / "out/memberships.csv").cluster
    assert (clusters == list("a" * 50 + "b" * 50 + "c" * 50)).mean() > 0.8
    assert (folder / "out/report.html").is_file()


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return fresh_clone(tmp_path_factory.mktemp("repository"))


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    """The programs of an installation from git, on Python 3.12 with the lock."""
    programs = new_environment("python3.12", tmp_path_factory.mktemp("git") / "my environment")
    pip(programs, "install", "--no-compile", "--requirement", LOCK, f"git+{repository.as_uri()}")
    return programs


@pytest.fixture(scope="module")
def editable(tmp_path_factory):
    """The programs that ./run sets up in a new clone, on the Python that runs the tests."""
    clone = fresh_clone(tmp_path_factory.mktemp("editable") / "my clone")
    Project(clone, SMALL_QUICKSTART)
    assert "Setting up" in call("./run", cwd=clone, PYTHON=os.path.realpath(sys.executable))
    return clone / ".venv/bin"


@pytest.fixture(scope="module")
def conda_prefix(tmp_path_factory):
    return tmp_path_factory.mktemp("conda")


def test_a_wheel_runs_the_quickstart_on_the_newest_releases(repository, tmp_path):
    programs = new_environment("python3.13", tmp_path / "environment")
    pip(programs, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
    pip(programs, "install", "--no-compile", *tmp_path.glob("*.whl"))
    folder = Project(tmp_path / "my study").folder
    call(programs / "ssfcm", "init", cwd=folder)
    call(programs / "ssfcm", "run", cwd=folder)
    assert_scored(folder, "quickstart", 3 * len(built_in_config().studies["quickstart"].methods) * 3 * 5 * 3)
    assert_clusters_a_table(programs, folder)

    pip(programs, "install", "--no-compile", "--no-deps", "--force-reinstall", *tmp_path.glob("*.whl"))
    assert "Nothing to be done" in call(programs / "ssfcm", "run", cwd=folder)
    pip(programs, "install", "--no-compile", "--no-deps", "--requirement", LOCK)
    pip(programs, "check")
    for profile in ("slurm", "cluster"):
        assert f"_workflow/workflow/profiles/{profile}" in call(
            programs / "ssfcm", "run", "--profile", profile, "--dry-run", cwd=folder
        )


def test_an_installation_from_git_runs_the_quickstart(from_git, tmp_path):
    project = Project(tmp_path / "my study")
    call(from_git / "ssfcm", "init", cwd=project.folder)
    project.configure(yaml.safe_load((project.folder / "config.yaml").read_text()) | SMALL_QUICKSTART)
    call(from_git / "ssfcm", "run", cwd=project.folder)
    assert_scored(project.folder, "quickstart", 4)
    assert_clusters_a_table(from_git, project.folder)


def test_an_installation_into_a_folder_runs_a_study(repository, tmp_path):
    python, target = new_environment("python3.12", tmp_path / "environment") / "python", tmp_path / "libraries"
    call(python, "-m", "pip", "install", "--no-compile", "--constraint", LOCK, "--target", target, repository)
    project = Project(tmp_path / "my study", CONFIG)
    call(python, "-m", "ssfcm", "run", "tiny", cwd=project.folder, PYTHONPATH=str(target))
    assert_scored(project.folder, "tiny", 4)


@pytest.mark.parametrize("installed", ["editable", "from_git"])
def test_jobs_run_in_the_conda_environment(installed, request, conda_prefix, tmp_path):
    required("conda")
    python = request.getfixturevalue(installed) / "python"
    project = Project(tmp_path / "my study", CONFIG)
    call(python, "-m", "ssfcm", "run", "tiny", "--sdm", "conda", "--conda-prefix", conda_prefix, cwd=project.folder)
    assert_scored(project.folder, "tiny", 4)

    (jobs_python,) = conda_prefix.glob("*/bin/python")
    used = yaml.safe_load(project.result("tiny/provenance.yaml").read_text())["versions"]["python"]
    assert call(jobs_python, "--version").split()[1] == used
    assert used.split(".")[:2] != call(python, "--version").split()[1].split(".")[:2]
    # Jobs also see the packages beside Snakemake, which would hide one that the environment file lacks.
    call(jobs_python, "-s", "-c", IMPORT_EVERYTHING, cwd=tmp_path, PYTHONPATH=str(ROOT / "src"))


def test_the_run_script_starts_from_nothing_and_sets_up_once(editable):
    clone = editable.parents[1]
    assert_scored(clone, "quickstart", 4)
    pip(editable, "check")
    again = call("./run", cwd=clone)
    assert "Setting up" not in again
    assert "Nothing to be done" in again
