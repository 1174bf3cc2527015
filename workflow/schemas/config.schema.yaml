$schema: https://json-schema.org/draft/2020-12/schema
title: ssfcm configuration
type: object
additionalProperties: false
properties:
  version: {description: The format of this file., enum: [1]}
  seed: {type: integer, minimum: 0, maximum: 4294967295}
  mirror: {type: [string, "null"]}
  # The entries of these two are checked against the options of `ssfcm cluster`, which the library adds here.
  datasets: {$ref: "#/$defs/named"}
  analyses: {$ref: "#/$defs/named"}
  learners:
    $ref: "#/$defs/named"
    additionalProperties:
      type: object
      additionalProperties: false
      required: [class]
      properties: &estimator
        class: {type: string, pattern: '^\w+(\.\w+)+$', expected: an import path such as mylab.MyLearner}
        params: {type: object}
        side_information: &side_information {enum: [labels, pairs, both]}
  clusterers:
    $ref: "#/$defs/named"
    additionalProperties:
      type: object
      additionalProperties: false
      required: [class]
      properties:
        <<: *estimator
        scaling: &scaling {enum: [none, standard, minmax]}
  studies:
    $ref: "#/$defs/named"
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        <<: &per_dataset
          methods: &names {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
          compare_to: {type: [array, string], minItems: 1, uniqueItems: true, items: {type: string}}
          fractions:
            type: array
            minItems: 1
            uniqueItems: true
            items: {type: number, exclusiveMinimum: 0, maximum: 1, expected: "a fraction in (0, 1], such as 0.1 for 10%"}
          repeats: {type: integer, minimum: 1}
          folds:
            anyOf: [{type: integer, minimum: 2}, {enum: [none, null]}]
            expected: a whole number of 2 or more, or none
          side_information: *side_information
          scaling: *scaling
          hide_class: {type: [string, integer, "null"]}
          noise: {type: number, minimum: 0, exclusiveMaximum: 1, expected: "a share in [0, 1), such as 0.1 for 10%"}
          block_size: {type: integer, minimum: 1}
          show: {type: array, uniqueItems: true, items: {type: string}}
        extends: {type: string}
        title: {type: string}
        datasets: *names
        optional_datasets: {type: array, uniqueItems: true, items: {type: string}}
        score: {enum: [accuracy, balanced_accuracy, f_measure, ari]}
        overrides:
          type: object
          additionalProperties: {type: object, additionalProperties: false, properties: *per_dataset}
  figures:
    type: object
    additionalProperties: false
    properties:
      formats: {type: array, minItems: 1, uniqueItems: true, items: {enum: [png, pdf, svg]}}
      dpi: {type: integer, minimum: 30, maximum: 1200}
      size: {type: number, minimum: 0.5, maximum: 4}
      font_size: {type: number, minimum: 4, maximum: 30}
      style: {type: string}
$defs:
  named:
    type: [object, "null"]
    propertyNames:
      type: string
      pattern: '^[^\W_][\w.-]*$'
      expected: a name of letters, digits, _, . and -, that starts with a letter or digit (quote a number)
