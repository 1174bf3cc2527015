import shutil

from ssfcm.pipeline.digests import file_checksum
from ssfcm.pipeline.running import logged_job, stamped
from ssfcm.storage.files import written_whole
from ssfcm.storage.records import discard, read_records

with logged_job(snakemake.log[0]), stamped(snakemake.output.stamp):
    checksums = read_records(snakemake.input.checksums, "checksums")
    for cached, expected, final in zip(snakemake.input.files, checksums, snakemake.output.files, strict=True):
        if file_checksum(cached) != expected["sha256"]:
            raise discard(cached)
        with written_whole(final) as partial:
            shutil.copyfile(cached, partial)
