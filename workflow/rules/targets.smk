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


rule figures:
    """Redraw the figures and page of everything that has results."""
    input:
        final_files(finished_targets() or ["quickstart"]),
    localrule: True


if workflow.dag_settings and MODULE.modify_rulename("figures") in workflow.dag_settings.targets:
    drawing_rules = [MODULE.modify_rulename(f"_report_{name}") for name in finished_targets()]
    workflow.dag_settings.forcerun = {*workflow.dag_settings.forcerun, *drawing_rules}
