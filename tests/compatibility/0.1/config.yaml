version: 1
seed: 3
datasets:
  cohort: {table: cohort.csv, label_column: subtype, annotation_columns: [site], log: 2}
learners:
  lmnn2: {class: ssfcm.learners.lmnn.LMNN, params: {n_neighbors: 2}}
  pca: {class: sklearn.decomposition.PCA, params: {n_components: 3}}
clusterers:
  means: {class: ssfcm.clustering.kmeans.KMeans, scaling: standard}
  soft: {class: ssfcm.FuzzyCMeans, params: {m: 1.5}, side_information: labels}
studies:
  trial:
    title: A trial
    datasets: [cohort]
    methods: [ssfcm, means, soft, pca+ssfcm, debie+kmeans, lmnn2+ssfcm]
    compare_to: ssfcm
    fractions: [0.3, 0.6]
    repeats: 2
    folds: 2
    block_size: 2
    show: [datasets, sums_of_squares, projections, memberships, entropy, overall]
  paired:
    extends: trial
    methods: [kmeans, debie+kmeans]
    side_information: pairs
    folds: none
    show: []
analyses:
  subtypes: {table: cohort.csv, label_column: subtype, pairs: pairs.csv, annotation_columns: site, clusters: 3}
  plain: {table: cohort.csv, label_column: subtype, method: ssfcm, columns: ["0h:2h"], scale: columns, folds: 0}
figures: {formats: [png], dpi: 40}
