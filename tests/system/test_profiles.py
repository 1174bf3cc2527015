"""The packaged profiles with mock schedulers."""

import json
import os
import runpy

import pytest
from snakemake.profiles import ProfileConfigFileParser

from ssfcm.pipeline.resources import memory_mb, minutes
from tests.system.tools import DOWNLOADING
from tests.workflow.project import ROOT, Project

PROFILES = ROOT / "workflow/profiles"
# Runs each job at once, except the first, which vanishes as if the scheduler had killed it.
QSUB = """
echo "$*" >>submitted
n=$(wc -l <submitted)
for script; do :; done
[ "$n" = 1 ] || sh "$script" >&2
echo "$n.server"
"""
# What each scheduler answers to a submission, and its queue: job 41 runs, and job 42 has ended or is stuck.
SITES = {
    "lsf": (
        {"bsub": "Job <41> is submitted to default queue <normal>."},
        "bjobs",
        "JOBID USER STAT QUEUE FROM_HOST\n41 me RUN normal login\n42 me EXIT normal login",
        "-W 90 -M 900MB -R rusage[mem=900MB]",
    ),
    "sge": (
        {"qsub": "41", "qconf": ""},
        "qstat",
        "job-ID prior name user state\n---\n41 0.5 snakejob me r 01/02/2026\n42 0.5 snakejob me Eqw 01/02/2026",
        "h_rt=1:30:00,mem_free=900M",
    ),
    "pbs": (
        {"qsub": "41.server"},
        "qstat",
        "\nserver:\n41.serv* me workq snakejob 7 1 1 900mb 01:30 R 00:01\n42.serv* me workq job 8 1 1 -- 01:30 C --",
        "walltime=1:30:00,mem=900mb",
    ),
}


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


def test_a_job_that_the_scheduler_kills_is_retried_and_the_scores_match(tmp_path, mock, local_scores):
    mock("qsub", QSUB)
    mock("qstat", "")
    project = Project(tmp_path / "my study", DOWNLOADING)
    (project.folder / "cluster").mkdir()  # a folder that is no profile
    hurry = ["--latency-wait", "1", "--seconds-between-status-checks", "1"]
    project.run("tiny", "--profile=cluster", *hurry, "--until", "_evaluate_tiny")

    submitted = (project.folder / "submitted").read_text().splitlines()
    assert [line.split(".")[-3] for line in submitted] == ["_learn", "_learn", "_cluster", "_evaluate_tiny"]
    first, second = (dict(item.split("=") for item in line.split()[4].split(",")) for line in submitted[:2])
    assert (first["walltime"], second["walltime"]) == ("0:10:00", "0:20:00")
    assert int(second["mem"].removesuffix("mb")) == 2 * int(first["mem"].removesuffix("mb"))
    assert project.result("tiny/scores.csv").read_bytes() == local_scores


@pytest.mark.parametrize("site", SITES)
def test_each_scheduler_is_asked_in_its_own_words(site, tmp_path, mock, monkeypatch):
    answers, lister, listing, request = SITES[site]
    for name, answer in answers.items():
        mock(name, f'echo "$*" >asked; echo "{answer}"')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SSFCM_SUBMIT_OPTIONS", "-q long")
    properties = json.dumps({"resources": {"mem_mb": 900, "runtime": 90}})
    (tmp_path / "job.sh").write_text(f"#!/bin/sh\n# properties = {properties}\n")
    scheduler = runpy.run_path(PROFILES / "cluster/scheduler.py")

    assert scheduler["submit"]("job.sh") == "41"
    assert request in (tmp_path / "asked").read_text()
    assert "-q long" in (tmp_path / "asked").read_text()
    mock(lister, f'echo "{listing}"')
    assert [scheduler["status"](job) for job in ("41", "42", "4")] == ["running", "success", "success"]
    mock(lister, "echo cannot reach the server >&2; exit 1")
    assert scheduler["status"]("4") == "running"
    mock(next(iter(answers)), "echo 1 job too many; exit 1")
    with pytest.raises(SystemExit, match="did not accept.*1 job too many"):
        scheduler["submit"]("job.sh")


@pytest.mark.parametrize(("sacct", "asked"), [("exit 0", "sacct"), ("exit 1", "squeue")])
def test_slurm_is_asked_through_accounting_where_that_works(mock, sacct, asked):
    mock("sacct", sacct)
    with (PROFILES / "slurm/config.yaml").open() as file:
        assert ProfileConfigFileParser().parse(file)["slurm-status-command"] == asked


def test_resources_follow_the_size_of_the_data(tmp_path):
    table = tmp_path / "table"
    table.touch()
    asked = []
    for size in (10**6, 10**8):
        os.truncate(table, size)
        asked.append((memory_mb(copies=10)(None, [table], 1), minutes(2, lambda _: 60)(None, {"data": table}, 1)))
    assert asked == [(1220, 13), (3200, 211)]
