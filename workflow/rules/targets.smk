# What a user asks for by name.

for target in PLAN.targets.values():

    rule:
        name:
            target.name
        input:
            final_files([target.name]),
        localrule: True


rule all:
    """Every study and analysis of your config, or the quickstart if it has none."""
    input:
        final_files(PLAN.own_targets or ["quickstart"]),
    localrule: True


def files_to_redraw(wildcards):
    # Called only when `figures` is asked for. Snakemake has no directive by which one rule forces others.
    finished = finished_targets()
    workflow.dag.forcerules.update(workflow.get_rule(DRAWING_RULES[name]) for name in finished)
    return final_files(finished or ["quickstart"])


DRAWING_RULES = {name: MODULE.modify_rulename(f"_report_{name}") for name in PLAN.targets}


rule figures:
    """Redraw the figures and page of everything that has results."""
    input:
        files_to_redraw,
    localrule: True
