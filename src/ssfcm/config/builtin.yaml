# The built-in studies and the variants that they use, in the form of config.yaml.

learners:
  mcml4: {class: ssfcm.MCML, params: {n_components: 4}}
  mcml10: {class: ssfcm.MCML, params: {n_components: 10}}
  mcml20: {class: ssfcm.MCML, params: {n_components: 20}}
  # The solvers that Lai et al. used, which stop far from the optimum. Their Table III singles out these two.
  gdml_paper: {class: ssfcm.learners.paper.PaperGDML}
  mcml_paper: {class: ssfcm.learners.paper.PaperMCML}
  mcml4_paper: {class: ssfcm.learners.paper.PaperMCML, params: {n_components: 4}}
  mcml10_paper: {class: ssfcm.learners.paper.PaperMCML, params: {n_components: 10}}
  mcml20_paper: {class: ssfcm.learners.paper.PaperMCML, params: {n_components: 20}}
  # Davis et al. choose gamma by cross-validation. Its default comes first, and so wins a tie.
  itml_tuned: {class: ssfcm.learners.itml.ITML, tune: {gamma: [1, 0.01, 0.1, 10]}}
  xj: {class: ssfcm.GDML, side_information: pairs}
  bc: {class: ssfcm.DeBie, side_information: pairs}

clusterers:
  ssfcm_standard: {class: ssfcm.SemiSupervisedFCM, scaling: standard}
  kmeans_standard: {class: ssfcm.clustering.kmeans.KMeans, scaling: standard}
  ssfcm_kernel: {class: ssfcm.SemiSupervisedFCM, params: {distance: kernel}}
  ssfcm_mahalanobis: {class: ssfcm.SemiSupervisedFCM, params: {distance: mahalanobis}}
  # Ceccarelli and Maratea's equal conditions: in each draw, one start from the same random rows.
  km_random: {class: ssfcm.clustering.kmeans.KMeans, params: &random {init: random, n_init: 1}}
  fcm_random: {class: ssfcm.FuzzyCMeans, params: {<<: *random, m: 1.5}}
  ssfc_annealing_random: {class: ssfcm.ClusterMetricFCM, params: {<<: *random, solver: annealing, label_pairs: false}}
  ssfc_exact_random: {class: ssfcm.ClusterMetricFCM, params: {<<: *random, solver: exact, label_pairs: false}}
  km_seeded: {class: ssfcm.clustering.kmeans.SeededKMeans}
  ssfc_annealing_seeded: {class: ssfcm.ClusterMetricFCM, params: {solver: annealing, label_pairs: false}}
  ssfc_exact_seeded: {class: ssfcm.ClusterMetricFCM, params: {solver: exact, label_pairs: false}}
  ssfc_shrunk: {class: ssfcm.ClusterMetricFCM, params: {shrinkage: 0.5, common_scale: true}}
  lda:
    class: sklearn.discriminant_analysis.LinearDiscriminantAnalysis
    params: {solver: lsqr, shrinkage: auto}
    scaling: standard
  logistic: {class: sklearn.linear_model.LogisticRegression, params: {max_iter: 1000}, scaling: standard}
  forest: {class: sklearn.ensemble.RandomForestClassifier, scaling: standard}
  # At its defaults some rows get no label at all: the RBF kernel underflows, and 7 neighbours leave islands.
  spreading:
    class: sklearn.semi_supervised.LabelSpreading
    params: {kernel: knn, n_neighbors: 30}
    scaling: standard
  svm: {class: ssfcm.methods.svm.TunedSVM, scaling: standard}
  trees: {class: sklearn.ensemble.ExtraTreesClassifier, params: {class_weight: balanced}, scaling: standard}
  self_training:
    class: sklearn.semi_supervised.SelfTrainingClassifier
    params: {estimator: {class: sklearn.linear_model.LogisticRegression, params: {max_iter: 1000}}}
    scaling: standard

studies:
  quickstart:
    title: "Quickstart: does a learned metric help?"
    datasets: [iris, wine, wdbc]
    methods: [ssfcm, ssfcm_standard, gdml+ssfcm, nca+ssfcm, mcml+ssfcm, lmnn+ssfcm, auto+ssfcm, guided]
    fractions: [0.1, 0.3, 0.6]
    repeats: 5
    folds: 3

  lai2014:
    title: Lai, Garibaldi and Reps 2014, reproduced
    datasets: &lai_datasets [wobc, arrhythmia, pima, cardiotocography, yeast, wdbc, dermatology]
    optional_datasets: [ntbc]
    methods: [ssfcm, gdml+ssfcm, lmnn+ssfcm, mcml+ssfcm, nca+ssfcm, ssfcm_mahalanobis, ssfcm_kernel]
    fractions: &lai_fractions [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]
    repeats: 30
    block_size: 30
    folds: 10
    show: [lai2014, datasets, distances, sums_of_squares, projections, projections_3d]
    overrides:
      wobc:
        methods: [ssfcm_kernel, gdml+ssfcm_kernel, lmnn+ssfcm_kernel, mcml4+ssfcm_kernel, nca+ssfcm_kernel,
                  ssfcm, ssfcm_mahalanobis]
      arrhythmia: {keep_metrics: false}  # thousands of 278 × 278 maps would be most of the cache
      pima:
        folds: 5
        methods: [ssfcm_mahalanobis, gdml+ssfcm_mahalanobis, lmnn+ssfcm_mahalanobis, mcml+ssfcm_mahalanobis,
                  nca+ssfcm_mahalanobis, ssfcm, gdml+ssfcm, lmnn+ssfcm, mcml+ssfcm, nca+ssfcm, ssfcm_kernel]
        compare_to: [ssfcm_mahalanobis, ssfcm]
      cardiotocography:
        methods: [ssfcm, gdml+ssfcm, lmnn+ssfcm, mcml10+ssfcm, nca+ssfcm, ssfcm_mahalanobis, ssfcm_kernel]
      yeast: {folds: 2}
      wdbc:
        methods: [ssfcm_mahalanobis, gdml+ssfcm_mahalanobis, lmnn+ssfcm_mahalanobis, mcml20+ssfcm_mahalanobis,
                  nca+ssfcm_mahalanobis, ssfcm, gdml+ssfcm, lmnn+ssfcm, mcml20+ssfcm, nca+ssfcm, ssfcm_kernel]
        compare_to: [ssfcm_mahalanobis, ssfcm]
      dermatology:
        folds: 5
        methods: [ssfcm, gdml+ssfcm, lmnn+ssfcm, mcml20+ssfcm, nca+ssfcm, ssfcm_mahalanobis, ssfcm_kernel]

  lai2014_solvers:
    title: Lai, Garibaldi and Reps 2014, with their solvers beside ours
    datasets: *lai_datasets
    optional_datasets: [ntbc]
    methods: [ssfcm, gdml+ssfcm, lmnn+ssfcm, mcml+ssfcm, nca+ssfcm, gdml_paper+ssfcm, mcml_paper+ssfcm]
    fractions: *lai_fractions
    repeats: 3
    block_size: 3
    folds: 10
    show: [lai2014, sums_of_squares]
    overrides:
      wobc:
        methods: [ssfcm_kernel, gdml+ssfcm_kernel, lmnn+ssfcm_kernel, mcml4+ssfcm_kernel, nca+ssfcm_kernel,
                  gdml_paper+ssfcm_kernel, mcml4_paper+ssfcm_kernel]
      arrhythmia: {keep_metrics: false}
      pima:
        folds: 5
        methods: [ssfcm_mahalanobis, gdml+ssfcm_mahalanobis, lmnn+ssfcm_mahalanobis, mcml+ssfcm_mahalanobis,
                  nca+ssfcm_mahalanobis, gdml_paper+ssfcm_mahalanobis, mcml_paper+ssfcm_mahalanobis]
      cardiotocography:
        methods: [ssfcm, gdml+ssfcm, lmnn+ssfcm, mcml10+ssfcm, nca+ssfcm, gdml_paper+ssfcm, mcml10_paper+ssfcm]
      yeast: {folds: 2}
      wdbc:
        methods: [ssfcm_mahalanobis, gdml+ssfcm_mahalanobis, lmnn+ssfcm_mahalanobis, mcml20+ssfcm_mahalanobis,
                  nca+ssfcm_mahalanobis, gdml_paper+ssfcm_mahalanobis, mcml20_paper+ssfcm_mahalanobis]
      dermatology:
        folds: 5
        methods: [ssfcm, gdml+ssfcm, lmnn+ssfcm, mcml20+ssfcm, nca+ssfcm, gdml_paper+ssfcm, mcml20_paper+ssfcm]

  safe_metrics:
    title: Learned metrics, plain and shrunk
    datasets: *lai_datasets
    methods: [ssfcm, ssfcm_standard, gdml+ssfcm, nca+ssfcm, mcml+ssfcm, lmnn+ssfcm,
              gdml_shrunk+ssfcm, nca_shrunk+ssfcm, mcml_shrunk+ssfcm, lmnn_shrunk+ssfcm, auto+ssfcm]
    compare_to: [ssfcm, ssfcm_standard]
    fractions: [0.1, 0.6]
    repeats: 10
    block_size: 10
    folds: 5
    keep_metrics: false
    show: [overall]

  safe_metrics_pairs:
    title: A shrunk metric from pairs alone
    datasets: [ionosphere, iris, wdbc, wine]
    methods: [kmeans, kmeans_standard, gdml+kmeans, auto+kmeans, ssfc, ssfc_auto]
    compare_to: [kmeans, kmeans_standard]
    side_information: pairs
    score: f_measure
    fractions: [0.1, 0.3]
    repeats: 10
    block_size: 10
    folds: 3
    show: [overall]

  ceccarelli2008:
    title: Ceccarelli and Maratea 2008, reproduced
    datasets: &ceccarelli_datasets [ionosphere, iris, wdbc, wine, sporulation, rat_cns, yeast]
    methods: [km_random, xj+km_random, bc+km_random, ssfc_annealing_random, ssfc_exact_random,
              km_seeded, xj+km_seeded, bc+km_seeded, ssfc_annealing_seeded, ssfc_exact_seeded, ssfc_auto]
    compare_to: [km_random, km_seeded]
    side_information: both
    score: f_measure
    fractions: [0.01, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35]
    repeats: 20
    block_size: 20
    folds: 3
    show: [ceccarelli2008, datasets]
    overrides:
      sporulation: &all_rows
        folds: none
        fractions: [0.1]
        methods: [fcm_random, ssfc_annealing_random, ssfc_exact_random, ssfc_annealing_seeded, ssfc_exact_seeded,
                  ssfc_auto]
        compare_to: [fcm_random]
        show: [ceccarelli2008, datasets, memberships, entropy]
      rat_cns: *all_rows
      yeast: *all_rows

  shootout:
    title: GuidedFCM against the papers' methods and scikit-learn
    datasets: *lai_datasets
    methods: [ssfcm, gdml+ssfcm, lmnn+ssfcm, mcml+ssfcm, nca+ssfcm, ssfc, guided, lda, logistic, forest, spreading]
    compare_to: [ssfcm, lda, logistic, forest, spreading]
    fractions: *lai_fractions
    repeats: 10
    block_size: 10
    folds: 10
    show: [best_published, overall]
    overrides:
      pima: {folds: 5}
      yeast: {folds: 2}
      dermatology: {folds: 5}

  shootout_hidden:
    title: Finding a class that nobody labelled
    datasets: [iris, wine, dermatology, cell_cycle]
    methods: [kmeans, fcm, ssfcm, guided]
    scaling: standard
    hide_class: each
    score: ari
    fractions: [0.2]
    repeats: 60  # a multiple of 3, 5 and 6, so that every class is hidden equally often
    block_size: 60
    folds: none
    show: [overall]

  shootout_pairs:
    title: Pairs alone
    datasets: *ceccarelli_datasets
    methods: [fcm, kmeans, xj+kmeans, bc+kmeans, ssfc, ssfc_shrunk, guided]
    side_information: pairs
    scaling: standard
    fractions: [0.1, 0.3]
    repeats: 10
    block_size: 10
    folds: 3
    show: [overall]

  shootout_wrong_pairs:
    extends: shootout_pairs
    title: Pairs alone, a tenth of them wrong
    methods: [fcm, guided]
    noise: 0.1

  checked:
    title: The error of the calls, with labels for half of the classes
    datasets: [dermatology, cell_cycle, glass, olive, oils, sorlie, su, tissues]
    methods: [guided]
    per_class: [5]
    hide_class: half
    n_clusters: auto
    folds: none
    check_rows: 20
    repeats: 3

  checked_random:
    extends: checked
    title: The error of the calls, with labels drawn at random
    hide_class: null

  checked_easy:
    extends: checked_random
    title: The error of the calls, with labels on typical rows
    sampler: easy

  rivals:
    title: GuidedFCM against the standard rivals, with labels
    datasets: [iris, wine, wdbc, dermatology, glass, crabs]
    methods: [guided, kmeans, cop_kmeans, pck_means, mpck_means, itml_tuned+kmeans, rca+kmeans, self_training, svm, trees]
    compare_to: [mpck_means, svm]
    scaling: standard
    per_class: [5, 10]
    noise: [0, 0.2]
    repeats: 2
    show: [overall, reliability]

  rivals_pairs:
    extends: rivals
    title: GuidedFCM against the standard rivals, with pairs
    methods: [guided, kmeans, cop_kmeans, pck_means, mpck_means, itml_tuned+kmeans, rca+kmeans]
    compare_to: [mpck_means]
    n_pairs: [50, 200]
    noise: [0, 0.1]
    score: ari
    show: [overall]

  omics:
    title: Omics tables with five labels a class
    datasets: [alon, chowdary, christensen, nakayama, pomeroy, shipp, sorlie, su, cell_lines, rna_mixtures]
    methods: [logistic, svm, trees, guided]
    compare_to: [logistic, svm, trees]
    per_class: [5]
    folds: none
    score: balanced_accuracy
    repeats: 3
    show: [overall, datasets, reliability]

  clinical:
    extends: omics
    title: Clinical and biological tables with 15% of the rows labelled
    datasets: [alzheimer, cell_images, scat, penguins, crabs, glass, olive, diabetes, cirrhosis]
    fractions: [0.15]
    score: accuracy

  further_wide:
    extends: omics
    title: Further wide tables with five labels a class
    datasets: [tissues, nci60, parkinson, liver_injury]

  further_narrow:
    extends: clinical
    title: Further narrow tables with 15% of the rows labelled
    datasets: [hawks, cognition, urine, stroke, oils, possums, athletes]

  organelles:
    extends: omics
    title: Organelle maps with half of the markers labelled
    datasets: [barylyuk2020, beltran2016, breckels2016, davies2018, dunkley2006, geladaki2019, hall2009,
               itzhak2016, kozik2020, nikolovski2014, shin2020, tan2009]
    methods: [svm, trees, guided]
    compare_to: [svm, trees]
    fractions: [0.5]
    repeats: 2
