from ssfcm.benchmark.workers import logged_job
from ssfcm.data.catalogue import DATASETS
from ssfcm.data.download import fetch

with logged_job(snakemake.log[0]):
    sources = {source.file: source for dataset in DATASETS.values() for source in dataset.sources}
    # Not through params, on purpose: another mirror has the same bytes, and must not discard the file.
    fetch(sources[snakemake.wildcards.file], snakemake.output[0], snakemake.config.get("mirror"))
