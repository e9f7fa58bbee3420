#!/usr/bin/env bash
# For index-trace. A task of an array indexes its shard; any other job publishes them.
#SBATCH --job-name=traceq-index
#SBATCH --nodes=1 --ntasks=1 --cpus-per-task=16 --mem=16G --time=2:00:00
#SBATCH --requeue --open-mode=append
set -euo pipefail
flags=(--threads "$SLURM_CPUS_ON_NODE")
[ -z "${SLURM_MEM_PER_NODE:-}" ] || flags+=(--memory "$((SLURM_MEM_PER_NODE * 3 / 4))MiB")
[ -z "${TRACEQ_INDEX_DIR:-}" ] || flags+=(--index-dir "$TRACEQ_INDEX_DIR")
if [ -n "${SLURM_ARRAY_TASK_ID:-}" ]; then
  exec traceqd index "$1" "${flags[@]}" --shard "$SLURM_ARRAY_TASK_ID/$2"
fi
# Exit status 3 means that the trace lost data; its index was still built.
traceqd index "$1" "${flags[@]}" --publish "$2" || [ $? = 3 ]
