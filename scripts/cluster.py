from ssfcm.methods.estimators import import_class
from ssfcm.pipeline.job import cached_job
from ssfcm.pipeline.study.clustering import assign_rows
from ssfcm.pipeline.study.datasets import read_dataset
from ssfcm.pipeline.study.sampling import read_draws
from ssfcm.storage.records import read_records, write_records

job = snakemake.params.job
with cached_job(snakemake.log[0], __file__, job["sources"]):
    import_class(job["spec"]["class"])  # a broken installation fails the job, and is not cached as failed fits
    X, draws = read_dataset(snakemake.input.data).X, read_draws(snakemake.input.draws)
    metrics = read_records(path, "metrics") if (path := snakemake.input.get("metrics")) else None
    write_records(snakemake.output[0], "clusters", assign_rows(X, draws, job["features"], job["spec"], metrics))
