#!/usr/bin/env bash
# Installs what it needs, then checks lint, types and import layers, and runs the tests.
# Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/venv.sh '.[dev]'

ruff check .
ruff format --check .
mypy
lint-imports --no-logo
# The tests start hundreds of processes, which may not be allowed to cache bytecode themselves.
python -m compileall -q tftrun
# An idle OpenBLAS thread spins before it sleeps, on a core that another test needs.
export OPENBLAS_THREAD_TIMEOUT=4
# One process more than there are cores, since some tests only wait. A file's tests stay in one
# process, to share fixtures and compiled methods, and conftest.py puts the longest files first.
processes=$(($(getconf _NPROCESSORS_ONLN) + 1))
pytest -q -n $processes --dist loadfile --no-loadscope-reorder "$@"
