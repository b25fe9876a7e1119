#!/usr/bin/env bash
# Runs the same experiments on every device of the allocation, one rank each, and names the slow ones.
#
#   sbatch --nodes=128 --ntasks-per-node=4 --gpus-per-node=4 fleet.sbatch FOLDER EXPERIMENT... [OPTION...]
#
# Leaves FOLDER/parts/HOST-RANK.json, FOLDER/result.json and FOLDER/report.html.
#
#SBATCH --job-name=kapbench-fleet
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --time=30
#SBATCH --signal=USR1@180
#SBATCH --no-requeue
set -euo pipefail

kapbench=${KAPBENCH:-kapbench}
: "${2:?usage: sbatch fleet.sbatch FOLDER EXPERIMENT...}"
folder=$1
shift

if compgen -G "$(printf %q "$folder")/parts/*" >/dev/null; then
  echo "$folder holds an earlier check, which would be mixed into this one. Choose a new folder." >&2
  exit 2
fi
mkdir -p -- "$folder/parts"

# Slurm 23.02 sets SLURM_NTASKS only for --ntasks.
ranks_per_node=${SLURM_NTASKS_PER_NODE:-${SLURM_TASKS_PER_NODE%%[(,]*}}
ranks=${SLURM_NTASKS:-$((${SLURM_JOB_NUM_NODES:-${SLURM_NNODES:-1}} * ranks_per_node))}

# One bad device must not end the others' ranks. Their tables would bury the merged one, and are in the files.
status=0
srun --kill-on-bad-exit=0 --wait=0 --ntasks="$ranks" \
  --cpus-per-task="${SLURM_CPUS_PER_TASK:-$((SLURM_CPUS_ON_NODE / ranks_per_node))}" \
  "$kapbench" run "$@" --out "$folder/parts/{host}-{rank}.json" >/dev/null || status=$?

# The merge cannot know of a device that left no file, and that may be the worst of all.
shopt -s nullglob
for ((rank = 0; rank < ranks; rank++)); do
  files=("$folder"/parts/*-"$rank".json)
  ((${#files[@]} > 0)) || echo "Rank $rank left no result; srun's message above names its node." >&2
done
files=("$folder"/parts/*.json)
((${#files[@]} > 0)) || exit "$status"

"$kapbench" merge "${files[@]}" --out "$folder/result.json" || status=$?
[[ ! -e $folder/result.json ]] || "$kapbench" report "$folder/result.json" --out "$folder/report.html"
exit "$status"
