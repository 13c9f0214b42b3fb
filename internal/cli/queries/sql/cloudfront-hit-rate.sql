-- The share of cache hits among hits and misses, in each hour
-- format: cloudfront
SELECT "hour", hits, misses, CAST(round(100e0 * hits / (hits + misses)) AS bigint) AS hit_percent
FROM (
  SELECT date_trunc('hour', coalesce(TRY_CAST(CAST("date" AS varchar) || ' ' || "time" AS timestamp), timestamp_ms, "timestamp")) AS "hour",
    count(CASE WHEN x_edge_result_type <> 'Miss' THEN 1 END) AS hits,
    count(CASE WHEN x_edge_result_type = 'Miss' THEN 1 END) AS misses
  FROM {{dataset}}
  WHERE x_edge_result_type IN ('Hit', 'RefreshHit', 'OriginShieldHit', 'Miss')
  GROUP BY 1
) AS counted
ORDER BY 1
