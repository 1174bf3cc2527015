#!/bin/sh
# properties = {properties}
# For a submit command of the user's own. scheduler.py, which reads the status, records it for the jobs that it submits.
job_id=${{LSB_JOBID:-${{PBS_JOBID:-$JOB_ID}}}}
trap 'status=$?; [ -z "$job_id" ] || {{ mkdir -p results/_logs/scheduler; echo $status >"results/_logs/scheduler/${{job_id%%.*}}.status"; }}' EXIT
{exec_job}
