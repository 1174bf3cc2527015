# Snakemake applies this to every run.

# The wildcards' digests cover the settings and the code, which Snakemake would track by modification times.
rerun-triggers: [mtime, software-env]
max-checksum-file-size: 1GB # an input up to this size that was only touched reruns nothing
rerun-incomplete: true
nolock: true # the Snakefile takes a lock of its own, which ends with a killed run
scheduler: greedy # jobs take one core each, so there is nothing for a solver to gain
quiet: [host, reason]
