from ssfcm.benchmark.workers import call

call(
    "ssfcm.benchmark.sampling:sample_block",
    snakemake.log[0],
    protocol=snakemake.params.protocol,
    block=snakemake.wildcards.block,
    data=snakemake.input.data,
    out=snakemake.output[0],
)
