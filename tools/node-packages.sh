#!/usr/bin/env bash
# Installs the packages of tools/package.json in build/node/node_modules, unless they are there.
set -euo pipefail
cd "$(dirname "$0")/.."

cmp -s tools/package.json build/node/installed.json && exit 0
if ! command -v npm >/dev/null; then
  echo "$0: this needs Node.js 20 or later, with npm" >&2
  exit 1
fi
mkdir -p build/node
cp tools/package.json build/node/package.json
npm install --prefix build/node --include=dev --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error >&2
cp tools/package.json build/node/installed.json
