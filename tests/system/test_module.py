"""The workflow as a module of another."""

import sys

import pytest

from tests.system.tools import DOWNLOADING, call, write_iris
from tests.workflow.project import ROOT, jobs_in

SNAKEFILE = """
from ssfcm.cli.workflow import workflow_root

rule all:
    input: "copy.csv"

module clustering:
    snakefile: str(workflow_root() / "Snakefile")
    config: {config!r}
    {prefix}

use rule * from clustering {naming}

rule copy:
    input: "{folder}results/tiny/scores.csv", "{folder}results/own/memberships.csv"
    output: "copy.csv"
    shell: "cp {{input[0]}} {{output}}"
"""


@pytest.mark.parametrize(("folder", "rule"), [("", ""), ("inner/", "ssfcm_")], ids=["plain", "prefixed and renamed"])
def test_another_workflow_can_build_on_studies_and_analyses(folder, rule, tmp_path, local_scores):
    write_iris(tmp_path / "iris.csv")
    (tmp_path / "config.yaml").write_text("samples: [not, ours]\n")
    config = DOWNLOADING | {"analyses": {"own": {"table": "iris.csv", "label_column": "species", "method": "ssfcm"}}}
    prefix, naming = (f"prefix: {folder!r}", f"as {rule}*") if folder else ("", "exclude all")
    (tmp_path / "Snakefile").write_text(SNAKEFILE.format(config=config, prefix=prefix, naming=naming, folder=folder))

    def snakemake(*arguments):
        command = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2"]
        return call(*command, cwd=tmp_path, PYTHONPATH=str(ROOT / "src"))

    snakemake()
    assert (tmp_path / "copy.csv").read_bytes() == local_scores
    assert (tmp_path / "results").exists() == (not folder)
    (tmp_path / folder / "results/own/answer.txt").unlink()
    assert jobs_in(snakemake(f"{rule}figures", "--dry-run")) == {"Publishing own", "verifying tiny"}
