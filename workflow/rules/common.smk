import sys

from snakemake.logging import logger

from ssfcm.analysis.options import RESULT_FILES
from ssfcm.cli.lock import note_host
from ssfcm.errors import InputError
from ssfcm.study.cache import CACHE, DOWNLOADS
from ssfcm.study.plan import Plan
from ssfcm.study.resources import memory_mb, minutes

# Step rules start with an underscore, which the name of a study cannot.
LOGS = "results/_logs"
ROOT = Path(str(workflow.current_basedir)).parents[1]
ENVIRONMENT = str(ROOT / "envs/conda.yaml")

try:
    PLAN = Plan(config, ROOT, check_classes=workflow.is_main_process)
except InputError as error:
    logger.error(str(error))
    sys.exit(1)


def planned(folder, wildcards):
    return PLAN.cache.jobs[folder, wildcards.job]


def job_inputs(folder):
    """The digest in a cached file's name covers its inputs, so their modification times are of no account."""
    return lambda wildcards: {name: ancient(paths) for name, paths in planned(folder, wildcards).inputs.items()}


def job_params(folder):
    return lambda wildcards: planned(folder, wildcards).params


def job_fits(folder):
    return lambda wildcards: planned(folder, wildcards).n_fits


def final_files(names):
    targets = [PLAN.targets[name] for name in names]
    return [path for target in targets for path in target.files]


def finished_targets():
    return [name for name, target in PLAN.targets.items() if any(Path(target.folder).glob(".results-*"))]


def announce_reports():
    for job in sorted(workflow.dag.jobs, key=str):
        if "page" in job.output.keys():
            print(f"The report is in {job.output.page}", file=sys.stderr)
