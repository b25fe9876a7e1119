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

refuse() {
  echo "$*" >&2
  exit 2
}

# Prints this task's I/N. Slurm tells tasks that are submitted again nothing of the array that they came from,
# so the folder remembers it.
find_shard() {
  local task=$SLURM_ARRAY_TASK_ID count=$SLURM_ARRAY_TASK_COUNT
  local first=${SLURM_ARRAY_TASK_MIN:-0} step=${SLURM_ARRAY_TASK_STEP:-1}
  if [[ ! -e $folder/array ]]; then
    if ((count == 1 || ${SLURM_ARRAY_TASK_MAX:-first + step * (count - 1)} != first + step * (count - 1))); then
      refuse "Task $task looks like a part of an earlier array, but $folder has had none." \
        "Submit the whole array, or give --shard I/N."
    fi
    echo "$first $step $count" >"$folder/.array-$job"
    mv -- "$folder/.array-$job" "$folder/array"
  fi
  read -r first step count <"$folder/array"
  if ((task < first || (task - first) % step != 0 || (task - first) / step >= count)); then
    refuse "Task $task is not one of the $count in $folder's array. Choose a new folder."
  fi
  echo "$(((task - first) / step))/$count"
}

if [[ -n ${SLURM_ARRAY_TASK_ID:-} ]]; then
  job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
  result=$folder/parts/shard-$SLURM_ARRAY_TASK_ID.json
  mkdir -p -- "$folder/parts"
  # For the merge: the part is this array's if it is written after this note, or is later marked as checked.
  receipt=${result%.json}.job
  grep -qsw -- "^$SLURM_ARRAY_JOB_ID" "$receipt" || echo "$SLURM_ARRAY_JOB_ID started" >"$receipt"
  if [[ " $* " != *" --shard"[\ =]* ]]; then
    shard=$(find_shard)
    set -- "$@" --shard "$shard"
  fi
else
  job=$SLURM_JOB_ID
  result=$folder/result.json
  mkdir -p -- "$folder"
fi

# Slurm sends its warning signal to what srun starts. Some versions of srun do not inherit the CPUs.
run=(srun --cpus-per-task="${SLURM_CPUS_PER_TASK:-$SLURM_CPUS_ON_NODE}" "$kapbench" run "$@" --resume --out "$result")
status=0
earlier_file=$(stat --format=%i -- "$result" 2>/dev/null) || true
"${run[@]}" || status=$?

# A run that was refused, or never started, leaves an earlier job's file as it was. 1 may mean that, or a failed case.
[[ -e $result ]] || exit "$status"
case $status in
  0 | "$partial") ;;
  1) [[ $(stat --format=%i -- "$result") != "$earlier_file" ]] || "${run[@]}" --dry-run >/dev/null || exit "$status" ;;
  *) exit "$status" ;;
esac
[[ -z ${SLURM_ARRAY_TASK_ID:-} ]] || echo "$SLURM_ARRAY_JOB_ID checked" >"$receipt"

# With --require-claims, an undecided claim has the same status, and no later job would decide it.
if ((status == partial)) && ! grep -q '^"partial": false' -- "$result"; then
  # A cancelled job leaves a partial result too, and must stay cancelled.
  [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING ]] || exit "$status"
  if ((${SLURM_RESTART_COUNT:-0} < max_requeues)) && scontrol requeue "$job"; then exit "$status"; fi
  echo "Cases remain, and the job is not requeued. Submit it again to go on." >&2
fi

if [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
  "$kapbench" report "$result" --out "$folder/report.html"
fi
exit "$status"
