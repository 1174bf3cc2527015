version: 1
seed: 3
datasets:
  cohort: {table: cohort.csv, label_column: subtype, annotation_columns: [site], log: 2, group_column: none}
clusterers:
  means: {class: ssfcm.clustering.kmeans.KMeans, scaling: standard}
  seeded: {class: ssfcm.clustering.kmeans.SeededKMeans}
studies:
  trial:
    title: A trial
    datasets: [cohort]
    methods: [ssfcm, means, seeded, debie+kmeans]
    compare_to: ssfcm
    fractions: [0.3, 0.6]
    repeats: 2
    folds: 2
    noise: 0.1
analyses:
  subtypes:
    {table: cohort.csv, label_column: subtype, pairs: pairs.csv, batch_column: site, clusters: 3, resamples: 2, folds: 2}
  plain: {table: cohort.csv, label_column: subtype, method: ssfcm, columns: ["0h:2h"], scale: columns, folds: 0, resamples: 0}
figures: {formats: [png], dpi: 40}
