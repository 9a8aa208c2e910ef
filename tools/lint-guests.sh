#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")/.."
shellcheck tests/guests/run tests/guests/init
mypy --strict --cache-dir build/mypy-guests tests/guests/*.py
