"""A method is an optional learner and a clusterer. This package describes, fits, stores and applies one."""
