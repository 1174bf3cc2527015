# Before Snakemake reads config.yaml: its own errors cite the Snakefile, and it drops a repeated key in silence.
import sys
from contextlib import contextmanager

from snakemake.logging import logger

from ssfcm.config.root import read_yaml
from ssfcm.utils.errors import InputError

# As a module, this workflow's paths may get a prefix and its rules other names.
MODULE = workflow.modifier


@contextmanager
def plain_errors():
    try:
        yield
    except InputError as error:
        logger.error(str(error))
        sys.exit(1)


with plain_errors():
    for path in map(Path, ["config.yaml", *workflow.config_settings.configfiles]):
        if MODULE.is_main_snakefile() and path.is_file() and path.suffix != ".json":
            read_yaml(path)
