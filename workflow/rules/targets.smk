# What a user asks for by name. `update` stops Snakemake from deleting a file that may be the user's.

for target in PLAN.targets.values():

    rule:
        name:
            f"_publish_{target.name}"
        input:
            parts_to_publish(target),
        output:
            page=report(update(target.files[0]), caption="../report/page.rst", category=target.name),
            files=[final_output(path, target) for path in target.files[1:]],
            marker=target.marker,
        log:
            f"{LOGS}/_{target.kind}/{target.wildcard}/publish.log",
        retries: 0
        localrule: True
        conda:
            ENVIRONMENT
        params:
            kind=target.kind,
        message:
            f"Publishing {target.name}"
        script:
            "../../scripts/publish.py"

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
    """Bring the figures and page of everything that has results up to date."""
    input:
        finished_files,
    localrule: True
