"""The packaged profiles with mock schedulers."""

import json
import os
import re
import runpy
import subprocess
import time
from types import SimpleNamespace

import pytest
from snakemake.profiles import ProfileConfigFileParser

from ssfcm.benchmark.resources import memory_mb, minutes
from tests.system.tools import DOWNLOADING
from tests.workflow.project import ROOT, Project

PROFILES = ROOT / "workflow/profiles"
# Runs each job at once, except that it accepts and drops those whose numbers are listed in the file `drop`.
QSUB = """
echo "$*" >>submitted
n=$(wc -l <submitted)
for script; do :; done
grep -qx "$n" drop || PBS_JOBID="$n.server" sh "$script" >&2
echo "$n.server"
"""
HURRY = ["--seconds-between-status-checks", "1"]
# What each scheduler answers to a submission, its queue, and what it must be asked for.
# Job 41 runs, job 42 is stuck for good, and the user has put a hold on job 43.
SITES = {
    "lsf": (
        {"bsub": "Job <41> is submitted to default queue <normal>."},
        "bjobs",
        "JOBID USER STAT\n41 me RUN\n42 me ZOMBI\n43 me PSUSP\n44 me EXIT",
        "-W 90 -M 900MB -R rusage[mem=900MB]",
    ),
    "sge": (
        {"qsub": "41", "qconf": ""},
        "qstat",
        "job-ID prior name user state\n---\n41 0.5 job me r 01/02/2026\n"
        "42 0.5 job me EhRqw 01/02/2026\n43 0.5 job me hqw",
        "h_rt=1:30:00,mem_free=900M",
    ),
    "pbs": (
        {"qsub": "41.server"},
        "qstat",
        "\nserver:\n41.serv* me q job 7 1 1 900mb 01:30 R 00:01\n42.serv* me q job 8 1 1 -- 01:30 H --\n"
        "43.serv* me q job 8 1 1 -- 01:30 H --\n44.serv* me q job 8 1 1 -- 01:30 C --",
        "walltime=1:30:00,mem=900mb",
    ),
}
HOLDS = 'case "$*" in "-f 42") echo "Hold_Types = s"; exit;; "-f 43") echo "Hold_Types = u"; exit;; esac'


@pytest.fixture
def mock(tmp_path, monkeypatch):
    """Put a shell script on the PATH."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)

    def write(name, body):
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)

    return write


@pytest.fixture
def scheduler(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    properties = json.dumps({"resources": {"mem_mb": 900, "runtime": 90, "slurm_account": "lab"}})
    (tmp_path / "job.sh").write_text(f"#!/bin/sh\n# properties = {properties}\nexit $CODE\n")
    return SimpleNamespace(**runpy.run_path(PROFILES / "cluster/scheduler.py"))


def test_a_dropped_job_is_retried_and_never_passes_old_outputs_as_new(tmp_path, mock, local_scores):
    mock("qsub", QSUB)
    mock("qstat", "")
    project = Project(tmp_path / "my study", DOWNLOADING)
    (project.folder / "cluster").mkdir()  # a folder that is no profile
    (project.folder / "drop").write_text("1\n7\n")
    project.run("tiny", "--profile=cluster", *HURRY)

    submitted = (project.folder / "submitted").read_text().splitlines()
    rules = ["_load", "_load", "_learn", "_cluster", "_evaluate", "_report"]
    assert [line.split(".")[-3] for line in submitted] == rules
    first, second = (dict(re.findall(r"(walltime|mem)=([\d:]+)", line)) for line in submitted[:2])
    assert (first["walltime"], second["walltime"]) == ("0:10:00", "0:20:00")
    assert int(second["mem"]) == 2 * int(first["mem"])
    assert project.result("tiny/scores.csv").read_bytes() == local_scores

    # The report is there from the first run when the job that is to redraw it is dropped.
    output = project.run(
        "tiny", "--profile=cluster", *HURRY, "--retries", "0", "-R", "_report", succeeds=False, progress=True
    )
    assert "This job failed: Step 5, drawing tiny" in output


def test_a_submit_command_of_the_users_own_gets_the_jobs_status_too(tmp_path, mock):
    mock("qsub", QSUB)
    mock("qstat", "")
    project = Project(tmp_path, DOWNLOADING)
    (project.folder / "drop").touch()
    project.run("tiny", "--profile=cluster", *HURRY, "--cluster-generic-submit-cmd", "qsub -V", "--until", "_load")
    assert project.result("_logs/scheduler/1.status").read_text() == "0\n"


@pytest.mark.parametrize("site", SITES)
def test_each_scheduler_is_asked_in_its_own_words(site, scheduler, tmp_path, mock, monkeypatch):
    answers, lister, listing, request = SITES[site]
    for name, answer in answers.items():
        mock(name, f'echo "$*" >asked; echo "{answer}"')
    for name in ("qdel", "bkill"):
        mock(name, 'echo "$*" >>deleted')
    monkeypatch.setenv("SSFCM_SUBMIT_OPTIONS", "-q long")

    assert scheduler.submit("job.sh") == "41"
    assert request in (tmp_path / "asked").read_text()
    assert "-q long" in (tmp_path / "asked").read_text()
    mock(lister, f'{HOLDS}; echo "$*" >listed; echo "{listing}"')
    assert [scheduler.status(job) for job in ("41", "42", "43")] == ["running", "failed", "running"]
    assert (tmp_path / "deleted").read_text() == "42\n"
    assert site != "lsf" or "-o jobid user stat" in (tmp_path / "listed").read_text()

    # Jobs that are gone without a word all wait for NFS at the same time.
    assert [scheduler.status(job) for job in ("44", "4")] == ["running", "running"]
    later = time.time() + scheduler.NFS_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    assert [scheduler.status(job) for job in ("44", "4")] == ["failed", "failed"]

    mock(lister, "echo cannot reach the server >&2; exit 1")
    assert scheduler.status("4") == "running"
    for code, expected in (("3", "failed"), ("0", "success")):
        subprocess.run(["sh", "job.sh"], env={"CODE": code})
        assert scheduler.status("41") == expected
    mock(next(iter(answers)), "echo 1 job too many; exit 1")
    with pytest.raises(SystemExit, match="did not accept.*1 job too many"):
        scheduler.submit("job.sh")


def test_pbs_pro_is_not_asked_for_memory_beside_select(scheduler, mock, monkeypatch):
    mock("qsub", 'case "$*" in *,mem=*select=*) exit 1;; esac; echo 7.server')
    monkeypatch.setenv("SSFCM_SUBMIT_OPTIONS", "-l select=1:ncpus=1:mem=4gb")
    assert scheduler.submit("job.sh") == "7"


@pytest.mark.parametrize(
    ("sacct", "age", "asked", "executor"),
    [("exit 0", 30, "sacct", "slurm"), ("exit 1", 300, "squeue", "slurm"), ("exit 1", 30, "squeue", "cluster-generic")],
)
def test_slurm_is_asked_in_a_way_that_the_site_can_answer(mock, sacct, age, asked, executor):
    mock("sacct", sacct)
    mock("scontrol", f"echo 'MinJobAge               = {age} sec'")
    with (PROFILES / "slurm/config.yaml").open() as file:
        profile = ProfileConfigFileParser().parse(file)
    assert (profile["slurm-status-command"], profile["executor"]) == (asked, executor)


def test_resources_follow_the_size_of_the_data(tmp_path):
    table = tmp_path / "table"
    table.touch()
    asked = []
    for size in (10**6, 10**8):
        os.truncate(table, size)
        asked.append((memory_mb(copies=10)(None, [table], 1), minutes(2, lambda _: 60)(None, [table], 1)))
    assert asked == [(1220, 13), (3200, 211)]
