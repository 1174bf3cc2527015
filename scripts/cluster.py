from ssfcm.benchmark.workers import call

call(
    "ssfcm.benchmark.fitting:cluster_block",
    snakemake.log[0],
    protocol=snakemake.params.protocol,
    method=snakemake.params.method,
    data=snakemake.input.data,
    draws=snakemake.input.draws,
    metrics=snakemake.input.metrics or None,
    out=snakemake.output[0],
)
