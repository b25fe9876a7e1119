#!/usr/bin/env bash
# Measures in one job, or in one task of an array. Shortly before its time is up it stops, goes back into the
# queue, and then goes on with the cases that are missing.
#
#   sbatch [--gpus=1] [--no-requeue] job.sbatch FOLDER EXPERIMENT... [OPTION OF 'kapbench run'...]
#
# Leaves FOLDER/result.json and FOLDER/report.html, or in an array FOLDER/parts/shard-N.json.
#
#SBATCH --job-name=kapbench
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --exclusive
#SBATCH --time=30
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

kapbench=${KAPBENCH:-kapbench}
max_requeues=${KAPBENCH_MAX_REQUEUES:-20}
partial=3 # kapbench's exit status when cases remain
: "${2:?usage: sbatch job.sbatch FOLDER EXPERIMENT...}"
folder=$1
shift

if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
  result=$folder/parts/shard-$SLURM_ARRAY_TASK_ID.json
  set -- "$@" --shard auto
else
  job=$SLURM_JOB_ID
  result=$folder/result.json
fi
mkdir -p -- "${result%/*}"

# Slurm sends its warning signal to what srun starts. Some versions of srun do not inherit the CPUs.
status=0
srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}" \
  "$kapbench" run "$@" --resume --out "$result" || status=$?

if ((status == partial)); then
  # A cancelled job leaves a partial result too, and must stay cancelled.
  [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]] || exit "$status"
  if ((${SLURM_RESTART_COUNT:-0} < max_requeues)) && scontrol requeue "$job"; then exit "$status"; fi
  echo "Cases remain, and the job is not requeued. Submit it again to go on." >&2
fi

if [[ -z ${SLURM_ARRAY_TASK_ID:-} && -e $result ]] && ((status != 2)); then
  "$kapbench" report "$result" --out "$folder/report.html" --force
fi
exit "$status"
