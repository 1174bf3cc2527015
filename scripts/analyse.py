from pathlib import Path

from ssfcm.pipeline.analysis.fitting import fit_analysis
from ssfcm.pipeline.digests import file_checksum
from ssfcm.pipeline.job import cached_job
from ssfcm.storage.records import write_records

job, output = snakemake.params.job, snakemake.output
with cached_job(snakemake.log[0], __file__, job["sources"]):
    fit_analysis(job["options"], Path(output.checksums).parent, job["method"])
    write_records(output.checksums, "checksums", [{"sha256": file_checksum(path)} for path in output.files])
