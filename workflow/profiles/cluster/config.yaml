# ssfcm run --profile cluster, for SGE, PBS and LSF. See docs/slurm.md.
__use_yte__: true
__definitions__:
  - import shlex, shutil, sys
  - from ssfcm.cli.workflow import workflow_root
  - folder = workflow_root() / "workflow/profiles/cluster"
  - scheduler = shlex.join([sys.executable, str(folder / "scheduler.py")])

executor: cluster-generic
jobs: 100
local-cores: 4 # downloads and other tiny rules, on the submit host
retries: 3 # each with twice the memory and time
keep-going: true
latency-wait: 60
max-status-checks-per-second: 2

jobscript: ?str(folder / "jobscript.sh")
cluster-generic-submit-cmd: ?f"{scheduler} submit"
# Without a status command, Snakemake waits for ever for a job that the scheduler has killed.
?if shutil.which("bjobs") or shutil.which("qstat"):
  cluster-generic-status-cmd: ?f"{scheduler} status"
  cluster-generic-cancel-cmd: ?"bkill" if shutil.which("bsub") else "qdel"
