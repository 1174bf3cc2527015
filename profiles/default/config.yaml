# Snakemake applies this to every run.

# Digests in the file names track the code and the inputs. Snakemake's `code` would go by modification times, and its
# `input` would rerun a study whose fits have since been cleaned from the cache.
rerun-triggers: [mtime, params, software-env]
rerun-incomplete: true
quiet: [host, reason]
