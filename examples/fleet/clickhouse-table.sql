-- usage: clickhouse-client --multiquery <clickhouse-table.sql
--        stipple export --to jsonl FOLDER | clickhouse-client --query 'INSERT INTO samples FORMAT JSONEachRow'
-- An agent's rows always have a host and a time.
CREATE TABLE samples (
  host String, time String, elapsed_ns Nullable(Int64),
  pid Nullable(Int32), process Nullable(String), tid Nullable(Int32), thread Nullable(String), cpu Nullable(UInt32),
  event String, unit Nullable(String), samples UInt64, period UInt64,
  function Nullable(String), module Nullable(String), stack Array(String),
  cgroup Nullable(String), service Nullable(String), labels Array(String),
  second DateTime('UTC') MATERIALIZED toDateTime(substring(time, 1, 19), 'UTC')
) ENGINE = MergeTree PARTITION BY toDate(second) ORDER BY (host, second);
