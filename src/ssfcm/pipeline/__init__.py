"""The plan of jobs, the cache, and each job's work on files."""
