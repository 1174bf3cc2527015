# Snakemake applies this to every run.

# Not `code`, which goes by the scripts' modification times: digests in the file names track the code itself.
rerun-triggers: [mtime, params, input, software-env]
rerun-incomplete: true
quiet: [host, reason]
