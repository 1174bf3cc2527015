import atexit
import os
import shlex
import sys

from ssfcm.cli.lock import drop_note, hold_folder, note_owner
from ssfcm.benchmark.cache import CACHE, DOWNLOADS, LOGS, Cache
from ssfcm.benchmark.digests import is_intact
from ssfcm.benchmark.plan import Plan
from ssfcm.benchmark.jobs import memory_mb, minutes
from ssfcm.report.analysis.contents import RESULT_FILES

# Step rules start with an underscore, which the name of a study cannot.
ROOT = Path(str(workflow.current_basedir)).parents[1]
ENVIRONMENT = str(ROOT / "envs/conda.yaml")
RECEIPTS = f"{CACHE}/receipts"
CACHE_FOLDER = str(MODULE.modify_path(CACHE))

# Snakemake puts the interpreter's path into shell commands unquoted, so one with a space must be found by name.
if shlex.quote(sys.executable) != sys.executable:
    python_folder, sys.executable = os.path.split(sys.executable)
    os.environ.update(PATH=os.pathsep.join([python_folder, *os.get_exec_path()]))

atexit.register(drop_note, Path.cwd())

with plain_errors():
    PLAN = Plan(config, ROOT, workflow.is_main_process, asked_for=os.environ.get("SSFCM_ARGUMENTS"))

DRAWING_RULES = {name: MODULE.modify_rulename(f"_report_{name}") for name in PLAN.targets}
BY_RECEIPT = {str(MODULE.modify_path(job.output)): job for job in PLAN.jobs.by_name.values() if job.series}

# A receipt is void once one of its files is gone, such as one that was removed as damaged.
for receipt, job in BY_RECEIPT.items():
    if workflow.is_main_process and os.path.exists(receipt) and job.has_work(Cache(CACHE_FOLDER)):
        os.remove(receipt)

# Likewise a study's stamp, once a file that it lists is gone, cut short or changed.
for study in PLAN.studies.values() if workflow.is_main_process else ():
    for stamp in (study.results_stamp, study.report_stamp):
        if not is_intact(stamp := Path(MODULE.modify_path(stamp))):
            stamp.unlink(missing_ok=True)


def placed(path, target):
    """A path that a user chose follows a module's prefix only if it lies among the target's results."""
    return str(MODULE.modify_path(path)) if path.startswith(f"{target.folder}/") else path


for target in PLAN.targets.values() if workflow.is_main_process else ():
    for stamp, paths in target.guarded.items():
        if not all(os.path.isfile(placed(path, target)) for path in paths):
            Path(MODULE.modify_path(stamp)).unlink(missing_ok=True)


def planned(step, wildcards):
    # A cluster job plans again from the files as they are by then.
    if workflow.remote_exec and (step, wildcards.job) not in PLAN.jobs.by_name:
        logger.error("The config, a table or the code changed after this job was submitted. Run the command again.")
        sys.exit(1)
    return PLAN.jobs.by_name[step, wildcards.job]


def receipts(jobs, step):
    """What to wait for among these jobs of a step. One whose files other jobs have all made need not run."""
    may_be_forced = workflow.dag_settings.forceall or workflow.dag_settings.forcerun
    return [
        job.output
        for job in jobs
        if job.step == step
        and (may_be_forced or os.path.exists(MODULE.modify_path(job.output)) or job.has_work(Cache(CACHE_FOLDER)))
    ]


# The digest in a job's name covers its inputs, so their modification times are of no account.
def table_of(step):
    return lambda wildcards: ancient(planned(step, wildcards).data)


def receipts_before(step, of):
    return lambda wildcards: ancient(receipts(planned(step, wildcards).after, of))


def download_of(wildcards):
    return ancient(list(planned("datasets", wildcards).files))


def as_inputs(paths):
    """Users' files are where the config says, even under a module's prefix.

    Snakemake cannot be given a name with braces. Such a file is still tracked, since its checksum names the job.
    """
    return [ancient(local(path)) for path in paths if "{" not in path]


def users_files(step):
    return lambda wildcards: as_inputs(planned(step, wildcards).files)


def reports_of(analysis):
    return [(each.report and placed(each.report, analysis), each.force) for each in analysis.predictions.values()]


def study_receipts(study, step):
    return lambda wildcards: receipts(study.jobs, step)


def task_of(step):
    return lambda wildcards: planned(step, wildcards).task.plain()


class Escaped(dict):
    """Params of a rule whose files are in Snakemake's report, which pastes their repr into a script as it is."""

    def __repr__(self):
        return super().__repr__().replace("<", r"\x3c")

    def __reduce__(self):
        return dict, (dict(self),)  # a job's script gets a plain dict


def constant(value):
    """Snakemake would read braces in a user's text as wildcards, unless a function gives it."""
    return lambda wildcards: value


def n_fits(step):
    return lambda wildcards: planned(step, wildcards).n_fits


def final_files(names):
    return [path for name in names for path in PLAN.targets[name].files]


def finished_targets():
    folders = {name: Path(MODULE.modify_path(target.folder)) for name, target in PLAN.targets.items()}
    return [name for name, folder in folders.items() if any(folder.glob(".results-*"))]


def files_to_redraw(wildcards):
    # Called only when `figures` is asked for. Snakemake has no directive by which one rule forces others.
    finished = finished_targets()
    workflow.dag.forcerules.update(workflow.get_rule(DRAWING_RULES[name]) for name in finished)
    return final_files(finished or ["quickstart"])


def is_forced(job):
    reason = workflow.dag.reason(job)
    return reason.forced or reason.software_stack_changed or any(map(is_forced, workflow.dag.dependencies[job]))


def forget_forced_fits():
    """A job fills only the gaps in its series, so one that is forced must first lose its files."""
    for job in workflow.dag.needrun_jobs():
        if "receipt" in job.output.keys() and is_forced(job):
            for path in BY_RECEIPT[str(job.output.receipt)].series_files(Cache(CACHE_FOLDER)):
                path.unlink(missing_ok=True)


def announce_answers():
    for job in sorted(workflow.dag.jobs, key=str):
        if "page" in job.output.keys() and os.path.exists(job.output.answer):
            answer = Path(job.output.answer).read_text(encoding="utf-8")
            logger.info(f"\n{answer}The report is in {job.output.page}", extra={"is_answer": True})
