#!/usr/bin/env bash
# Fetches the runtimes of which Debian's are too old. The tests of any that cannot be had here skip.
set -euo pipefail
cd "$(dirname "$0")/../.."

fetch() {
  [[ ! -d build/runtimes/$1/bin ]] && command -v micromamba >/dev/null || return 0
  micromamba create --quiet --yes --prefix "$PWD/build/runtimes/$1" --channel conda-forge "$2" >&2 ||
    echo "$0: $2 could not be installed" >&2
}

fetch go go-nocgo
fetch python python=3.13
