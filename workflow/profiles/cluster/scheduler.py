"""`submit JOBSCRIPT` and `status ID` for Snakemake's generic executor, on whichever of LSF, SGE and PBS is here."""

import getpass
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

LOGS = "results/_logs/scheduler"
SUBMIT = {
    "lsf": "bsub -W {minutes} -M {mb}MB -R rusage[mem={mb}MB] -o {logs}/%J.log",
    "sge": "qsub -terse -V -cwd -S /bin/sh -l h_rt={clock},mem_free={mb}M -j y -o {logs}",
    "pbs": "qsub -V -S /bin/sh -l walltime={clock},mem={mb}mb -j oe -o {logs}/",
}
# The command that lists a user's jobs, the column of the state, and the states from which a job never runs again.
QUEUE = {
    "lsf": ("bjobs", 2, {"DONE", "EXIT", "ZOMBI"}),
    "sge": ("qstat", 4, {"Eqw"}),
    "pbs": ("qstat", -2, {"C", "F"}),
}


def scheduler() -> str:
    for name, command in (("lsf", "bsub"), ("sge", "qconf"), ("pbs", "qsub")):
        if shutil.which(command):
            return name
    sys.exit("Found neither qsub nor bsub. Run this on a submit host, or give --cluster-generic-submit-cmd.")


def submit(jobscript: str) -> str:
    """Submit a job with the memory and time that its rule asks for, and return its id."""
    script = Path(jobscript).read_text(encoding="utf-8")
    resources = json.loads(script.partition("# properties = ")[2].partition("\n")[0])["resources"]
    minutes = resources.get("runtime", 60)
    values = {"mb": resources["mem_mb"], "minutes": minutes, "clock": f"{minutes // 60}:{minutes % 60:02}:00"}
    command = [word.format(logs=LOGS, **values) for word in SUBMIT[scheduler()].split()]
    command += shlex.split(os.environ.get("SSFCM_SUBMIT_OPTIONS", ""))
    Path(LOGS).mkdir(parents=True, exist_ok=True)
    # bsub reads the script from its input, and qsub from the file that is named.
    command += [] if scheduler() == "lsf" else [jobscript]
    answer = subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True)
    job_id = re.search(r"^(?:Job <|Your job )?(\d+)", answer.stdout, flags=re.MULTILINE)
    if answer.returncode or not job_id:
        sys.exit(f"The scheduler did not accept `{shlex.join(command)}`. {answer.stdout}")
    return job_id[1]


def status(job_id: str) -> str:
    """Few sites keep exit codes, so a job that has left the queue counts as done: Snakemake then checks its files."""
    command, column, ended = QUEUE[scheduler()]
    answer = subprocess.run([command, "-u", getpass.getuser()], capture_output=True, text=True)
    if answer.returncode and "No unfinished job" not in answer.stderr:
        print(f"{command} failed, and will be asked again: {answer.stderr.strip()}", file=sys.stderr)
        return "running"
    for row in map(str.split, answer.stdout.splitlines()):
        if row and row[0].partition(".")[0] == job_id.partition(".")[0] and row[column] not in ended:
            return "running"
    return "success"


if __name__ == "__main__":
    print({"submit": submit, "status": status}[sys.argv[1]](sys.argv[2]))
