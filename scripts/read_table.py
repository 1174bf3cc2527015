from ssfcm.data.table import read_user_table
from ssfcm.pipeline.job import cached_job
from ssfcm.pipeline.study.datasets import write_dataset

job = snakemake.params.job
with cached_job(snakemake.log[0], __file__, job["sources"]):
    table = read_user_table(job["options"])
    print("\n".join(f"{job['name']}: {note}" for note in table.notes))
    write_dataset(snakemake.output[0], job["name"], table.X, table.labels, table.notes)
