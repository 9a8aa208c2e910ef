#!/usr/bin/env bash
# Two headers must not define a type of the same name: the linker would silently mix up their inline members.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck disable=SC2016
twice=$(find src -name '*.h' -print0 | xargs -0 awk '
  /^namespace / { space = $2 }
  /^(struct|class|enum class) [A-Za-z0-9]+ / { print space "::" ($1 == "enum" ? $3 : $2) }' | sort | uniq -d)
[[ -z $twice ]] || { echo "defined in two headers: $twice" >&2 && exit 1; }
