import os
import shlex
import sys
from contextlib import contextmanager

from snakemake.logging import logger

from ssfcm.config.analysis import RESULT_FILES
from ssfcm.cli.lock import hold_folder, note_host
from ssfcm.errors import InputError
from ssfcm.pipeline.cache import CACHE, DOWNLOADS
from ssfcm.pipeline.plan import Plan
from ssfcm.pipeline.resources import memory_mb, minutes

# Step rules start with an underscore, which the name of a study cannot.
LOGS = "results/_logs"
ROOT = Path(str(workflow.current_basedir)).parents[1]
ENVIRONMENT = str(ROOT / "envs/conda.yaml")
# As a module, this workflow's paths may get a prefix and its rules other names.
MODULE = workflow.modifier

# Snakemake puts the interpreter's path into shell commands unquoted, so one with a space must be found by name.
if shlex.quote(sys.executable) != sys.executable:
    python_folder, sys.executable = os.path.split(sys.executable)
    os.environ.update(PATH=os.pathsep.join([python_folder, *os.get_exec_path()]))


@contextmanager
def plain_errors():
    try:
        yield
    except InputError as error:
        logger.error(str(error))
        sys.exit(1)


with plain_errors():
    PLAN = Plan(config, ROOT, check_classes=workflow.is_main_process)

DRAWING_RULES = {name: MODULE.modify_rulename(f"_report_{name}") for name in PLAN.targets}


def planned(folder, wildcards):
    # A cluster job plans again from the files as they are by then.
    if workflow.remote_exec and (folder, wildcards.job) not in PLAN.cache.jobs:
        logger.error("The config, a table or the code changed after this job was submitted. Run the command again.")
        sys.exit(1)
    return PLAN.cache.jobs[folder, wildcards.job]


def job_inputs(folder):
    """The digest in a cached file's name covers its inputs, so their modification times are of no account."""
    return lambda wildcards: {name: ancient(paths) for name, paths in planned(folder, wildcards).inputs.items()}


def users_files(folder):
    """They are where the config says, even under a module's prefix."""
    return lambda wildcards: [ancient(local(path)) for path in planned(folder, wildcards).inputs["files"]]


def job_params(folder):
    return lambda wildcards: planned(folder, wildcards).params


def job_fits(folder):
    return lambda wildcards: planned(folder, wildcards).n_fits


def final_files(names):
    targets = [PLAN.targets[name] for name in names]
    return [path for target in targets for path in target.files]


def finished_targets():
    folders = {name: Path(MODULE.modify_path(target.folder)) for name, target in PLAN.targets.items()}
    return [name for name, folder in folders.items() if any(folder.glob(".results-*"))]


def files_to_redraw(wildcards):
    # Called only when `figures` is asked for. Snakemake has no directive by which one rule forces others.
    finished = finished_targets()
    workflow.dag.forcerules.update(workflow.get_rule(DRAWING_RULES[name]) for name in finished)
    return final_files(finished or ["quickstart"])


def announce_reports():
    for job in sorted(workflow.dag.jobs, key=str):
        if "page" in job.output.keys():
            print(f"The report is in {job.output.page}", file=sys.stderr)
