# Made by `python -m ssfcm.config.root` from the models in src/ssfcm/config.
$defs:
  AnalysisEntry:
    additionalProperties: false
    description: An entry under `analyses:`.
    properties:
      label_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: 'The column of labels, blank where unknown: in the table, in --labels, or in both.'
        metavar: NAME
        title: Label Column
      labels:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: 'Labels in a file: a table of id and label, a CLS file, or gene sets (GMT). It may be repeated.'
        metavar: FILE
        title: Labels
      exact_labels:
        default: false
        description: Take labels as typed, so that Aa is not AA, and None and -1 are classes.
        title: Exact Labels
        type: boolean
      group_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column that names each row's patient or animal, or 'none'. By default, repeated ids do.
        metavar: NAME
        title: Group Column
      group_pattern:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: The part of an id that names its group, such as '^[^_]+' for 309_1.
        metavar: REGEX
        title: Group Pattern
      batch_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column that names each row's site, plate or platform.
        metavar: NAME
        title: Batch Column
      transpose:
        default: false
        description: Cluster the file's columns, not its rows.
        title: Transpose
        type: boolean
      sheet:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The sheet of a workbook, by name or number.
        metavar: NAME
        title: Sheet
      layer:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: 'In an h5ad file: a layer, ''raw'', or a key of obsm.'
        metavar: NAME
        title: Layer
      program:
        default: auto
        description: Whether to follow the conventions of the program that wrote the table, such as MaxQuant.
        enum:
        - auto
        - none
        title: Program
        type: string
      header_row:
        anyOf:
        - minimum: 0
          type: integer
        - type: 'null'
        default: null
        description: The line that holds the column names; 0 if none does.
        metavar: N
        title: Header Row
      header_shift:
        anyOf:
        - enum:
          - -1
          - 0
          - 1
          type: integer
        - type: 'null'
        default: null
        description: Move the column names one place left (-1) or right (1).
        title: Header Shift
      separator:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'What separates the cells: a character, ''tab'' or ''space''.'
        metavar: CHAR
        title: Separator
      decimal:
        anyOf:
        - enum:
          - .
          - ','
          type: string
        - type: 'null'
        default: null
        description: The decimal mark.
        title: Decimal
      encoding:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The text encoding, such as cp1250.
        metavar: NAME
        title: Encoding
      missing_words:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Further spellings of a missing value, such as ND or -999, or 'none'.
        metavar: WORDS
        title: Missing Words
      id_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column that names the rows, or 'none'.
        metavar: NAME
        title: Id Column
      annotation_columns:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Columns to carry along and not cluster.
        metavar: NAMES
        title: Annotation Columns
      columns:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: 'The columns to cluster: names, positions, FIRST:LAST, or patterns with *.'
        metavar: NAMES
        title: Columns
      categorical:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Columns of categories to cluster on. Text in --columns counts too.
        metavar: NAMES
        title: Categorical
      where:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Keep only the rows that pass a test, such as 'tissue=liver' or 'age>=40'.
        metavar: TEST
        title: Where
      normalise:
        anyOf:
        - enum:
          - counts
          - none
          type: string
        - type: 'null'
        default: null
        description: 'For raw counts: library size, then a variance-stabilising transform. The default for what looks like
          them.'
        title: Normalise
      gene_filter:
        default: auto
        description: Whether normalising drops genes with too few counts, or with no more change than their noise.
        enum:
        - auto
        - none
        title: Gene Filter
        type: string
      floor:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: Raise lower values to X.
        metavar: X
        title: Floor
      ceiling:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: Lower higher values to X.
        metavar: X
        title: Ceiling
      log:
        anyOf:
        - enum:
          - 2
          - 10
          - e
        - type: 'null'
        default: null
        description: Take logarithms to this base.
        title: Log
      log_offset:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: Add X before taking logarithms.
        metavar: X
        title: Log Offset
      cofactor:
        anyOf:
        - gt: 0
          type: number
        - type: 'null'
        default: null
        description: Take arcsinh(x / X). For FCS files the default is 5 for mass cytometry, and 150 otherwise.
        metavar: X
        title: Cofactor
      sample_sheet:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: 'A table about the samples: their replicates, labels or batches.'
        metavar: FILE
        title: Sample Sheet
      average_by:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: The sample sheet's columns that replicates share, to average them.
        metavar: NAMES
        title: Average By
      repeated_ids:
        default: keep
        description: What to do with rows that share an id.
        enum:
        - keep
        - average
        title: Repeated Ids
        type: string
      missing:
        default: auto
        description: 'For a row with missing values: fill them in (if it has at least half of its values), take them as too
          low to detect, drop the row, or stop. ''auto'' is ''fill'', but ''low'' for a protein that a whole condition lacks.'
        enum:
        - auto
        - fill
        - low
        - drop
        - refuse
        title: Missing
        type: string
      min_range:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: Drop the rows whose highest and lowest values differ by less than X.
        metavar: X
        title: Min Range
      scale:
        default: none
        description: Scale to mean 0, standard deviation 1.
        enum:
        - none
        - rows
        - columns
        - both
        title: Scale
        type: string
      top_features:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: Keep the N features with the largest variance.
        metavar: N
        title: Top Features
      absent_features:
        default: refuse
        description: 'In a table to predict: whether features that the model needs, and the table lacks, are gaps.'
        enum:
        - refuse
        - gaps
        title: Absent Features
        type: string
      table:
        description: The table to read.
        minLength: 1
        title: Table
        type: string
      pairs:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: 'Pairs in a file, one a line: id, id, must or cannot.'
        metavar: FILE
        title: Pairs
      markers:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: 'Classes by their features: a table of class, feature and sign; a wide one of + and -; or GMT.'
        metavar: FILE
        title: Markers
      reference:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: Labelled rows from another study or platform.
        metavar: FILE
        title: Reference
      reference_labels:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The reference's column of labels.
        metavar: NAME
        title: Reference Labels
      hierarchy:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: A table of class and parent, so that a label may name a parent.
        metavar: FILE
        title: Hierarchy
      error_rate:
        default: 0.05
        description: The nominal share of wrong calls. A round of checking measures the true one.
        maximum: 0.5
        metavar: X
        minimum: 0
        title: Error Rate
        type: number
      clusters:
        anyOf:
        - minimum: 2
          type: integer
        - const: auto
          type: string
        default: auto
        description: The number of clusters.
        metavar: N|auto
        title: Clusters
      method:
        default: guided
        description: The method, as [learner+]clusterer.
        metavar: NAME
        title: Method
        type: string
      seed:
        default: 0
        description: The seed of every random draw.
        exclusiveMaximum: 4294967296
        metavar: N
        minimum: 0
        title: Seed
        type: integer
      folds:
        default: 5
        description: Folds for testing whether the labels and pairs helped; 0 skips the test.
        maximum: 10000
        metavar: N
        minimum: 0
        title: Folds
        type: integer
      resamples:
        default: 10
        description: Refits for measuring how stable the clusters are; 0 skips that.
        maximum: 10000
        metavar: N
        minimum: 0
        title: Resamples
        type: integer
      gene_sets:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: Gene sets (GMT) to test each cluster against.
        metavar: FILE
        title: Gene Sets
      check_rows:
        default: 20
        description: How many rows to draw at random, into check_next.csv, for you to check.
        maximum: 10000
        metavar: N
        minimum: 0
        title: Check Rows
        type: integer
      previous:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: An earlier result, whose drawn rows and calls count. By default, the one that --out replaces.
        metavar: FOLDER
        title: Previous
      survival_time:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column of follow-up times; of several, the first known counts. It stays out of the fit.
        metavar: NAME
        title: Survival Time
      survival_event:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column of outcomes, or NAME=VALUE to say which value is the event. It stays out of the fit.
        metavar: NAME
        title: Survival Event
      adjust_for:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Covariates of the Cox model and of --compare, such as age,sex.
        metavar: NAMES
        title: Adjust For
      compare:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column of each group's condition, or NAME=VALUE to set the reference. It stays out of the fit.
        metavar: NAME
        title: Compare
      write_h5ad:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: Write a copy of the h5ad input with the results in it.
        metavar: FILE
        title: Write H5Ad
      embedding:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: 'The map to draw on: a key of obsm, two columns, pca or tsne. By default, the file''s own UMAP.'
        metavar: NAME
        title: Embedding
      predict:
        anyOf:
        - items:
            anyOf:
            - $ref: '#/$defs/Query'
            - type: string
          type: array
        - $ref: '#/$defs/Query'
        - type: string
        default: []
        description: 'Tables whose rows the model is to place: each a path, or `table:` with options.'
        title: Predict
    required:
    - table
    title: AnalysisEntry
    type: object
  ClustererEntry:
    additionalProperties: false
    properties:
      class:
        description: The estimator's import path.
        pattern: ^\w+(\.\w+)+$
        title: Class
        type: string
      params:
        additionalProperties: true
        default: {}
        description: The arguments of its constructor.
        title: Params
        type: object
      side_information:
        default: both
        description: '`labels` or `pairs` withholds the other kind.'
        enum:
        - labels
        - pairs
        - both
        title: Side Information
        type: string
      tune:
        additionalProperties:
          items: {}
          type: array
        default: {}
        description: Values of parameters to choose among, inside each training fold.
        title: Tune
        type: object
      title:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The name that reports show.
        title: Title
      grid:
        additionalProperties:
          items: {}
          type: array
        default: {}
        description: Values of parameters to make a variant for.
        title: Grid
        type: object
      scaling:
        default: none
        description: The scaling of its features, after any learner.
        enum:
        - none
        - standard
        - minmax
        title: Scaling
        type: string
    required:
    - class
    title: ClustererEntry
    type: object
  DatasetEntry:
    additionalProperties: false
    description: An entry under `datasets:`.
    properties:
      label_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: 'The column of labels, blank where unknown: in the table, in --labels, or in both.'
        metavar: NAME
        title: Label Column
      labels:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: 'Labels in a file: a table of id and label, a CLS file, or gene sets (GMT). It may be repeated.'
        metavar: FILE
        title: Labels
      exact_labels:
        default: false
        description: Take labels as typed, so that Aa is not AA, and None and -1 are classes.
        title: Exact Labels
        type: boolean
      group_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column that names each row's patient or animal, or 'none'. By default, repeated ids do.
        metavar: NAME
        title: Group Column
      group_pattern:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: The part of an id that names its group, such as '^[^_]+' for 309_1.
        metavar: REGEX
        title: Group Pattern
      batch_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column that names each row's site, plate or platform.
        metavar: NAME
        title: Batch Column
      transpose:
        default: false
        description: Cluster the file's columns, not its rows.
        title: Transpose
        type: boolean
      sheet:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The sheet of a workbook, by name or number.
        metavar: NAME
        title: Sheet
      layer:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: 'In an h5ad file: a layer, ''raw'', or a key of obsm.'
        metavar: NAME
        title: Layer
      program:
        default: auto
        description: Whether to follow the conventions of the program that wrote the table, such as MaxQuant.
        enum:
        - auto
        - none
        title: Program
        type: string
      header_row:
        anyOf:
        - minimum: 0
          type: integer
        - type: 'null'
        default: null
        description: The line that holds the column names; 0 if none does.
        metavar: N
        title: Header Row
      header_shift:
        anyOf:
        - enum:
          - -1
          - 0
          - 1
          type: integer
        - type: 'null'
        default: null
        description: Move the column names one place left (-1) or right (1).
        title: Header Shift
      separator:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'What separates the cells: a character, ''tab'' or ''space''.'
        metavar: CHAR
        title: Separator
      decimal:
        anyOf:
        - enum:
          - .
          - ','
          type: string
        - type: 'null'
        default: null
        description: The decimal mark.
        title: Decimal
      encoding:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The text encoding, such as cp1250.
        metavar: NAME
        title: Encoding
      missing_words:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Further spellings of a missing value, such as ND or -999, or 'none'.
        metavar: WORDS
        title: Missing Words
      id_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column that names the rows, or 'none'.
        metavar: NAME
        title: Id Column
      annotation_columns:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Columns to carry along and not cluster.
        metavar: NAMES
        title: Annotation Columns
      columns:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: 'The columns to cluster: names, positions, FIRST:LAST, or patterns with *.'
        metavar: NAMES
        title: Columns
      categorical:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Columns of categories to cluster on. Text in --columns counts too.
        metavar: NAMES
        title: Categorical
      where:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Keep only the rows that pass a test, such as 'tissue=liver' or 'age>=40'.
        metavar: TEST
        title: Where
      normalise:
        anyOf:
        - enum:
          - counts
          - none
          type: string
        - type: 'null'
        default: null
        description: 'For raw counts: library size, then a variance-stabilising transform. The default for what looks like
          them.'
        title: Normalise
      gene_filter:
        default: auto
        description: Whether normalising drops genes with too few counts, or with no more change than their noise.
        enum:
        - auto
        - none
        title: Gene Filter
        type: string
      floor:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: Raise lower values to X.
        metavar: X
        title: Floor
      ceiling:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: Lower higher values to X.
        metavar: X
        title: Ceiling
      log:
        anyOf:
        - enum:
          - 2
          - 10
          - e
        - type: 'null'
        default: null
        description: Take logarithms to this base.
        title: Log
      log_offset:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: Add X before taking logarithms.
        metavar: X
        title: Log Offset
      cofactor:
        anyOf:
        - gt: 0
          type: number
        - type: 'null'
        default: null
        description: Take arcsinh(x / X). For FCS files the default is 5 for mass cytometry, and 150 otherwise.
        metavar: X
        title: Cofactor
      sample_sheet:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: 'A table about the samples: their replicates, labels or batches.'
        metavar: FILE
        title: Sample Sheet
      average_by:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: The sample sheet's columns that replicates share, to average them.
        metavar: NAMES
        title: Average By
      repeated_ids:
        default: keep
        description: What to do with rows that share an id.
        enum:
        - keep
        - average
        title: Repeated Ids
        type: string
      missing:
        default: auto
        description: 'For a row with missing values: fill them in (if it has at least half of its values), take them as too
          low to detect, drop the row, or stop. ''auto'' is ''fill'', but ''low'' for a protein that a whole condition lacks.'
        enum:
        - auto
        - fill
        - low
        - drop
        - refuse
        title: Missing
        type: string
      min_range:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        description: Drop the rows whose highest and lowest values differ by less than X.
        metavar: X
        title: Min Range
      scale:
        default: none
        description: Scale to mean 0, standard deviation 1.
        enum:
        - none
        - rows
        - columns
        - both
        title: Scale
        type: string
      top_features:
        anyOf:
        - minimum: 1
          type: integer
        - type: 'null'
        default: null
        description: Keep the N features with the largest variance.
        metavar: N
        title: Top Features
      absent_features:
        default: refuse
        description: 'In a table to predict: whether features that the model needs, and the table lacks, are gaps.'
        enum:
        - refuse
        - gaps
        title: Absent Features
        type: string
      table:
        description: The table to read.
        minLength: 1
        title: Table
        type: string
      title:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The name that reports show.
        title: Title
    required:
    - table
    title: DatasetEntry
    type: object
  FigureStyle:
    additionalProperties: false
    properties:
      formats:
        default:
        - png
        - pdf
        items:
          enum:
          - png
          - pdf
          - svg
          type: string
        title: Formats
        type: array
      width_mm:
        anyOf:
        - maximum: 1000
          minimum: 80
          type: number
        - type: 'null'
        default: null
        description: The width of every figure, as a journal asks.
        title: Width Mm
      size:
        default: 1.0
        description: A factor on every figure's height and, without `width_mm`, on its width.
        maximum: 4
        minimum: 0.5
        title: Size
        type: number
      dpi:
        anyOf:
        - maximum: 1200
          minimum: 30
          type: integer
        - type: 'null'
        default: null
        description: By default 130, or 300 with `width_mm`.
        title: Dpi
      font_size:
        anyOf:
        - maximum: 30
          minimum: 4
          type: number
        - type: 'null'
        default: null
        description: By default 10, or 7 with `width_mm`.
        title: Font Size
      style:
        default: default
        description: A Matplotlib style.
        title: Style
        type: string
    title: FigureStyle
    type: object
  LearnerEntry:
    additionalProperties: false
    properties:
      class:
        description: The estimator's import path.
        pattern: ^\w+(\.\w+)+$
        title: Class
        type: string
      params:
        additionalProperties: true
        default: {}
        description: The arguments of its constructor.
        title: Params
        type: object
      side_information:
        default: both
        description: '`labels` or `pairs` withholds the other kind.'
        enum:
        - labels
        - pairs
        - both
        title: Side Information
        type: string
      tune:
        additionalProperties:
          items: {}
          type: array
        default: {}
        description: Values of parameters to choose among, inside each training fold.
        title: Tune
        type: object
      title:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The name that reports show.
        title: Title
      grid:
        additionalProperties:
          items: {}
          type: array
        default: {}
        description: Values of parameters to make a variant for.
        title: Grid
        type: object
      shrink:
        default: false
        description: Blend the learned metric with the plain one, as far as that helps.
        title: Shrink
        type: boolean
    required:
    - class
    title: LearnerEntry
    type: object
  Overrides:
    additionalProperties: false
    description: The keys of a study that may differ between its data sets.
    properties:
      fractions:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        - type: 'null'
        default:
        - 0.1
        - 0.3
        - 0.6
        description: Shares of the training rows with side information.
        title: Fractions
      per_class:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: Labels a class, in place of `fractions`.
        title: Per Class
      n_pairs:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: Pairs drawn at random among all pairs of training rows, in place of `fractions`.
        title: N Pairs
      sampler:
        anyOf:
        - enum:
          - random
          - easy
          - active
          type: string
        - $ref: '#/$defs/SamplerEntry'
        default: random
        description: How the labelled rows are chosen.
        title: Sampler
      n_clusters:
        anyOf:
        - minimum: 1
          type: integer
        - const: auto
          type: string
        - type: 'null'
        default: null
        description: What the clusterers are told. By default the number of classes.
        title: N Clusters
      repeats:
        default: 5
        description: Repeats of the cross-validation.
        maximum: 100000
        minimum: 1
        title: Repeats
        type: integer
      folds:
        anyOf:
        - type: integer
        - const: none
          type: string
        - type: 'null'
        default: 3
        description: '`none` clusters all rows and scores those without side information.'
        title: Folds
      side_information:
        default: labels
        description: '`both` is pairs and the labels of their rows.'
        enum:
        - labels
        - pairs
        - both
        title: Side Information
        type: string
      scaling:
        default: none
        description: Fitted on the training fold.
        enum:
        - none
        - standard
        - minmax
        title: Scaling
        type: string
      hide_class:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: A class that gets no side information, `each` in turn, or a random `half`.
        title: Hide Class
      check_rows:
        default: 0
        description: Rows for a simulated round of checking.
        minimum: 0
        title: Check Rows
        type: integer
      noise:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default:
        - 0.0
        description: Shares of the labels or pairs that are made wrong.
        title: Noise
      block_size:
        default: 5
        description: Repeats per job. It changes no result.
        minimum: 1
        title: Block Size
        type: integer
      keep_metrics:
        default: true
        description: Whether learned metrics stay in the cache. It changes no result.
        title: Keep Metrics
        type: boolean
      show:
        default: []
        description: Further tables and figures.
        items:
          type: string
        title: Show
        type: array
      methods:
        anyOf:
        - items:
            type: string
          type: array
        - type: 'null'
        default: null
        description: Each as [learner+]clusterer.
        title: Methods
      compare_to:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: null
        description: By default the first method.
        title: Compare To
    title: Overrides
    type: object
  Query:
    additionalProperties: false
    description: A table to predict, with the options of `ssfcm predict`.
    properties:
      label_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: 'The column of labels, blank where unknown: in the table, in --labels, or in both.'
        metavar: NAME
        title: Label Column
      labels:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: 'Labels in a file: a table of id and label, a CLS file, or gene sets (GMT). It may be repeated.'
        metavar: FILE
        title: Labels
      exact_labels:
        default: false
        description: Take labels as typed, so that Aa is not AA, and None and -1 are classes.
        title: Exact Labels
        type: boolean
      group_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column that names each row's patient or animal, or 'none'. By default, repeated ids do.
        metavar: NAME
        title: Group Column
      group_pattern:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: The part of an id that names its group, such as '^[^_]+' for 309_1.
        metavar: REGEX
        title: Group Pattern
      batch_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column that names each row's site, plate or platform.
        metavar: NAME
        title: Batch Column
      transpose:
        default: false
        description: Cluster the file's columns, not its rows.
        title: Transpose
        type: boolean
      sheet:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The sheet of a workbook, by name or number.
        metavar: NAME
        title: Sheet
      layer:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: 'In an h5ad file: a layer, ''raw'', or a key of obsm.'
        metavar: NAME
        title: Layer
      program:
        default: auto
        description: Whether to follow the conventions of the program that wrote the table, such as MaxQuant.
        enum:
        - auto
        - none
        title: Program
        type: string
      header_row:
        anyOf:
        - minimum: 0
          type: integer
        - type: 'null'
        default: null
        description: The line that holds the column names; 0 if none does.
        metavar: N
        title: Header Row
      header_shift:
        anyOf:
        - enum:
          - -1
          - 0
          - 1
          type: integer
        - type: 'null'
        default: null
        description: Move the column names one place left (-1) or right (1).
        title: Header Shift
      separator:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'What separates the cells: a character, ''tab'' or ''space''.'
        metavar: CHAR
        title: Separator
      decimal:
        anyOf:
        - enum:
          - .
          - ','
          type: string
        - type: 'null'
        default: null
        description: The decimal mark.
        title: Decimal
      encoding:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: The text encoding, such as cp1250.
        metavar: NAME
        title: Encoding
      missing_words:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Further spellings of a missing value, such as ND or -999, or 'none'.
        metavar: WORDS
        title: Missing Words
      id_column:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column that names the rows, or 'none'.
        metavar: NAME
        title: Id Column
      annotation_columns:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Columns to carry along and not cluster.
        metavar: NAMES
        title: Annotation Columns
      absent_features:
        default: refuse
        description: 'In a table to predict: whether features that the model needs, and the table lacks, are gaps.'
        enum:
        - refuse
        - gaps
        title: Absent Features
        type: string
      error_rate:
        default: 0.05
        description: The nominal share of wrong calls. A round of checking measures the true one.
        maximum: 0.5
        metavar: X
        minimum: 0
        title: Error Rate
        type: number
      survival_time:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column of follow-up times; of several, the first known counts. It stays out of the fit.
        metavar: NAME
        title: Survival Time
      survival_event:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The column of outcomes, or NAME=VALUE to say which value is the event. It stays out of the fit.
        metavar: NAME
        title: Survival Event
      adjust_for:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        description: Covariates of the Cox model and of --compare, such as age,sex.
        metavar: NAMES
        title: Adjust For
      table:
        description: The table to read.
        minLength: 1
        title: Table
        type: string
      sample_sheet:
        anyOf:
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        title: Sample Sheet
      average_by:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: []
        title: Average By
      report:
        anyOf:
        - type: boolean
        - minLength: 1
          type: string
        - type: 'null'
        default: null
        description: A report's folder, or true for one beside the prediction. By default, true with survival.
        title: Report
      force:
        default: false
        description: Write over files in that folder that ssfcm did not write.
        title: Force
        type: boolean
    required:
    - table
    title: Query
    type: object
  SamplerEntry:
    additionalProperties: false
    description: A user's own way to choose the labelled rows.
    properties:
      class:
        description: A class with `sample(X, y, counts, rng)`.
        pattern: ^\w+(\.\w+)+$
        title: Class
        type: string
      params:
        additionalProperties: true
        default: {}
        description: The arguments of its constructor.
        title: Params
        type: object
    required:
    - class
    title: SamplerEntry
    type: object
  StudyEntry:
    additionalProperties: false
    properties:
      fractions:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        - type: 'null'
        default:
        - 0.1
        - 0.3
        - 0.6
        description: Shares of the training rows with side information.
        title: Fractions
      per_class:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: Labels a class, in place of `fractions`.
        title: Per Class
      n_pairs:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: Pairs drawn at random among all pairs of training rows, in place of `fractions`.
        title: N Pairs
      sampler:
        anyOf:
        - enum:
          - random
          - easy
          - active
          type: string
        - $ref: '#/$defs/SamplerEntry'
        default: random
        description: How the labelled rows are chosen.
        title: Sampler
      n_clusters:
        anyOf:
        - minimum: 1
          type: integer
        - const: auto
          type: string
        - type: 'null'
        default: null
        description: What the clusterers are told. By default the number of classes.
        title: N Clusters
      repeats:
        default: 5
        description: Repeats of the cross-validation.
        maximum: 100000
        minimum: 1
        title: Repeats
        type: integer
      folds:
        anyOf:
        - type: integer
        - const: none
          type: string
        - type: 'null'
        default: 3
        description: '`none` clusters all rows and scores those without side information.'
        title: Folds
      side_information:
        default: labels
        description: '`both` is pairs and the labels of their rows.'
        enum:
        - labels
        - pairs
        - both
        title: Side Information
        type: string
      scaling:
        default: none
        description: Fitted on the training fold.
        enum:
        - none
        - standard
        - minmax
        title: Scaling
        type: string
      hide_class:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: A class that gets no side information, `each` in turn, or a random `half`.
        title: Hide Class
      check_rows:
        default: 0
        description: Rows for a simulated round of checking.
        minimum: 0
        title: Check Rows
        type: integer
      noise:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default:
        - 0.0
        description: Shares of the labels or pairs that are made wrong.
        title: Noise
      block_size:
        default: 5
        description: Repeats per job. It changes no result.
        minimum: 1
        title: Block Size
        type: integer
      keep_metrics:
        default: true
        description: Whether learned metrics stay in the cache. It changes no result.
        title: Keep Metrics
        type: boolean
      show:
        default: []
        description: Further tables and figures.
        items:
          type: string
        title: Show
        type: array
      methods:
        anyOf:
        - items:
            type: string
          type: array
        - type: 'null'
        default: null
        description: Each as [learner+]clusterer.
        title: Methods
      compare_to:
        anyOf:
        - items:
            anyOf:
            - type: string
            - type: number
          type: array
        - type: string
        - type: number
        default: null
        description: By default the first method.
        title: Compare To
      extends:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: Another study, whose keys this one inherits.
        title: Extends
      title:
        anyOf:
        - type: string
        - type: number
        - type: 'null'
        default: null
        description: The heading of the report.
        title: Title
      titles:
        additionalProperties:
          anyOf:
          - type: string
          - type: number
        default: {}
        description: Short titles for the report, by method.
        title: Titles
        type: object
      datasets:
        anyOf:
        - items:
            type: string
          type: array
        - type: 'null'
        default: null
        title: Datasets
      optional_datasets:
        default: []
        description: They join if `datasets:` defines them.
        items:
          type: string
        title: Optional Datasets
        type: array
      score:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        description: 'What is tested: accuracy or, with pairs alone, f_measure.'
        title: Score
      overrides:
        additionalProperties:
          $ref: '#/$defs/Overrides'
        default: {}
        description: Other values for single data sets.
        title: Overrides
        type: object
    title: StudyEntry
    type: object
additionalProperties: false
description: The configuration of ssfcm.
properties:
  version:
    const: 1
    default: 1
    description: The format of this file.
    title: Version
    type: integer
  seed:
    default: 0
    description: The seed of every draw and fit.
    exclusiveMaximum: 4294967296
    minimum: 0
    title: Seed
    type: integer
  mirror:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: A folder or base URL that is tried before the internet.
    title: Mirror
  datasets:
    default: {}
    patternProperties:
      ^[^\W_][\w.-]*$:
        $ref: '#/$defs/DatasetEntry'
    title: Datasets
    type: object
  learners:
    default: {}
    patternProperties:
      ^[^\W_][\w.-]*$:
        $ref: '#/$defs/LearnerEntry'
    title: Learners
    type: object
  clusterers:
    default: {}
    patternProperties:
      ^[^\W_][\w.-]*$:
        $ref: '#/$defs/ClustererEntry'
    title: Clusterers
    type: object
  studies:
    default: {}
    patternProperties:
      ^[^\W_][\w.-]*$:
        $ref: '#/$defs/StudyEntry'
    title: Studies
    type: object
  analyses:
    default: {}
    patternProperties:
      ^[^\W_][\w.-]*$:
        $ref: '#/$defs/AnalysisEntry'
    title: Analyses
    type: object
  figures:
    $ref: '#/$defs/FigureStyle'
title: Config
type: object
