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
pytest -q -n auto --dist worksteal "$@"
