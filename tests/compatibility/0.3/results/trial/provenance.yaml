format_version: 1
versions:
  python: 3.11.7
  ssfcm: 0.3.0
  numpy: 2.4.6
  scipy: 1.17.1
  scikit-learn: 1.9.1
  numba: 0.68.1
  pandas: 2.3.3
sha256:
  cohort.csv: b855ad91d778f3112ae24873b4a7bfd5aa0c254a84708a5bd22d0f5fad261f62
config:
  name: trial
  title: A trial
  score: accuracy
  absent_datasets: []
  datasets:
    cohort:
      fractions:
      - 0.3
      - 0.6
      per_class: null
      n_pairs: null
      sampler: random
      n_clusters: null
      repeats: 2
      folds: 2
      side_information: labels
      scaling: none
      hide_class: null
      noise:
      - 0.1
      block_size: 5
      keep_metrics: true
      show: []
      methods:
        ssfcm:
          learner: null
          clusterer:
            class: ssfcm.clustering.ssfcm.SemiSupervisedFCM
            params: {}
            side_information: both
            tune: {}
            shrink: false
            scaling: none
        means:
          learner: null
          clusterer:
            class: ssfcm.clustering.kmeans.KMeans
            params: {}
            side_information: both
            tune: {}
            shrink: false
            scaling: standard
        seeded:
          learner: null
          clusterer:
            class: ssfcm.clustering.kmeans.SeededKMeans
            params: {}
            side_information: both
            tune: {}
            shrink: false
            scaling: none
        debie+kmeans:
          learner:
            class: ssfcm.learners.debie.DeBie
            params: {}
            side_information: both
            tune: {}
            shrink: false
            scaling: none
          clusterer:
            class: ssfcm.clustering.kmeans.KMeans
            params: {}
            side_information: both
            tune: {}
            shrink: false
            scaling: none
      compare_to:
      - ssfcm
  seed: 3
  tables:
    cohort:
      label_column: subtype
      labels: null
      exact_labels: false
      group_column: none
      group_pattern: null
      batch_column: null
      transpose: false
      sheet: null
      layer: null
      program: auto
      header_row: null
      header_shift: null
      separator: null
      decimal: null
      encoding: null
      missing_words: []
      id_column: null
      annotation_columns:
      - site
      columns: []
      categorical: []
      where: []
      normalise: null
      gene_filter: auto
      floor: null
      ceiling: null
      log: 2
      log_offset: null
      sample_sheet: null
      average_by: []
      repeated_ids: keep
      missing: auto
      min_range: null
      scale: none
      top_features: null
      absent_features: refuse
      table: cohort.csv
      title: null
defaults:
  ssfcm.clustering.kmeans.KMeans:
    n_clusters: null
    init: k-means++
    n_init: 10
    max_iter: 1000
    tol: 1.0e-05
    random_state: null
  ssfcm.clustering.kmeans.SeededKMeans:
    n_clusters: null
    init: seeded
    n_init: 10
    max_iter: 1000
    tol: 1.0e-05
    random_state: null
  ssfcm.clustering.ssfcm.SemiSupervisedFCM:
    n_clusters: null
    distance: euclidean
    alpha: null
    confidence: 0.9
    anchor_unlabelled: true
    center_update: paper
    max_iter: 1000
    tol: 1.0e-05
    random_state: 0
  ssfcm.learners.debie.DeBie:
    n_components: null
    ridge: 0.01
plugins: {}
