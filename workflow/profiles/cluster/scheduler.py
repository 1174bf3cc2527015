"""`submit JOBSCRIPT` and `status ID` for Snakemake's generic executor, on whichever of LSF, SGE and PBS is here.

Few sites keep exit codes, so each job leaves its own in a file. The Slurm profile calls `submit slurm JOBSCRIPT`.
Snakemake has no executor for PBS, and that for Slurm waits for ever where the queue forgets a job too soon.
"""

import getpass
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path
from typing import NamedTuple

LOGS = Path("results/_logs/scheduler")
NFS_SECONDS = 10  # for the exit status of a job that has left the queue to show on this host


class Scheduler(NamedTuple):
    submit: str
    memory: str  # the words that ask for memory, which follow those of `submit`
    queue: str  # lists a user's jobs
    state_column: int
    ended: str  # a pattern for the states of a job that is over
    stuck: str  # and of one that stays in the queue, but never runs
    delete: str


SCHEDULERS = {
    "lsf": Scheduler(
        "bsub -o {logs}/%J.log -W {minutes}",
        " -M {mb}MB -R rusage[mem={mb}MB]",
        "bjobs -o 'jobid user stat'",  # fixed columns, whatever LSB_BJOBS_FORMAT says
        2,
        "DONE|EXIT",
        "ZOMBI",
        "bkill",
    ),
    "sge": Scheduler(
        "qsub -terse -V -cwd -S /bin/sh -j y -o {logs} -l h_rt={clock}",
        ",mem_free={mb}M",
        "qstat",
        4,
        "z",
        "E.*",
        "qdel",
    ),
    "pbs": Scheduler(
        "qsub -V -S /bin/sh -j oe -o {logs}/ -l walltime={clock}", ",mem={mb}mb", "qstat", -2, "C|F", "H", "qdel"
    ),
    "slurm": Scheduler(
        "sbatch --parsable -o {logs}/%j.log -t {minutes}",
        " --mem {mb}",
        "squeue -o '%i %T'",
        1,
        "COMPLETED",
        "SPECIAL_EXIT",
        "scancel",
    ),
}
SLURM_RESOURCES = {"slurm_account": "--account", "slurm_partition": "--partition"}


def detected() -> str:
    for name, command in (("lsf", "bsub"), ("sge", "qconf"), ("pbs", "qsub")):
        if shutil.which(command):
            return name
    sys.exit("Found neither qsub nor bsub. Run this on a submit host, or give --cluster-generic-submit-cmd.")


def submit(jobscript: str, name: str | None = None) -> str:
    """Submit a job with the memory and time that its rule asks for, and return its id."""
    name = name or detected()
    script = Path(jobscript).read_text(encoding="utf-8")
    resources = json.loads(script.partition("# properties = ")[2].partition("\n")[0])["resources"]
    command = _submit_command(name, resources)

    # The job's id is not known yet, so its status goes to a file of another name, to which the id is then linked.
    LOGS.mkdir(parents=True, exist_ok=True)
    status_file = LOGS.resolve() / f"{uuid.uuid4().hex}.status"
    script = f"#!/bin/sh\n(\n{script}\n)\nstatus=$?\necho $status >{shlex.quote(str(status_file))}\nexit $status\n"
    Path(jobscript).write_text(script, encoding="utf-8")
    command += [] if name == "lsf" else [jobscript]  # bsub reads the script from its input
    answer = subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True)
    job_id = re.search(r"^(?:Job <|Your job )?(\d+)", answer.stdout, flags=re.MULTILINE)
    if answer.returncode or not job_id:
        sys.exit(f"The scheduler did not accept `{shlex.join(command)}`. {answer.stdout}")
    for earlier in LOGS.glob(f"{job_id[1]}.*"):  # schedulers reuse their numbers
        if earlier.suffix in (".status", ".gone"):
            earlier.unlink()
    (LOGS / f"{job_id[1]}.status").symlink_to(status_file.name)
    return job_id[1]


def _submit_command(name: str, resources: dict) -> list[str]:
    options = os.environ.get("SSFCM_SUBMIT_OPTIONS", "")
    scheduler, minutes = SCHEDULERS[name], resources.get("runtime", 60)
    # PBS Pro refuses a request for memory beside `select`, in which the user then states it.
    words = scheduler.submit + ("" if "select=" in options else scheduler.memory)
    values = {"mb": resources["mem_mb"], "minutes": minutes, "clock": f"{minutes // 60}:{minutes % 60:02}:00"}
    command = [word.format(logs=LOGS, **values) for word in words.split()]
    if name == "slurm":
        command += [f"{flag}={resources[key]}" for key, flag in SLURM_RESOURCES.items() if key in resources]
    return command + shlex.split(options)


def status(job_id: str, name: str | None = None) -> str:
    """running, success or failed. Only the job's own word makes it a success: its files may be an earlier run's."""
    name, number = name or detected(), job_id.partition(".")[0]
    if code := _exit_code(number):
        return "success" if code == "0" else "failed"
    scheduler = SCHEDULERS[name]
    answer = subprocess.run([*shlex.split(scheduler.queue), "-u", getpass.getuser()], capture_output=True, text=True)
    if answer.returncode and "No unfinished job" not in answer.stderr:
        print(f"`{scheduler.queue}` failed, and will be asked again: {answer.stderr.strip()}", file=sys.stderr)
        return "running"
    rows = (row for row in map(str.split, answer.stdout.splitlines()) if row and row[0].partition(".")[0] == number)
    state = next((row[scheduler.state_column] for row in rows), None)
    if state is None or re.fullmatch(scheduler.ended, state):
        return "failed" if _seconds_gone(number) >= NFS_SECONDS else "running"
    if re.fullmatch(scheduler.stuck, state) and (name != "pbs" or _is_held_by_the_system(job_id)):
        subprocess.run([scheduler.delete, job_id], stdout=sys.stderr)
        return "failed"
    return "running"


def _exit_code(number: str) -> str:
    LOGS.mkdir(parents=True, exist_ok=True)
    os.listdir(LOGS)  # makes NFS look again
    path = LOGS / f"{number}.status"
    return path.read_text().strip() if path.exists() else ""


def _seconds_gone(number: str) -> float:
    """Since the job was first missed. The wait is not slept here, so that many jobs can wait at once."""
    path = LOGS / f"{number}.gone"
    if not path.exists():
        path.write_text(str(time.time()))
    return time.time() - float(path.read_text())


def _is_held_by_the_system(job_id: str) -> bool:
    """PBS holds a job that has failed to start too often. The user or an operator may hold one too, and release it."""
    details = subprocess.run(["qstat", "-f", job_id], capture_output=True, text=True).stdout
    return bool(re.search(r"Hold_Types = \w*s|too many failed attempts", details))


if __name__ == "__main__":
    action, *named, argument = sys.argv[1:]
    print({"submit": submit, "status": status}[action](argument, *named))
