#!/usr/bin/env bash
# A personal daemon on a compute node, which exits after 30 minutes without a call:
#   sbatch daemon.sbatch ROOT [TRACEQD_FLAG...]
#SBATCH --job-name=traceqd
#SBATCH --nodes=1 --ntasks=1 --cpus-per-task=8 --mem=12G --time=8:00:00
set -euo pipefail
# That directory belongs to a login session, and is removed at logout.
unset XDG_RUNTIME_DIR
flags=(--threads "$SLURM_CPUS_ON_NODE" --idle-exit "${TRACEQ_IDLE_EXIT:-30m}")
[ -z "${SLURM_MEM_PER_NODE:-}" ] || flags+=(--memory "$((SLURM_MEM_PER_NODE / 3))MiB")
echo "export TRACEQ_SERVER=ssh://$(id -un)@$(hostname)"
exec traceqd "${flags[@]}" "$@"
