import shutil

from ssfcm.benchmark.digests import file_checksum
from ssfcm.benchmark.running import logged_job, stamped
from ssfcm.persistence.files import written_whole
from ssfcm.persistence.records import discard, read_records

with logged_job(snakemake.log[0]), stamped(snakemake.output.stamp):
    checksums = read_records(snakemake.input.checksums, "checksums")
    for cached, expected, final in zip(snakemake.input.files, checksums, snakemake.output.files, strict=True):
        if file_checksum(cached) != expected["sha256"]:
            raise discard(cached)
        with written_whole(final) as partial:
            shutil.copyfile(cached, partial)
