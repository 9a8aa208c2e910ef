#!/usr/bin/env bash
# Fetches Playwright. Without it, the tests that need a browser skip.
set -euo pipefail
cd "$(dirname "$0")/../.."

if command -v npm >/dev/null; then tools/node-packages.sh; fi
