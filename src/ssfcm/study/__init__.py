"""Studies: the config, the plan of jobs that follows from it, and what each job does."""
