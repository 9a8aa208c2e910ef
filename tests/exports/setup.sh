#!/usr/bin/env bash
# Fetches the consumers that Debian lacks. The tests of any that cannot be had here skip.
set -euo pipefail
cd "$(dirname "$0")/../.."

if command -v npm >/dev/null; then tools/node-packages.sh; fi
if [[ ! -x build/duckdb/bin/duckdb ]] && command -v micromamba >/dev/null; then
  micromamba create --quiet --yes --prefix "$PWD/build/duckdb" --channel conda-forge duckdb-cli >&2 ||
    echo "$0: DuckDB could not be installed" >&2
fi
