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
        files_to_redraw,
    localrule: True
