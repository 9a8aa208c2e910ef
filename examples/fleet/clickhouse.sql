-- usage: clickhouse-client --multiquery <clickhouse.sql, once the table of clickhouse-table.sql is filled.

-- CPU time by host and hour.
SELECT host, toStartOfHour(second) AS hour, intDiv(sum(period), 1000000) AS ms
FROM samples WHERE event = 'cpu-clock' GROUP BY host, hour ORDER BY host, hour;

-- Time under each function of one service, on all hosts. Recursion counts once.
SELECT arrayJoin(arrayDistinct(stack)) AS frame, intDiv(sum(period), 1000000) AS ms
FROM samples WHERE service = 'shop' AND event = 'cpu-clock' GROUP BY frame ORDER BY ms DESC, frame LIMIT 20;

-- Stacks for a flame graph of one zone.
SELECT arrayStringConcat(stack, ';') AS folded, intDiv(sum(period), 1000000) AS ms
FROM samples WHERE has(labels, 'zone=east') AND event = 'cpu-clock' GROUP BY folded ORDER BY folded;
