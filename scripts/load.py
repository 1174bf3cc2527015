from ssfcm.benchmark.workers import call

call(
    "ssfcm.benchmark.datasets:load_dataset",
    snakemake.log[0],
    settings=snakemake.params.dataset,
    downloads=list(snakemake.input),
    out=snakemake.output[0],
)
