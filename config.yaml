# Every key is optional: see docs/configuration.md. With none, `quickstart` and the other built-in studies run.
version: 1
seed: 0

# mirror: downloads               # a folder or base URL, tried before the internet

# datasets:                       # your own tables, beside the built-in ones
#   cohort: {table: data/cohort.csv, label_column: subtype}

# learners:                       # variants and your own classes; `clusterers:` has the same form
#   lmnn5: {class: ssfcm.LMNN, params: {n_neighbors: 5}}

# studies:                        # compare methods on data with known classes; each name is a target
#   trial:
#     datasets: [wdbc, cohort]
#     methods: [ssfcm, lmnn5+ssfcm, guided]
#     fractions: [0.1, 0.3]
#     repeats: 5
#     folds: 3

# analyses:                       # cluster a table; the keys are the options of `ssfcm cluster`
#   subtypes: {table: data/patients.csv, label_column: subtype}
