"""The packaged profile on a real one-node Slurm that has no accounting."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.system.tools import DOWNLOADING, SSFCM, call, required
from tests.workflow.project import ROOT, Project


@pytest.fixture
def inside(tmp_path, request):
    """Start Slurm, and give the words that run a command beside it."""
    required("slurmctld")
    log = tmp_path / "daemons.log"
    command = ["unshare", "--net", "--mount", Path(__file__).with_name("slurm.sh"), getattr(request, "param", "3600")]
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors) as server,
    ):
        assert server.stdout.readline() == b"ready\n", log.read_text()
        daemons = psutil.Process(server.pid).children()
        yield ("nsenter", "--target", str(server.pid), "--net", "--mount", "--wd=.")
    assert len(daemons) == 3
    assert not any(daemon.is_running() for daemon in daemons)


def queue(inside):
    lines = call(*inside, "squeue", "--states=all", "--noheader", "--sort=i", "--format=%i|%k|%T|%m|%l").splitlines()
    return [
        {"id": job, "rule": comment.split("_wildcards")[0], "state": state, "mb": int(mb.rstrip("M")), "time": limit}
        for job, comment, state, mb, limit in (line.split("|") for line in lines)
    ]


@pytest.mark.skipif(os.geteuid() != 0, reason="Slurm's daemons need root")
def test_a_cancelled_job_is_retried_with_more_resources_and_the_scores_match(inside, tmp_path, local_scores):
    project = Project(tmp_path / "my study", DOWNLOADING)
    command = [*SSFCM, "run", "--profile", "slurm", "tiny", "--slurm-init-seconds-before-status-checks", "2"]
    with ThreadPoolExecutor() as threads:
        run = threads.submit(call, *inside, *command, cwd=project.folder, PYTHONPATH=str(ROOT / "src"))
        while not run.done() and not (running := [job for job in queue(inside) if job["state"] == "RUNNING"]):
            time.sleep(0.2)
        assert not run.done(), run.result()
        call(*inside, "scancel", running[0]["id"])
        run.result()

    jobs = queue(inside)
    # Downloading, sampling and publishing stay on the submit host.
    assert [(job["rule"], job["state"]) for job in jobs] == [
        ("rule__load", "CANCELLED"),
        *((f"rule__{step}", "COMPLETED") for step in ("load", "learn", "cluster", "evaluate", "report")),
    ]
    assert jobs[1]["mb"] == 2 * jobs[0]["mb"]
    assert (jobs[0]["time"], jobs[1]["time"]) == ("10:00", "20:00")
    assert project.result("tiny/scores.csv").read_bytes() == local_scores


@pytest.mark.skipif(os.geteuid() != 0, reason="Slurm's daemons need root")
@pytest.mark.parametrize("inside", ["2"], indirect=True)
def test_a_site_that_forgets_jobs_at_once_causes_no_endless_wait(inside, tmp_path, local_scores):
    project = Project(tmp_path, DOWNLOADING)
    command = [*SSFCM, "run", "--profile", "slurm", "tiny", "--seconds-between-status-checks", "1"]
    call(*inside, *command, cwd=project.folder, PYTHONPATH=str(ROOT / "src"))
    assert project.result("tiny/scores.csv").read_bytes() == local_scores
