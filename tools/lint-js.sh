#!/usr/bin/env bash
# Lints all JavaScript and checks its JSDoc types. A .js file runs in a browser, and a .cjs file in Node.
set -euo pipefail
cd "$(dirname "$0")/.."

tools/node-packages.sh
export NODE_PATH=$PWD/build/node/node_modules
git ls-files -z --cached --others --exclude-standard '*.js' '*.cjs' |
  xargs -0 -r "$NODE_PATH/.bin/eslint" --config tools/eslint.config.cjs --max-warnings 0
"$NODE_PATH/.bin/tsc" --project tools/tsconfig.browser.json
"$NODE_PATH/.bin/tsc" --project tools/tsconfig.node.json
