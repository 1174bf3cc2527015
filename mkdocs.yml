site_name: ssfcm
use_directory_urls: false
strict: true
validation:
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - index.md
  - installation.md
  - Your own table: [tutorial.md, your-data.md, formats.md, counts.md, knowledge.md, verdict.md, interpretation.md, samples.md, patients.md, reports.md, outputs.md]
  - Python: [library.md, api.md]
  - Studies: [configuration.md, methods-paper.md, datasets.md, workflow.md, slurm.md]
  - Methods: [guided.md, clusterers.md, learners.md, safe-metrics.md, rivals.md, methods.md]
  - Measurements: [results.md, reproduction.md, performance.md]
  - contributing.md
