from snakemake.utils import min_version

min_version("9.20")


include: "workflow/rules/common.smk"


if Path("config.yaml").exists():
    with plain_errors():
        read_yaml(Path("config.yaml"))  # Snakemake would drop a repeated key in silence

    configfile: "config.yaml"


with plain_errors():
    PLAN = Plan(config)


report: "workflow/report/workflow.rst"


rule _default:
    input:
        lambda wildcards: final_files(["quickstart"]),
    localrule: True


include: "workflow/rules/1_data.smk"
include: "workflow/rules/2_sample.smk"
include: "workflow/rules/3_learn.smk"
include: "workflow/rules/4_cluster.smk"
include: "workflow/rules/5_evaluate.smk"
include: "workflow/rules/analyse.smk"
include: "workflow/rules/targets.smk"


onstart:
    with plain_errors():
        hold_folder(Path.cwd())
    start_workers()


onsuccess:
    announce_answers()
