from pathlib import Path

from snakemake.utils import min_version

min_version("9.20")

if Path("config.yaml").exists():

    configfile: "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/sample.smk"
include: "workflow/rules/learn.smk"
include: "workflow/rules/cluster.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/targets.smk"


rule _default:
    default_target: MODULE.is_main_snakefile()
    input:
        final_files(["quickstart"]),
    localrule: True


onstart:
    with plain_errors():
        hold_folder(Path.cwd())
    note_host(Path.cwd())


onsuccess:
    announce_reports()
