format_version: 1
versions:
  python: 3.11.7
  ssfcm: 0.1.0
  numpy: 2.4.6
  scipy: 1.17.1
  scikit-learn: 1.9.1
  numba: 0.68.1
  pandas: 2.3.3
sha256:
  cohort.csv: b855ad91d778f3112ae24873b4a7bfd5aa0c254a84708a5bd22d0f5fad261f62
config:
  name: paired
  title: A trial
  score: f_measure
  absent_datasets: []
  datasets:
    cohort:
      methods:
        kmeans:
          learner: null
          clusterer:
            params: {}
            side_information: both
            scaling: none
            class: ssfcm.clustering.kmeans.KMeans
        debie+kmeans:
          learner:
            params: {}
            side_information: both
            scaling: none
            class: ssfcm.learners.debie.DeBie
          clusterer:
            params: {}
            side_information: both
            scaling: none
            class: ssfcm.clustering.kmeans.KMeans
      compare_to:
      - kmeans
      fractions:
      - 0.3
      - 0.6
      repeats: 2
      folds: null
      side_information: pairs
      scaling: none
      hide_class: null
      noise: 0.0
      block_size: 2
      show: []
  seed: 3
  tables:
    cohort:
      table: cohort.csv
      label_column: subtype
      annotation_columns:
      - site
      log: 2
