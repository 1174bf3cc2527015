"""Killed runs and rival runs."""

import os
import shutil
import signal
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.workflow.project import ROOT, WarmProject, jobs_in

pytestmark = pytest.mark.slow
STUDY = {"datasets": ["iris"], "methods": ["debie+kmeans"], "side_information": "pairs", "fractions": [0.3]}
CONFIG = {"studies": {"tiny": STUDY | {"repeats": 2, "folds": 2}}, "figures": {"formats": ["png"], "dpi": 30}}
COMMAND = ("tiny", "--cores", "1")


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


def test_a_killed_run_resumes_and_gives_the_same_bytes(tmp_path):
    project = WarmProject(tmp_path / "killed", CONFIG)
    with ended_afterwards(project.start(*COMMAND, start_new_session=True)) as run:
        freeze_at(run, project.result("_logs"), "**/metrics/*.log")
        assert "Another run is working in" in project.run(*COMMAND, succeeds=False)
        assert "Another run is working in" in project.run(command="clean", succeeds=False)
    finished = {path: time for path, time in cached_files(project).items() if "metrics" not in path.parts}
    assert len(finished) == 2

    # Now the main process alone, whose jobs must end with it.
    with ended_afterwards(project.start(*COMMAND, start_new_session=True)) as run:
        freeze_at(run, project.result("_logs"), "**/report.log")
        children = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        os.killpg(run.pid, signal.SIGCONT)
        run.communicate(timeout=60)
        psutil.wait_procs(children, timeout=1)
        assert children and all(map(has_ended, children))

    assert jobs_in(project.run(*COMMAND)) == {"drawing tiny", "Publishing tiny", "verifying tiny"}
    assert finished.items() < cached_files(project).items()
    undisturbed = WarmProject(tmp_path / "undisturbed", CONFIG)
    undisturbed.run(*COMMAND)
    assert project.final_files("tiny") == undisturbed.final_files("tiny")
    assert len(project.final_files("tiny")) > 5


def test_a_method_that_crashes_fails_its_own_job_alone(tmp_path):
    shutil.copyfile(ROOT / "tests/benchmark/lab.py", tmp_path / "mylab.py")
    study = {"datasets": ["iris"], "methods": ["kmeans", "mine+kmeans"], "fractions": [0.3], "repeats": 1}
    project = WarmProject(tmp_path, {"learners": {"mine": {"class": "mylab.Crashes"}}, "studies": {"tiny": study}})
    assert "crashed or was killed" in project.run(*COMMAND, "--keep-going", succeeds=False)
    assert [path.name.partition("-")[0] for path in project.result("_cache").rglob("clusters/*")] == ["kmeans"]
