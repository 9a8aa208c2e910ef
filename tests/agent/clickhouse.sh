# shellcheck shell=bash
# To be sourced. Runs a ClickHouse server in this folder, on loopback, until the shell exits; `clickhouse` is its client.
port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
cat >server.xml <<XML
<yandex>
  <logger><level>information</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host>
  <tcp_port>$port</tcp_port>
  <path>$PWD/data/</path>
  <mark_cache_size>1000000</mark_cache_size>
  <profiles><default/></profiles>
  <quotas><default/></quotas>
  <users><default>
    <password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
  </default></users>
</yandex>
XML
"$SOURCE/build/clickhouse/usr/sbin/clickhouse-server" --config-file=server.xml >server.log 2>&1 &
server=$!
trap 'kill -KILL $server' EXIT
until grep -qs 'Ready for connections' server.log; do
  kill -0 $server || { cat server.log >&2 && exit 1; }
  sleep 0.1
done

clickhouse() { clickhouse-client --host 127.0.0.1 --port "$port" "$@"; }
