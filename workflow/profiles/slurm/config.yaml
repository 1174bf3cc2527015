# ssfcm run --profile slurm. See docs/clusters.md.
__use_yte__: true
__definitions__:
  - import subprocess

executor: slurm
jobs: 100
local-cores: 4 # downloads and other tiny rules, on the submit host
retries: 3 # each with twice the memory and time
keep-going: true
latency-wait: 60

# The plugin would ask sacct wherever it is installed, and so wait for ever at a site without accounting.
?if subprocess.getstatusoutput("sacct --noheader --allocations")[0] == 0:
  slurm-status-command: sacct
?else:
  slurm-status-command: squeue
