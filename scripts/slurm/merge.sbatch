#!/usr/bin/env bash
# Joins FOLDER/parts/*.json into FOLDER/result.json, and draws FOLDER/report.html.
#
#   sbatch merge.sbatch FOLDER [ARRAY_JOB]
#
# A part is left out if its last task failed to take it up, or with ARRAY_JOB if that array's task never did.
#
#SBATCH --job-name=kapbench-merge
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --time=10
set -euo pipefail

kapbench=${KAPBENCH:-kapbench}
folder=${1:?usage: sbatch merge.sbatch FOLDER [ARRAY_JOB]}
array=${2:-}

# job.sbatch leaves a receipt beside each part. Parts from elsewhere have none.
is_current() {
  local receipt=${1%.json}.job job state
  if [[ -e $receipt ]]; then
    read -r job state <"$receipt" && ((job >= ${array:-0})) && [[ $state == checked || $1 -nt $receipt ]]
  else
    [[ -z $array ]]
  fi
}

shopt -s nullglob
parts=()
for part in "$folder"/parts/*.json; do
  if is_current "$part"; then
    parts+=("$part")
  else
    echo "Leaving out $part: it is from an earlier job, and its last task failed or never ran." >&2
  fi
done
if ((${#parts[@]} == 0)); then
  echo "No task left a part in $folder/parts, so nothing is merged or drawn. The tasks' logs say why." >&2
  exit 2
fi

status=0
"$kapbench" merge "${parts[@]}" --out "$folder/result.json" --force || status=$?
# With failed cases (1) or missing shards (3) there is still a result to draw.
case $status in
  0 | 1 | 3) "$kapbench" report "$folder/result.json" --out "$folder/report.html" ;;
esac
exit "$status"
