# For `--sdm conda`. Jobs take ssfcm itself from the environment that runs Snakemake, and all the rest from here.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - anndata >=0.11
  - charset-normalizer >=3.3
  - click >=8.1
  - jinja2 >=3.1
  - liac-arff >=2.5
  - llvmlite >=0.44
  - matplotlib-base >=3.9
  - numba >=0.61
  - numpy >=2.2
  - pandas >=2.2
  - plotly >=5.24
  - pooch >=1.8
  - psutil >=5.9
  - pyarrow >=17
  - pydantic >=2.12
  - pylatexenc >=2.10
  - python-calamine >=0.4
  - pyyaml >=6
  - requests >=2.28
  - scikit-learn >=1.6
  - scipy >=1.14
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - urllib3 >=2
  - xopen >=2
