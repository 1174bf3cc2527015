# ssfcm run --profile slurm. See docs/slurm.md.
__use_yte__: true
__definitions__:
  - import re, shlex, subprocess, sys
  - from ssfcm.cli.workflow import workflow_root
  - scheduler = shlex.join([sys.executable, str(workflow_root() / "workflow/profiles/cluster/scheduler.py")])
  - has_accounting = subprocess.getstatusoutput("sacct --noheader --allocations")[0] == 0
  - min_job_age = int([*re.findall(r"MinJobAge\s*=\s*(\d+)", subprocess.getoutput("scontrol show config")), 0][0])

jobs: 100
local-cores: 4 # downloads and other tiny rules, on the submit host
retries: 3 # each with twice the memory and time
keep-going: true
latency-wait: 60

# The plugin would ask sacct wherever it is installed, and so wait for ever at a site without accounting.
slurm-status-command: ?"sacct" if has_accounting else "squeue"

# squeue forgets a job after MinJobAge, and the plugin may let 180 s pass between its questions. Below three times its
# first wait, it even turns back to sacct. At such a site the jobs leave their own exit status, as in the other profile.
?if has_accounting or min_job_age >= 200:
  executor: slurm
?else:
  executor: cluster-generic
  cluster-generic-submit-cmd: ?f"{scheduler} submit slurm"
  cluster-generic-status-cmd: ?f"{scheduler} status slurm"
  cluster-generic-cancel-cmd: scancel
  max-status-checks-per-second: 2
  slurm-init-seconds-before-status-checks: ?min(max(min_job_age // 3, 1), 40) # in case --executor slurm overrides this
