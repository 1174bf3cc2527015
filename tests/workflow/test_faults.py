"""Killed runs and rival runs."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from socket import gethostname

import psutil
import pytest
from sklearn.datasets import load_iris

from tests.analysis.cohort import ssfcm
from tests.workflow.project import ROOT, WarmProject, jobs_in

STUDY = {"datasets": ["large"], "methods": ["debie+kmeans"], "side_information": "pairs", "fractions": [0.3]}
TABLE = {"table": "large.csv", "label_column": "target", "id_column": "id"}
CONFIG = {
    "datasets": {"large": TABLE},
    "studies": {"tiny": STUDY | {"repeats": 2, "folds": 2}},
    "figures": {"formats": ["png"], "dpi": 30},
}
COMMAND = ("tiny", "--cores", "1")
# Each job with the folder of its log, in the only order in which they can run.
JOBS = {
    "reading large": "tables",
    "sampling large/repeats0-1": "draws",
    "learning large/debie/repeats0-1": "metrics",
    "clustering large/debie+kmeans/repeats0-1": "clusters",
    "evaluating tiny": "tiny",
}
REFUSAL = "Another run is working in"


def project_in(folder, config=CONFIG):
    """With a file so large that each step has a job of its own."""
    project, table = WarmProject(folder, config), load_iris(as_frame=True).frame
    table.assign(id=[f"row {row:>1500}" for row in table.index]).to_csv(project.folder / "large.csv", index=False)
    return project


def start_bare_snakemake(project, *arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "snakemake", *arguments],
        cwd=project.folder,
        env=os.environ | {"PYTHONPATH": str(ROOT / "src")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


@contextmanager
def ended_afterwards(run):
    try:
        yield run
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.wait()


def freeze_at(run, folder, pattern):
    """Stop a run and its jobs the moment that a file appears. A job opens its log just before its work."""
    deadline = time.monotonic() + 300
    while not any(folder.glob(pattern)):
        assert run.poll() is None, run.stdout.read()
        assert time.monotonic() < deadline
        time.sleep(0.01)
    os.killpg(run.pid, signal.SIGSTOP)


def cached_files(project):
    return {path: path.stat().st_mtime_ns for path in project.result("_cache").rglob("[!.]*.npz")}


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_run_killed_in_each_step_resumes_and_gives_the_same_bytes(tmp_path):
    project, finished = project_in(tmp_path / "killed", CONFIG), {}
    for step, (job, logs) in enumerate(JOBS.items()):
        with ended_afterwards(project.start(*COMMAND, start_new_session=True)) as run:
            freeze_at(run, project.result("_logs"), f"{logs}/**/*.log")
        # Snakemake prints from a thread, so the line for the newest job could be lost, but no other can appear.
        assert jobs_in(run.stdout.read()) | {job} == set(list(JOBS)[max(step - 1, 0) : step + 1])
        assert any((project.folder / ".snakemake/locks").iterdir())
        assert finished.items() <= cached_files(project).items()
        finished = {path: mtime for path, mtime in cached_files(project).items() if logs not in path.parts}
        assert len(finished) == max(2 * step - 1, 0)  # the table, then a file for each step and repeat

    # Now the main process alone, which leaves its job behind.
    with ended_afterwards(project.start(*COMMAND, start_new_session=True)) as run:
        freeze_at(run, project.result("_logs"), "tiny/report.log")
        orphan = psutil.Process(run.pid).children(recursive=True)[-1]
        run.kill()
        run.wait()
        assert not has_ended(orphan)
        project.result("tiny/.partial-1-report.html").write_text("<html")
        assert jobs_in(project.run(*COMMAND)) == {"drawing tiny", "verifying tiny"}
        assert has_ended(orphan)

    assert cached_files(project) == finished
    undisturbed = project_in(tmp_path / "undisturbed", CONFIG)
    undisturbed.run(*COMMAND)
    assert project.final_files("tiny") == undisturbed.final_files("tiny")
    assert not (project.folder / ".snakemake/ssfcm-owner").exists()
    assert len(project.final_files("tiny")) > 5


def test_a_second_run_is_refused_while_the_first_lives(tmp_path):
    other = CONFIG["studies"]["tiny"] | {"datasets": ["wine"]}
    project = project_in(tmp_path, CONFIG | {"studies": CONFIG["studies"] | {"other": other}})
    with ended_afterwards(project.start(*COMMAND, start_new_session=True)) as run:
        freeze_at(run, project.folder, ".snakemake/locks/*.output.lock")
        for arguments in (COMMAND, ["other"], ["--unlock"]):
            output = project.run(*arguments, succeeds=False)
            assert REFUSAL in output
            assert "Traceback" not in output
        assert any((project.folder / ".snakemake/locks").iterdir())
        assert "evaluating tiny" in jobs_in(project.run(*COMMAND, "-np"))
        # Snakemake's own lock would let this one pass, as it shares no file with the first.
        rival = start_bare_snakemake(project, "other", "-s", ROOT / "Snakefile", "-c1")
        assert REFUSAL in rival.communicate()[0]
        assert rival.returncode != 0


def test_the_lock_of_a_bare_snakemake_is_cleared_only_after_its_death(tmp_path):
    project, locks = project_in(tmp_path, CONFIG), tmp_path / ".snakemake/locks"
    with ended_afterwards(start_bare_snakemake(project, *COMMAND, "--snakefile", ROOT / "Snakefile")) as run:
        freeze_at(run, project.result("_logs"), "**/*.log")
        assert REFUSAL in project.run(*COMMAND, succeeds=False)
        assert REFUSAL in project.run(command="clean", succeeds=False)
        assert any(locks.iterdir())
    project.run("--version")  # the cheapest command that claims the folder
    assert not locks.exists()


@pytest.mark.parametrize(
    ("host", "age", "named"),
    [
        ("another-login-node", 0, "'another-login-node'"),
        (None, 0, "Another workflow"),
        (gethostname(), 3600, "Another workflow"),
    ],
    ids=["another machine", "no note", "a note of an earlier run"],
)
def test_a_lock_that_may_be_live_is_cleared_only_on_request(tmp_path, host, age, named):
    project, lock = project_in(tmp_path, CONFIG), tmp_path / ".snakemake/locks/0.output.lock"
    lock.parent.mkdir(parents=True)
    lock.write_text("results/tiny/scores.csv\n")
    if host:
        (tmp_path / ".snakemake/ssfcm-owner").write_text(f"{host}\n1")
        os.utime(tmp_path / ".snakemake/ssfcm-owner", (time.time() - age,) * 2)
    output = project.run(*COMMAND, succeeds=False)
    assert named in output
    assert "--unlock" in output
    assert lock.exists()
    project.run("--unlock")
    assert not lock.exists()


def test_without_fcntl_the_workflow_names_wsl(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "fcntl", None)
    monkeypatch.chdir(tmp_path)
    assert "Use WSL" in ssfcm("run", succeeds=False)
