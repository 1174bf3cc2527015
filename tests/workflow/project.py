"""A folder in which the workflow is run as a user runs it."""

import atexit
import multiprocessing
import os
import re
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
PRELOADED = ["pytest", "snakemake.cli", "snakemake.persistence", "sklearn.cluster", "sklearn.preprocessing", "pandas"]


class Project:
    def __init__(self, folder, config=None, code=ROOT):
        self.folder, self.code = Path(folder), Path(code)
        self.folder.mkdir(parents=True, exist_ok=True)
        if config is not None:
            self.configure(config)

    def configure(self, config):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))

    def start(self, *arguments, progress=False, command="run", **options):
        """Start `ssfcm run`, with all that it prints on one pipe."""
        own_output = ["--no-progress"] if command == "run" and not progress else []
        return subprocess.Popen(
            [sys.executable, "-m", "ssfcm", command, *own_output, *arguments],
            **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **options},
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.code / "src")},
        )

    def run(self, *arguments, succeeds=True, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def planned(self, *arguments):
        """The jobs that would run."""
        return jobs_in(self.run(*arguments, "--dry-run"))

    def result(self, path):
        return self.folder / "results" / path

    def final_files(self, study):
        """The bytes of a study's results. Of hidden files, and those with times of fits, only the names count."""
        timed = ("details.csv", "summary.csv", "findings.npz", "report.html", "time.png", "time.pdf", "time.csv")
        files = [path for path in self.result(study).rglob("*") if path.is_file()]
        return {
            path.relative_to(self.folder): path.name in timed or path.name[0] == "." or path.read_bytes()
            for path in files
        }


class WarmProject(Project):
    """Each run is forked from a server that has loaded the libraries, which is most of the cost of a short one."""

    def run(self, *arguments, succeeds=True, progress=False, command="run"):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED)
        words = [command, *["--no-progress"] * (command == "run" and not progress), *arguments]
        with tempfile.NamedTemporaryFile("r") as log:
            process = context.Process(target=_ssfcm, args=(words, self.folder, self.code, dict(os.environ), log.name))
            process.start()
            process.join()
            output = log.read()
        assert (process.exitcode == 0) == succeeds, output
        return output


def _ssfcm(words, folder, code, environment, log):
    def run_module(python, command):  # also in place of the exec by which `ssfcm run` becomes Snakemake
        sys.argv = command[2:]
        runpy.run_module(command[2], run_name="__main__")

    os.chdir(folder)
    os.environ.update(environment, PYTHONPATH=str(code / "src"))
    sys.path.insert(0, str(code / "src"))
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    os.execv = run_module
    try:
        run_module(sys.executable, [sys.executable, "-m", "ssfcm", *words])
    finally:
        atexit._run_exitfuncs()


def jobs_in(output):
    """The jobs that Snakemake's output announces, such as `learning iris/fractions0.3/gdml/repeats0-1`."""
    messages = re.findall(r"^Job \d+: (?:Step \d, )?(.*)$", output, flags=re.MULTILINE)
    return {re.sub(r"-[0-9a-f]{10}\b", "", message) for message in messages}
