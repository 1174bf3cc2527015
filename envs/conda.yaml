# For `--sdm conda`. Jobs take ssfcm itself from the environment that runs Snakemake, and all the rest from here.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - anndata >=0.11
  - click >=8.1
  - colorcet >=3.1
  - filelock >=3.13
  - jinja2 >=3.1
  - joblib >=1.4
  - liac-arff >=2.5
  - llvmlite >=0.44
  - matplotlib-base >=3.9
  - numba >=0.61
  - numpy >=2.2
  - pandas >=2.2
  - pooch >=1.8
  - pyarrow >=17
  - pydantic >=2.12
  - pylatexenc >=2.10
  - python-calamine >=0.4
  - pyyaml >=6
  - requests >=2.30
  - scikit-learn >=1.6
  - scipy >=1.14
  - statsmodels >=0.14.4
  - threadpoolctl >=3.5
  - tqdm >=4.66
  - xopen >=2
