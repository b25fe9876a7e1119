#!/usr/bin/env bash
# Joins FOLDER/parts/*.json into FOLDER/result.json, and draws FOLDER/report.html.
#
#   sbatch merge.sbatch FOLDER
#
#SBATCH --job-name=kapbench-merge
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --time=10
set -euo pipefail

kapbench=${KAPBENCH:-kapbench}
folder=${1:?usage: sbatch merge.sbatch FOLDER}

status=0
"$kapbench" merge "$folder"/parts/*.json --out "$folder/result.json" --force || status=$?
# With failed cases (1) or missing shards (3) there is still a result to draw.
case $status in
  0 | 1 | 3) "$kapbench" report "$folder/result.json" --out "$folder/report.html" --force ;;
esac
exit "$status"
