import os
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

from ssfcm.benchmark.plan import Plan
from ssfcm.benchmark.publishing import check_file_is_ours, check_nothing_is_lost, check_report_is_ours
from ssfcm.benchmark.resources import memory_mb, minutes
from ssfcm.benchmark.tasks import CACHE, CLUSTERS, DATA, DOWNLOADS, DRAWS, LOGS, METRICS, repeats_of
from ssfcm.benchmark.workers import ADDRESS, start_workers
from ssfcm.cli.lock import hold_folder
from ssfcm.config.root import read_yaml
from ssfcm.data.catalogue import DATASETS
from ssfcm.utils.errors import InputError

ENVIRONMENT = "../../envs/conda.yaml"
REQUESTED = {}  # the folder of each study and analysis that this run is asked for


wildcard_constraints:
    dataset="[^/_][^/]*",
    protocol="[^/]+",
    block=r"repeats\d+-\d+",


os.environ.pop(ADDRESS, None)  # a cluster job inherits it, and must do its own work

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


def planned(table, wildcard):
    """What a wildcard stands for."""
    if wildcard not in table:
        raise WorkflowError(f"'{wildcard}' is of another config, table or code. --summary lists today's paths.")
    return table[wildcard]


def target_of(wildcard):
    return planned({target.wildcard: target for target in PLAN.targets.values()}, wildcard)


def protocol_settings(wildcards):
    return planned(PLAN.protocols, wildcards.protocol).plain()


def n_draws(wildcards):
    return len(repeats_of(wildcards.block)) * (planned(PLAN.protocols, wildcards.protocol).folds or 1)


def users_files(paths):
    """They are where the config says, even under a module's prefix.

    Snakemake cannot be given a name with braces. Such a file is still tracked, since its checksum is in the wildcard.
    """
    return [local(path) for path in paths if "{" not in path]


def dataset_files(wildcards):
    task = planned(PLAN.datasets, wildcards.dataset)
    if task.options is None:
        return [f"{DOWNLOADS}/{source.file}" for source in DATASETS[task.name].sources]
    return users_files(task.sources)


def metrics_of_method(wildcards):
    learner = planned(PLAN.methods, wildcards.method).learner
    return METRICS.format(**wildcards, learner=learner) if learner else []


def cells_to_evaluate(wildcards, input):
    prefix = input.data[0].rpartition(CACHE)[0]  # of a module
    return target_of(wildcards.study).fits(prefix)


def constant(value):
    """Snakemake would read braces in a user's text as wildcards, unless a function gives it."""
    return lambda wildcards: value


def placed(path, target):
    """A path that a user chose follows a module's prefix only if it lies among the target's results."""
    return path if path.startswith(f"{target.folder}/") else local(path)


def final_output(path, target):
    """Figures and the main tables go into Snakemake's own report too."""
    is_figure = Path(path).parent.name == "figures"
    caption = "figure" if is_figure else {"scores.csv": "scores", "comparison.csv": "comparison"}.get(Path(path).name)
    return report(update(path), caption=f"../report/{caption}.rst", category=target.name) if caption else update(path)


def published(name):
    return getattr(rules, f"_publish_{name}").output


def parts_to_publish(target):
    """Snakemake asks for a job's inputs before any job starts, so this is the place to refuse."""

    def parts(wildcards):
        REQUESTED[target.name] = folder = Path(published(target.name).marker).parent
        with plain_errors():
            check_nothing_is_lost(folder, target.kind, published(target.name))
        return [f"{CACHE}/_{target.kind}/{target.wildcard}/{part}" for part in ("tables", target.style)]

    return parts


def result_to_write(analysis, rule_name, force=False):
    """The input of a job that writes a prediction or an annotated copy, which refuses likewise."""

    def result(wildcards):
        output = getattr(rules, rule_name).output
        with plain_errors():
            if not force:
                check_file_is_ours(output.file, Path(published(analysis.name).marker).parent)
            if not force and output.get("page"):
                check_report_is_ours(output.page)
        return RESULT.format(analysis=analysis.wildcard)

    return result


def final_files(names):
    targets = [PLAN.targets[name] for name in names]
    chosen = [placed(path, target) for target in targets for path in target.further_files]
    verified = [f"{LOGS}/_study/{name}/verified" for name in names if name in PLAN.studies]
    return [*(path for target in targets for path in (*target.files, target.marker)), *chosen, *verified]


def finished_files(wildcards):
    return final_files([name for name in PLAN.targets if os.path.exists(published(name).page)] or ["quickstart"])


def announce_answers():
    for folder in REQUESTED.values():
        if (folder / "answer.txt").exists():
            answer = (folder / "answer.txt").read_text(encoding="utf-8")
            logger.info(f"\n{answer}The report is in {folder}/report.html", extra={"is_answer": True})
