#!/usr/bin/env bash
# Debian has no clickhouse-local, and installing its server would start one, so that package is only unpacked.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [[ ! -x build/clickhouse/usr/sbin/clickhouse-server ]] && command -v apt-get >/dev/null; then
  mkdir -p build/clickhouse
  cd build/clickhouse
  if apt-get -qq -o APT::Sandbox::User=root download clickhouse-server; then
    dpkg-deb --extract clickhouse-server_*.deb .
  else
    echo "$0: ClickHouse could not be fetched" >&2
  fi
fi
