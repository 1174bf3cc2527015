from pathlib import Path

from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/config.smk"


if Path("config.yaml").exists():

    configfile: "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/1_data.smk"
include: "workflow/rules/2_sample.smk"
include: "workflow/rules/3_learn.smk"
include: "workflow/rules/4_cluster.smk"
include: "workflow/rules/5_evaluate.smk"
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
    note_owner(Path.cwd())
    forget_forced_fits()


onsuccess:
    announce_answers()
