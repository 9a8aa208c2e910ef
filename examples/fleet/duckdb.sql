-- usage: duckdb <duckdb.sql, beside a folder exports/ of `stipple export --to jsonl` files.
CREATE VIEW samples AS FROM read_json('exports/*.jsonl', columns = {
  host: 'VARCHAR', time: 'TIMESTAMP', service: 'VARCHAR', labels: 'VARCHAR[]',
  event: 'VARCHAR', period: 'UBIGINT', function: 'VARCHAR', stack: 'VARCHAR[]'});

-- CPU time by host and hour.
SELECT host, date_trunc('hour', time) AS hour, sum(period) // 1000000 AS ms
FROM samples WHERE event = 'cpu-clock' GROUP BY ALL ORDER BY ALL;

-- Time under each function of one service, on all hosts. Recursion counts once.
SELECT frame, sum(period) // 1000000 AS ms
FROM (SELECT unnest(list_distinct(stack)) AS frame, period FROM samples WHERE service = 'shop' AND event = 'cpu-clock')
GROUP BY frame ORDER BY ms DESC, frame LIMIT 20;

-- Stacks for a flame graph of one zone.
SELECT array_to_string(stack, ';') AS folded, sum(period) // 1000000 AS ms
FROM samples WHERE list_contains(labels, 'zone=east') AND event = 'cpu-clock' GROUP BY folded ORDER BY folded;
